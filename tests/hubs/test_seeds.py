from pagekin.engine.hubs.seeds import Hub, ranked


def hubs(site, template, score, *paths):
    return [Hub(f"{site}{path}", "", score - n / 1000, site, template) for n, path in enumerate(paths)]


CRAWL = [
    *hubs("a.org", 0, 0.99, "/page/3/", "/page/2/", "/", "/news/2", "/news"),
    *hubs("a.org", 1, 0.8, "/tag/x", "/tag/y"),
    *hubs("b.org", 2, 0.6, "/forum/7", "/forum/7?page=2"),
]


def test_first_pages_lead_and_sites_and_templates_take_turns():
    assert [hub.url for hub in ranked(CRAWL)] == [
        *("a.org/", "b.org/forum/7", "a.org/tag/x", "a.org/news", "a.org/tag/y"),
        *("a.org/page/2/", "b.org/forum/7?page=2", "a.org/news/2", "a.org/page/3/"),
    ]


def test_a_cap_keeps_each_hosts_best():
    assert [hub.url for hub in ranked(CRAWL * 2, 1)] == ["a.org/", "b.org/forum/7"]
