"""Extracting each group where it lands. One machine's rows are the oracle."""

import json
import os
import random
from pathlib import Path

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from tests.distributed.killing import killing_a_worker
from tests.duplicates.articles import article, framed
from tests.extraction import sites

PRODUCTS = [
    {"id": f"{site}-product-{n}", **{name: sites.product(n)["values"][name] for name in names}}
    for site, n, names in [(0, 0, ["name", "code"]), (0, 1, ["name", "code"]), (3, 2, ["name", "maker"])]
]
RECORDS = [{"id": "0-listing-1", "item": item, "cost": cost} for item, cost in sites.listing(1)["items"][:2]]


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    """Six sites, mixed through four files. A fifth has no usable page, and `kind` is text in one alone."""
    monkeypatch.chdir(tmp_path)
    pages = []
    for site in range(6):
        made = [framed(("coast", "valley")[site % 2], n, article(f"{site}/{n}")) for n in range(3 + site)]
        made += [sites.product(n) for n in range(9 if site % 3 == 0 else 0)]
        made += [sites.listing(n) for n in range(5 if site < 4 else 1)]
        for n, page in enumerate(made[: 3 * (site in (1, 4))]):
            recipe = {
                "@type": "Recipe",
                "name": f"Report {n}",
                f"extra{site}": ["salt", "oil"][: 1 + site // 4],
            }
            page["html"] += f'<script type="application/ld+json">{json.dumps(recipe)}</script>'
        for page in [*made, {"id": "image", "html": "GIF89a\0\0"}]:
            own = {"id": f"{site}-{page['id']}", "url": f"https://www.site{site}.example/{page['id']}"}
            pages.append({**own, "html": page["html"], "kind": site})
    random.Random(0).shuffle(pages)
    Path("crawl").mkdir()
    for number, part in enumerate([*(pages[n::4] for n in range(4)), [{"html": None, "kind": "none"}]]):
        lines = "".join(json.dumps(page) + "\n" for page in part)
        Path(f"crawl/{number}.jsonl").write_text(lines)
    pd.DataFrame(PRODUCTS).to_csv("products.csv", index=False)
    pd.DataFrame(RECORDS).to_csv("records.csv", index=False)
    monkeypatch.setattr("pagekin.engine.distributed.encoding.divide", lambda files, _: ([f] for f in files))
    return "crawl"


def both_ways(client, capsys, output, *words):
    alone, said = "alone" + (Path(output).suffix or ".parquet"), []
    for more in (["-o", alone], ["-o", output, "--scheduler", client.scheduler.address]):
        assert main(["extract", *words, *more]) == 0
        said.append([line for line in capsys.readouterr().err.splitlines() if " pages" in line])
    assert said[0] == said[1]
    if Path(output).suffix:
        assert Path(output).read_text() == Path(alone).read_text()
        return None
    table = pd.read_parquet(output)
    pd.testing.assert_frame_equal(table, pd.read_parquet(alone))
    assert {"ok", "no_body"} <= set(table["status"])
    return table


@pytest.mark.parametrize(
    "flags",
    [
        "--keep kind --keep site",
        "--format markdown",
        "--fields auto",
        "--fields auto --wide --keep kind",
        "--type product",
        "--type Recipe",
    ],
)
def test_the_dataset_has_one_machines_rows(client, crawl, capsys, flags):
    table = both_ways(client, capsys, "out", crawl, "--group-by", "site", *flags.split())
    assert table["cluster"].max() > 9
    assert sorted(os.listdir("out")) == ["_SUCCESS", *(f"part-{n:06}.parquet" for n in range(5))]


@pytest.mark.parametrize(("examples", "filled"), [("products.csv", "03"), ("records.csv", "0123")])
def test_examples_teach_as_on_one_machine(client, crawl, capsys, examples, filled):
    table = both_ways(client, capsys, "out", crawl, "--group-by", "site", "--examples", examples)
    assert {page[0] for page in table.query("status == 'ok'")["id"]} == set(filled)


@pytest.mark.parametrize("grouping", [[], ["--group-by", "site"]])
def test_saved_templates_with_rules_and_without(client, crawl, capsys, grouping):
    assert main(["extract", crawl, *grouping, "--examples", "products.csv", "--save", "saved"]) == 0
    capsys.readouterr()
    both_ways(client, capsys, "out", crawl, "--with", "saved")
    both_ways(client, capsys, "out", crawl, "--with", "saved", "--kind", "auto", "--wide")
    both_ways(client, capsys, "out.csv", crawl, "--with", "saved", "--kind", "text")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out", "either group_by"),
        ("--group-by site", "-o must name"),
        ("-o out --group-by site --unique", "--unique needs all pages"),
        ("-o out --group-by site --wide", "wide is for automatic fields"),
        ("-o crawl --group-by site", "pagekin did not write"),
        ("-o out --group-by site --examples wrong.csv", "the example nowhere is not in the input"),
    ],
)
def test_mistakes_leave_nothing(client, crawl, capsys, flags, message):
    Path("wrong.csv").write_text("id,name\nnowhere,Amber\n")
    before = sorted(os.listdir())
    assert main(["extract", crawl, "--scheduler", client.scheduler.address, *flags.split()]) == 2
    assert message in capsys.readouterr().err and sorted(os.listdir()) == before


def test_a_worker_is_killed_while_it_extracts(client, team, crawl, tmp_path):
    with killing_a_worker(client, team, "pieces", tmp_path):
        result = pagekin.extract_groups(crawl, "out", group_by="site", scheduler=client)
    alone = pagekin.extract(crawl, group_by="site")
    assert pd.read_parquet("out").equals(alone) and result.pages == len(alone)
    copies = pagekin.duplicates("out", text_field="text")
    assert copies["id"].equals(alone["id"]) and copies["group"].max() >= 0
