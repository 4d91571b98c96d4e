import itertools
import random

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.sites.shared_text import shared_text, text_candidates

SMALL_PRINT = "This site is made with a free theme, and uses cookies to remember your choices."
BLOCKS = ("masthead", "brand", "column", "story", "byline", "lede", "extras", "signoff", "colophon", "notice")


def site(host, theme, author, pages=range(6)):
    def page(number):
        rng = random.Random(f"{author}{number}")
        body = "".join(
            f'<div class="{theme}-{block}"><p>{rng.randbytes(60).hex()}</p></div>' for block in BLOCKS
        )
        return f"<title>{host}</title><h1>{host}</h1>{body}<p>{SMALL_PRINT}</p>"

    return [{"url": f"https://{host}/{number}", "html": page(number)} for number in pages]


CRAWL = [
    *site("a.test", "oak", "ann"),
    *site("copy.test", "oak", "ann", [1, 4, 5]),
    *site("www.b.test", "oak", "bob"),
    *site("c.test", "elm", "cat"),
    *site("scraper.test", "yew", "cat", [0, 1]),
    *site("d.test", "fir", "dan"),
]


def test_a_copy_is_told_from_a_shared_theme(tmp_path):
    for source in (CRAWL, pagekin.encode(CRAWL, tmp_path / "store", features=["html"])):
        table = pagekin.sites.clones(source).set_index(["site", "other_site"])
        assert table[["verdict", "shared_templates"]].T.to_dict("list") == {
            ("a.test", "copy.test"): ["copy", 1],
            ("c.test", "scraper.test"): ["copy", 0],
            ("a.test", "www.b.test"): ["same_theme", 1],
            ("copy.test", "www.b.test"): ["same_theme", 1],
        }
        assert table["verdict"].tolist() == sorted(table["verdict"])
        assert table["shared_text"]["a.test", "copy.test"] == 1 and table["shared_text"].iloc[-1] < 0.05
    matrix = pagekin.sites.matrix(CRAWL)
    assert table["ncd"].tolist() == pytest.approx([matrix[a][b] for a, b in table.index], abs=1e-4)


def test_a_copy_is_found_among_many_sites_of_its_theme():
    crowd = [page for n in range(60) for page in site(f"s{n}.test", "oak", n, range(2))]
    table = pagekin.sites.clones(crowd + site("z.test", "oak", 41, range(1)))
    assert table.query("verdict == 'copy'")[["site", "other_site"]].to_numpy().tolist() == [
        ["s41.test", "z.test"]
    ]
    assert table.attrs["compared"] <= 61 * 11 and {*table["site"], *table["other_site"]} >= {
        f"s{n}.test" for n in range(60)
    }


def test_error_pages_and_bare_pages_make_no_pair(tmp_path, capsys):
    errors = [{**site(host, "oak", "server")[0], "status": 503} for host in ("a.test", "b.test")]
    bare = [
        {"url": f"https://{host}/x", "html": f"<h1>{host}</h1><p>{SMALL_PRINT}"}
        for host in ("a.test", "b.test")
    ]
    pagekin.encode(errors + bare, tmp_path / "store", features=["html"])
    assert main(["sites", "clones", str(tmp_path / "store")]) == 0
    assert capsys.readouterr().out == "site,other_site,verdict,shared_templates,shared_text,ncd\n"


def test_text_candidates_hold_every_pair_that_shares_much():
    rng = np.random.default_rng(0)
    texts = [np.unique(rng.integers(0, 60, rng.integers(0, 30))) << 12 | 200 for _ in range(10)]
    much = {(a, b) for a, b in itertools.combinations(range(10), 2) if shared_text(texts[a], texts[b]) >= 0.3}
    assert much and much <= set(map(tuple, text_candidates(texts, 10).tolist()))


def test_site_clusters_give_the_nearest_site_and_its_distance():
    table, matrix = pagekin.sites.cluster(CRAWL).set_index("site"), pagekin.sites.matrix(CRAWL)
    assert table["nearest"]["copy.test"] == "a.test"
    assert table["distance"]["copy.test"] == matrix["a.test"]["copy.test"]
