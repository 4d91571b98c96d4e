import itertools

import numpy as np
import pytest

from bench.text_model.gradient import batch_of, first_weights, forward
from bench.text_model.made_sites import MadeSite
from pagekin import UsageError
from pagekin.engine.document.tags import BREAKS, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer import measures
from pagekin.engine.extraction.scorer.choosing import choose
from pagekin.engine.extraction.scorer.evidence import chances_of, clues_of, learn_evidence
from pagekin.engine.extraction.scorer.layout import layout_of
from pagekin.engine.extraction.scorer.menus import joined_blocks
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.engine.extraction.scorer.weighing import CLUES, FITNESS, FIXED, LARGEST_LOGIT, PRESENCE
from pagekin.engine.extraction.text.knowledge import packed, unpacked
from tests.extraction import oracle, sites

SENTENCES = [sites.prose(number, 9) + "." for number in range(40)]


def documents():
    made = (MadeSite(seed, SENTENCES).page(0)[0].encode() for seed in range(20))
    return [each for each in map(Document, [*made, *oracle.soup(3, 150)]) if len(each.blocks)]


def test_groups_are_the_elements_that_hold_several_blocks():
    for document in documents():
        blocks, units = document.blocks, layout_of(document, document.blocks).units
        held = {(0, len(blocks))}
        for node, end in enumerate(document.nodes["end"]):
            if not TRAITS[document.nodes["tag"][node]] & BREAKS:
                continue
            inside = np.flatnonzero((blocks["first"] >= node) & (blocks["stop"] <= end))
            held |= {(inside[0], inside[-1] + 1)} if len(inside) > 1 else set()
        groups = units[["first", "stop"]][len(blocks) :].tolist()
        assert held <= set(groups) and len(set(groups)) == len(groups)
        for number, parent in enumerate(units["parent"][: len(blocks)]):
            around = [group for group in groups if group[0] <= number < group[1]]
            assert groups[parent - len(blocks)] == min(around, key=lambda group: group[1] - group[0])


def test_the_kernel_computes_what_training_does():
    model, pages = shipped_model(), documents()
    layouts = [layout_of(each, each.blocks) for each in pages]
    weights = {name: values.astype(np.float32) for name, values in model.arrays.items()}
    states, _ = forward(weights, batch_of(layouts, model.arrays["tokens"]))
    found = np.concatenate(
        [model.logits(layout, len(each.blocks)) for layout, each in zip(layouts, pages, strict=True)]
    )
    assert found == pytest.approx(states @ weights["biases"][-2] + weights["biases"][-1, 0], abs=2e-3)


def test_a_list_of_short_links_is_one_block():
    menu = "".join(f"<li><a href=/{word}>{word}</a>" for word in ("News", "Sport", "Weather"))
    document = Document(
        f"<ul>{menu}</ul><p>Text<ul><li>a<li>b<li>c</ul><ul>{menu}<li>{'word ' * 20}</ul>".encode()
    )
    assert joined_blocks(document)[1].tolist() == [3, *[1] * 8]


def test_joined_blocks_are_the_sums_of_all_that_their_elements_hold():
    joins = 0
    for document in documents():
        blocks, (joined, sizes) = document.blocks, joined_blocks(document)
        assert sizes.sum() == len(blocks)
        for whole, parts in zip(joined, np.split(blocks, np.cumsum(sizes)[:-1]), strict=True):
            assert all(whole[name] == parts[name].sum() for name in ("letters", "words", "linked", "digits"))
            assert (whole["first"], whole["stop"]) == (parts["first"][0], parts["stop"][-1])
            if len(parts) > 1:
                start, end = whole["element"], document.nodes["end"][whole["element"]]
                assert np.count_nonzero((blocks["stop"] > start) & (blocks["first"] < end)) == len(parts)
                joins += 1
    assert joins > 10


def test_the_gradient_is_the_slope():
    random, layouts = np.random.default_rng(0), [layout_of(each, each.blocks) for each in documents()[:3]]
    vocabulary = np.unique(layouts[0].tokens[:, 1])
    weights = {name: each.astype(float) for name, each in first_weights(len(vocabulary), random).items()}
    states, backward = forward(weights, batch := batch_of(layouts, vocabulary))
    pull = random.normal(size=states.shape)
    for name, gradient in backward(pull).items():
        move = 1e-10 * random.normal(size=gradient.shape)
        moved, _ = forward(weights | {name: weights[name] + move}, batch)
        assert ((moved - states) * pull).sum() == pytest.approx((gradient * move).sum(), rel=1e-3)


