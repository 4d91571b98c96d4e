import json

import pytest

import pagekin
from pagekin.engine.pages.hosts import site_of


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://WWW.A.org:443/x", "a.org"),
        ("www.a.org/x", "a.org"),
        ("http://blog.a.org:8080", "blog.a.org:8080"),
        ("http://www.xn--bcher-kva.de/", "bücher.de"),
        ("http://bücher.de/", "bücher.de"),
        (None, None),
    ],
)
def test_the_name_of_a_site(url, site):
    assert site_of(url) == site


def crawl(tmp_path, **fields):
    hosts = ["a.org", "www.a.org", "b.org", "b.org"]
    records = [{"url": f"http://{host}/{i}", "html": "<p><b>", **fields} for i, host in enumerate(hosts)]
    (tmp_path / "crawl.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "crawl.jsonl"


def test_site_joins_twins_and_host_does_not(tmp_path):
    for source in (crawl(tmp_path), pagekin.encode(crawl(tmp_path), tmp_path / "store")):
        pages = pagekin.cluster(source, group_by="site", keep=["site", "host"]).pages
        assert pages["cluster"].tolist() == [0, 0, 1, 1]
        assert pages["site"].tolist() == ["a.org", "a.org", "b.org", "b.org"]
        assert pages["host"][1] == "www.a.org"


def test_the_inputs_own_site_wins(tmp_path):
    source = crawl(tmp_path, site="mine")
    assert set(pagekin.cluster(source, keep="site").pages["site"]) == {"mine"}
    with pytest.raises(pagekin.UsageError, match="--keep site"):
        pagekin.cluster(pagekin.encode(source, tmp_path / "store"), keep="site")
