import runpy

from tests.templates.crawls import EXAMPLES, cluster

CRAWL = EXAMPLES / "crawl.jsonl"


def test_the_files_are_what_the_generator_writes(tmp_path):
    runpy.run_path(str(EXAMPLES / "make_crawl.py"))["main"](tmp_path)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(made) == 4
    assert all((tmp_path / name).read_text() == (EXAMPLES / name).read_text() for name in made)


def test_the_defaults_find_exactly_its_templates():
    pages = cluster(CRAWL, keep="label").pages
    clustered = pages[pages.cluster >= 0]
    assert clustered.cluster.nunique() == clustered.label.nunique() == 7
    assert len(clustered[["cluster", "label"]].drop_duplicates()) == 7
    assert sorted(pages.label[pages.cluster < 0]) == ["blog-not_found", "shop-checkout"]


def test_the_forums_page_types_share_a_family():
    templates = cluster(CRAWL).templates
    forum = templates[templates.hosts.map(lambda hosts: hosts == ["forum.example"])]
    assert len(forum) == 3 and forum.family.nunique() == 1