def test_the_title_and_repeats_are_found_in_any_case():
    document = Document(b"<title>Tide tables | Port</title><p>Menu<p>Other<h2>TIDE TABLES</h2><p>Menu")
    inputs = layout_of(document, document.blocks).inputs[:4]
    assert inputs[:, measures.HOLDS_TITLE].tolist() == [0, 0, 1, 0]
    assert inputs[:, measures.IS_COPY].tolist() == [0, 0, 0, 1]


def test_the_choice_has_the_best_expected_f1():
    random = np.random.default_rng(0)
    for _ in range(30):
        document = Document(
            b"".join(b"<div>" + b"word " * count + b"</div>" for count in random.integers(1, 30, 7))
        )
        logits, kept = random.normal(0.5, 2, 7).astype(np.float32), np.empty(7, bool)
        choose(
            document.nodes,
            document.blocks,
            layout_of(document, document.blocks).units,
            logits,
            logits.copy(),
            kept,
        )
        words, right = document.blocks["words"], document.blocks["words"] * chances_of(logits)
        every = np.array([kept, *itertools.product([False, True], repeat=7)])
        scores = every @ right / (every @ words + right.sum())
        assert scores[0] == pytest.approx(scores.max(), abs=1e-4)


def test_a_row_of_data_keeps_all_its_cells_and_a_row_of_layout_does_not():
    document = Document(b"<table><tr><td>Monday fare<td>13<tr><td>Some words<td><p>a<p>b</table>")
    logits, kept = np.array([5, -5, 5, -5, -5], np.float32), np.empty(5, bool)
    choose(
        document.nodes,
        document.blocks,
        layout_of(document, document.blocks).units,
        logits,
        logits.copy(),
        kept,
    )
    assert kept.tolist() == [True, True, True, False, False]


@pytest.fixture
def sample():
    return [shipped_model().score(Document(sites.article(number)["html"].encode())) for number in range(5)]


def test_evidence_is_what_counting_gives(sample):
    evidence = learn_evidence(sample)
    keys = [set((page.blocks["key"] >> 32).tolist()) for page in sample]
    counts = {key: sum(key in own for own in keys) for key in set.union(*keys)}
    assert dict(zip(evidence.texts.tolist(), evidence.repeats.tolist(), strict=True)) == {
        key: count for key, count in counts.items() if count > 1
    }
    for path, facts in zip(evidence.paths.tolist(), evidence.facts, strict=True):
        fixed, fitness = [], []
        for blocks, _, layout, logits in sample:
            inside = np.zeros(len(blocks))
            for step in layout.steps[layout.steps["path"] >> 32 == path]:
                inside[step["first"] : step["stop"]] = blocks["letters"][step["first"] : step["stop"]]
            shares = np.array([(counts[key >> 32] - 1) / 4 for key in blocks["key"].tolist()])
            content = chances_of(logits) * (1 - shares)
            fixed += [inside @ shares / inside.sum()] if inside.any() else []
            fitness.append(2 * inside @ content / (inside.sum() + blocks["letters"] @ content))
        wanted = 255 * np.array([len(fixed) / 5, np.mean(fixed), np.mean(fitness)])
        assert facts[[PRESENCE, FIXED, FITNESS]] == pytest.approx(wanted, abs=0.51)


def test_the_correction_is_the_mean_of_hidden_layers(sample, monkeypatch):
    monkeypatch.setattr("pagekin.engine.extraction.scorer.model.apply_conventions", lambda *_: None)
    evidence, layers = learn_evidence(sample), shipped_model().arrays["weighing"]
    clues = clues_of(sample[0], evidence)
    changes = [np.maximum(clues @ layer[:CLUES] + layer[CLUES], 0) @ layer[-1] for layer in layers]
    blocks, change = sample[0].blocks, np.mean(changes, axis=0)
    is_echo = sample[0].layout.inputs[: len(blocks), measures.OPENS_LIKE_KIN] > 0
    is_short = blocks["letters"] + 4 * blocks["words"] < 30
    is_label = is_short & (is_echo | (blocks["linked"] == blocks["letters"]))
    change[is_label] = change[is_label].clip(max=0)
    wanted = sample[0].logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT) + change
    assert shipped_model().weighed(sample[0], clues) == pytest.approx(wanted, abs=1e-3)


def test_stored_evidence_comes_back_whole_or_is_refused(sample):
    evidence = learn_evidence(sample)
    stored = packed(evidence, {"a": 1})
    assert unpacked(stored).slots == {"a": 1}
    assert all(map(np.array_equal, unpacked(stored).evidence, evidence))
    for damaged in (stored[:-8], stored[4:], packed(evidence._replace(best=10**6), {})):
        with pytest.raises(UsageError, match="evidence"):
            unpacked(damaged)
