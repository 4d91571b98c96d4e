import json

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from tests import oracles
from tests.made_pages import as_html, families

SEQUENCES, SETS = families(8, 40, length=12, items=6)
RECORDS = [
    {"id": f"p{i}", "html": as_html(*page), "n": i}
    for i, page in enumerate(zip(SEQUENCES, SETS, strict=True))
]
WITH_GAP = [*RECORDS[:3], {"id": "gap", "html": "", "n": -1}, *RECORDS[3:]]
SCORES = oracles.blend_matrix(SEQUENCES, SETS, 0.5)
SCORES_WITH_GAP = np.insert(np.insert(SCORES, 3, np.nan, axis=0), 3, np.nan, axis=1)


def listed(table):
    return list(table[["id", "neighbor_id", "score"]].itertuples(index=False, name=None))


def ranked(row, columns):
    return [(f"p{row}", f"p{j}", SCORES[row, j]) for j in sorted(columns, key=lambda j: -SCORES[row, j])]


def test_matrix_keeps_a_row_for_an_unusable_page():
    frame = pagekin.matrix(WITH_GAP, measure="blend")
    assert list(frame.index) == list(frame.columns) == [record["id"] for record in WITH_GAP]
    assert np.array_equal(frame.to_numpy(), SCORES_WITH_GAP, equal_nan=True)
    with pytest.raises(pagekin.UsageError, match="41 pages needs"):
        pagekin.matrix(WITH_GAP, memory=1000)


@pytest.mark.parametrize("memory", ["1G", "12K", "1K"])
@pytest.mark.parametrize("suffix", [".npy", ".csv"])
def test_the_command_writes_the_same_matrix_whole_or_in_strips(tmp_path, memory, suffix):
    crawl, output = tmp_path / "crawl.jsonl", tmp_path / f"scores{suffix}"
    crawl.write_text("".join(json.dumps(record) + "\n" for record in WITH_GAP))
    assert main(["matrix", str(crawl), "--measure", "blend", "--memory", memory, "-o", str(output)]) == 0
    written = np.load(output) if suffix == ".npy" else np.genfromtxt(output, delimiter=",")[1:, 1:]
    assert np.array_equal(written, SCORES_WITH_GAP, equal_nan=True)


def test_pairs_above_the_threshold_come_once():
    expected = [pair for i in range(40) for pair in ranked(i, range(i + 1, 40)) if pair[2] >= 0.8 - 1e-9]
    table = pagekin.neighbors(WITH_GAP, measure="blend", keep="n")
    assert listed(table) == expected
    assert table["neighbor_n"].tolist() == [int(pair[1][1:]) for pair in expected]


@pytest.mark.parametrize("top", [1, 3, 100])
def test_top_leaves_the_page_itself_out_but_not_its_twins(top):
    expected = [pair for i in range(40) for pair in ranked(i, [j for j in range(40) if j != i])[:top]]
    assert listed(pagekin.neighbors(WITH_GAP, measure="blend", top=top)) == expected


def test_a_query():
    table = pagekin.neighbors(RECORDS[2:], query=RECORDS[:2], measure="blend")
    assert listed(table) == ranked(0, range(2, 40))[:10] + ranked(1, range(2, 40))[:10]
    table = pagekin.neighbors(RECORDS[2:], query=RECORDS[0], measure="blend", threshold=0.5)
    assert listed(table) == [pair for pair in ranked(0, range(2, 40)) if pair[2] >= 0.5 - 1e-9]


def test_no_pairs_is_an_empty_table():
    table = pagekin.neighbors(["<p>", "<table><tr><td>"], measure="structure")
    assert list(table) == ["id", "url", "neighbor_id", "neighbor_url", "score"]
    assert table.empty


@pytest.mark.parametrize("top", [1, 3, 40])
def test_equal_pages_are_ranked_by_position_among_others_that_tie(top):
    kinds = np.random.default_rng(0).integers(8, size=30)
    pages = [f'<p class="a b{kind % 2} c{kind // 2}">{number}</p>' for number, kind in enumerate(kinds)]
    scores = pagekin.matrix(pages, measure="style")
    expected = [
        (scores.index[page], scores.index[other], row[other])
        for page, row in enumerate(scores.to_numpy())
        for other in [other for other in np.argsort(-row, kind="stable") if other != page][:top]
    ]
    found = pagekin.neighbors(pages, measure="style", top=top)
    assert list(zip(found.id, found.neighbor_id, found.score, strict=True)) == expected
