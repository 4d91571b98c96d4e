"""Gradient descent on labelled pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bench.text_model.examples import Chances, Example, varied
from bench.text_model.gradient import Weights, batch_of, first_weights, forward
from bench.text_model.labels import UNKNOWN
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.measures import INPUTS
from pagekin.engine.extraction.scorer.model import Model
from pagekin.engine.extraction.scorer.outline import WORD


class Settings(NamedTuple):
    steps: int = 4000
    teachers: int = 6
    teacher_steps: int = 1500
    taught: float = 0.5  # The teachers' share of a label that is known.
    pages: int = 8  # In a batch.
    rate: float = 0.004
    decay: float = 0.3
    embedding_decay: float = 3.0
    dropout: float = 0.15
    chances: Chances = Chances()
    least_sites: int = 12  # That must have a token.
    f1_weight: float = 0.4
    small_blocks: float = 0.3  # The share of the loss that weighs blocks by the root of their words.
    within: float = 0.3  # What the blocks within the main text weigh besides, whatever their words.
    snippets: float = 0.5
    made: float = 0.45  # The weight of a generated site, beside a real one.
    seed: int = 0


def vocabulary_of(examples: Sequence[Example], least_sites: int) -> np.ndarray:
    by_site = defaultdict(list)
    for example in (each for each in examples if each.source != "made"):
        by_site[example.site].append(example.layout.tokens[:, 1])
    own = [np.unique(np.concatenate(tokens)) for tokens in by_site.values()]
    tokens, sites = np.unique(np.concatenate(own), return_counts=True)
    made = np.concatenate([np.unique(each.layout.tokens[:, 1]) for each in examples if each.source == "made"])
    taught, pages = np.unique(made[made & 3 != WORD], return_counts=True)  # Such as `footnotes`.
    return np.union1d(
        tokens[sites >= least_sites * np.where(tokens & 3 == WORD, 2, 1)], taught[pages >= least_sites]
    )


def _page_weights(examples: Sequence[Example], settings: Settings) -> np.ndarray:
    """A site's pages are alike, and an answer that the page does not hold teaches little."""
    sizes, weights = Counter((each.site, each.kind) for each in examples), []
    for each in examples:
        found = each.labels.clip(0) @ each.blocks["words"]
        trust = (
            settings.snippets
            if each.source == "trafilatura-eval"
            else min(1, (found + 1) / (0.8 * each.wanted_words + 1)) ** 2
        )
        trust *= settings.made if each.source == "made" else 1
        weights.append(trust * sizes[each.site, each.kind] ** -0.5)
    return np.array(weights)


def gradient_of_loss(
    logits: np.ndarray, words: np.ndarray, labels: np.ndarray, settings: Settings
) -> np.ndarray:
    """Of the cross-entropy, where a block weighs what it could cost in F1, less the expected F1."""
    chance, words, labels = expit(logits), words * (labels >= 0), labels.clip(0)
    wanted, roots = max(labels @ words, 0.05 * words.sum(), 10), np.sqrt(words)
    both = chance @ words + wanted
    weights = (1 - settings.small_blocks) * words / max(wanted, both / 2)
    weights += settings.small_blocks * roots / max(labels @ roots, chance @ roots, 0.05 * roots.sum(), 3)
    before = np.cumsum(labels > 0.5)
    is_within = (before > 0) & (before - (labels > 0.5) < before[-1]) & (words > 0)
    weights += settings.within * is_within / max(is_within.sum(), 5)
    of_f1 = 2 * words * (labels - (chance * labels) @ words / both) / both
    of_logits = 0.5 * weights * (chance - labels) - settings.f1_weight * of_f1 * chance * (1 - chance)
    return of_logits.astype(np.float32)


def train(examples: Sequence[Example], settings: Settings) -> Weights:
    """One network, with its vocabulary as `tokens`."""
    random, vocabulary = np.random.default_rng(settings.seed), vocabulary_of(examples, settings.least_sites)
    sample = np.concatenate([each.layout.inputs[::7, :INPUTS] for each in examples if each.source != "made"])
    centre, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.1)
    weights = first_weights(len(vocabulary), random)
    decays = {"embeddings": settings.embedding_decay, "biases": 0}
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    shares, steps = _page_weights(examples, settings), settings.steps
    masks = (random.random((1 << 17, LANES)) > settings.dropout) / np.float32(1 - settings.dropout)
    masks = masks.astype(np.float32)

    def gate(sums: np.ndarray) -> np.ndarray:
        start = random.integers(len(masks) - len(sums))
        return (sums > 0) * masks[start : start + len(sums)]

    drawn = random.choice(len(examples), (steps, settings.pages), p=shares / shares.sum())
    for step, numbers in enumerate(drawn.tolist()):
        some = [varied(examples[number], settings.chances, random) for number in numbers]
        batch = batch_of([each[0] for each in some], vocabulary, 1 / (1 - settings.chances.token_lost))
        for inputs in batch.inputs:
            inputs -= centre
            inputs /= spread
        states, backward = forward(weights, batch, gate)
        logits = states @ weights["biases"][-2] + weights["biases"][-1, 0]
        by_page = np.split(logits, np.cumsum([len(words) for _, words, _ in some])[:-1])
        of_logits = np.concatenate(
            [gradient_of_loss(own, *page[1:], settings) for own, page in zip(by_page, some, strict=True)]
        )
        found = backward(np.outer(of_logits, weights["biases"][-2]))
        found["biases"][-2], found["biases"][-1, 0] = of_logits @ states, of_logits.sum()
        length = float(np.sqrt(np.square(found["matrices"]).sum()))
        rate = settings.rate * min(1, (step + 1) / 100, 1.02 * (steps - step) / steps / 0.7)
        for name, values in weights.items():  # AdamW, with long gradients cut short.
            gradient = found[name] / max(1.0, length)
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += max(0.005, 1 / (step + 1)) * (gradient * gradient - squares[name])
            values *= 1 - rate * decays.get(name, settings.decay)
            values -= rate * means[name] / (np.sqrt(squares[name]) + 1e-4)
    weights["entries"] /= spread[:, None]
    weights["biases"][:2] -= centre @ weights["entries"]
    return weights | {"tokens": vocabulary}


def relabelled(example: Example, teachers: Sequence[Model], share: float) -> Example:
    chances = expit(np.mean([each.logits(example.layout, len(example.blocks)) for each in teachers], axis=0))
    mixed = share * chances + (1 - share) * example.labels
    return example._replace(labels=np.where(example.labels == UNKNOWN, chances, mixed))


def distil(labelled: Sequence[Example], unlabelled: Sequence[Example], settings: Settings) -> Weights:
    """One network that learns from several. It is nearly as right as their mean, at the cost of one."""
    briefly = settings._replace(steps=settings.teacher_steps)
    teachers = [Model(train(labelled, briefly._replace(seed=seed + 1))) for seed in range(settings.teachers)]
    return train([relabelled(each, teachers, settings.taught) for each in (*labelled, *unlabelled)], settings)
