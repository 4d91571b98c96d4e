"""Fitting the layer that corrects a page's scores by its template's other pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import pagekin
from bench.text_model.examples import Example
from bench.text_model.training import Settings, gradient_of_loss
from pagekin.engine.extraction.metadata.reading import page_title
from pagekin.engine.extraction.scorer.evidence import Scored, clues_of, different_pages, learn_evidence
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.weighing import CLUES, LARGEST_LOGIT

SAMPLES = (2, 3, 6, 16, 16)  # How many pages the evidence is from, for a template that has them.
PAGES_OF_A_SAMPLE = 10
WEIGHTS = {"made": 0.1, "templates": 2}  # Beside the few pages of a site that the public sets have.
STEPS, BATCH, RATE, DECAY = 900, 16, 0.02, 0.03


class Lesson(NamedTuple):
    site: str
    weight: float
    clues: np.ndarray
    logits: np.ndarray
    words: np.ndarray
    labels: np.ndarray


def templates_among(examples: Sequence[Example]) -> list[list[int]]:
    """As `extract` would find them in each site's pages."""
    by_site, found = defaultdict(list), []
    for number, example in enumerate(examples):
        if example.source != "trafilatura-eval":
            by_site[example.site, example.kind * (example.source == "templates")].append(number)
    for numbers in filter(lambda numbers: len(numbers) > 1, by_site.values()):
        labels = pagekin.cluster([examples[each].document.markup for each in numbers]).labels
        found += [np.array(numbers)[labels == label].tolist() for label in range(labels.max() + 1)]
    return found


def lessons_of(examples: Sequence[Example], pages: Sequence[Scored], random: Any) -> Iterator[Lesson]:
    """Of one template. The pages' scores must come from a network that has not seen their site."""
    sizes = [min(size, len(pages)) for size in SAMPLES if size < 2 * len(pages)]
    for size in sizes:
        order = random.permutation(len(pages))
        titles = [page_title(examples[each].document) for each in order[:size]]
        sample = order[different_pages([pages[each] for each in order[:size]], titles)]
        if len(sample) > 1:
            evidence, shown = (
                learn_evidence([pages[each] for each in sample]),
                order[:size][:PAGES_OF_A_SAMPLE],
            )
            shown = random.permutation(len(pages))[:PAGES_OF_A_SAMPLE] if size > 3 else shown
            weight = min(len(pages), 16) ** 0.5 / len(sizes) / len(shown)
            weight *= WEIGHTS.get(examples[0].source, 1)
            for page, example in ((pages[each], examples[each]) for each in shown):
                logits = page.logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
                yield Lesson(
                    example.site,
                    weight,
                    clues_of(page, evidence),
                    logits,
                    page.blocks["words"],
                    example.labels,
                )


def fit_layer(lessons: Sequence[Lesson], settings: Settings) -> np.ndarray:
    """As `correct` reads it."""
    random = np.random.default_rng(settings.seed)
    layer = random.normal(0, 0.3, (CLUES + 2, LANES)).astype(np.float32)
    mean, square, shares = (
        np.zeros_like(layer),
        np.zeros_like(layer),
        np.array([each.weight for each in lessons]),
    )
    for step, numbers in enumerate(random.choice(len(lessons), (STEPS, BATCH), p=shares / shares.sum())):
        found = np.zeros_like(layer)
        for _, _, clues, logits, words, labels in (lessons[each] for each in numbers):
            hidden = np.maximum(clues @ layer[:CLUES] + layer[CLUES], 0)
            of_logits = gradient_of_loss(logits + hidden @ layer[-1], words, labels, settings)
            of_sums = np.outer(of_logits, layer[-1]) * (hidden > 0)
            found += np.vstack([clues.T @ of_sums, of_sums.sum(axis=0), of_logits @ hidden])
        found /= max(1, np.linalg.norm(found))
        mean += 0.1 * (found - mean)
        square += max(0.005, 1 / (step + 1)) * (found * found - square)
        layer -= RATE * (1 - step / STEPS) * (mean / (np.sqrt(square) + 1e-4) + DECAY * layer)
    return layer
