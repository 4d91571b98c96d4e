"""Each expression is tried with `re` and with RE2, on URLs that it was not made from."""

import random
import re

import pytest
import re2

from pagekin.engine.templates.url_rules.conditions import Index, parsed
from pagekin.engine.templates.url_rules.fitting import UrlRegexes
from pagekin.engine.templates.url_rules.learning import Learner, _fits
from pagekin.engine.templates.url_rules.printing import expression
from tests.templates.crawls import CRAWL, cluster

SITE = "https://a.test"


def matches(regex, url):
    found = {bool(search(regex, url)) for search in (re.search, re.fullmatch, re2.search, re2.fullmatch)}
    assert len(found) == 1
    return found.pop()


def urls_of(form, rng, count):
    def word():
        return "".join(rng.choices("abcdefghijklmnop", k=7))

    return [
        SITE + form.format(n=rng.randrange(10**5), w=word(), v=word(), x=rng.randbytes(16).hex())
        for _ in range(count)
    ]


def regexes_of(forms, count=12):
    rng = random.Random(0)
    pages = [(url, label) for label, form in enumerate(forms) for url in urls_of(form, rng, count)]
    return UrlRegexes(*zip(*pages, strict=True)).of_each(range(len(forms)))


@pytest.mark.parametrize(
    "forms",
    [
        ("/product/{n}/{w}", "/product/{n}/reviews/{w}", "/blog/{w}/", "/blog/page/{n}/"),
        ("/ticket/{n}", "/ticket/{n}?action=diff&version={n}", "/ticket/{n}?action=edit"),
        (
            "/doku.php?id={w}",
            "/doku.php?id={w}&do=index",
            "/doku.php?do=export&id={w}",
            "/doku.php?id={w}&rev={n}",
        ),
        (
            "/index.php?action=profile;u={n}",
            "/index.php?action=profile;area=stats;u={n}",
            "/?article{n}",
            "/?tag{n}",
        ),
        ("/class.{w}.html", "/enum.{w}.html", "/{w}_source.html", "/{x}", "/{w}-{v}-{w}-{v}"),
        ("/книги/{w}", "/%D0%B0%D0%B2%D1%82%D0%BE%D1%80/{w}", "/a+b (c)/{w}", "/a.b/{w}", "/axb/{w}"),
        ("/?a=1&b=1&n={n}", "/?a=1&b=2&n={n}", "/?a=2&b=1&n={n}", "/?a=2&b=2&n={n}"),
    ],
)
def test_each_form_of_url_gets_an_expression_for_it_alone(forms):
    for label, (regex, precision, recall) in enumerate(regexes_of(forms)):
        assert (precision, recall) == (1, 1)
        for other, form in enumerate(forms):
            assert {matches(regex, url) for url in urls_of(form, random.Random(1), 5)} == {other == label}


def test_the_order_of_a_query_and_sessions_do_not_matter():
    # The crawler had one session for each type, and at first none.
    forms = (
        "/p;jsessionid=AB12?id={n}",
        "/p?id={n}&do=edit&PHPSESSID=ab",
        "/p?do=diff&id={n}&sid=" + "1f" * 16,
    )
    plain, editing, _ = regexes = [regex for regex, _, _ in regexes_of(forms)]
    assert not re.search("(?i)sess|sid|1f", "".join(regexes))
    for path in ("/p?id=1", "/p;jsessionid=9?id=1", "/p?token=9&id=1&utm_source=x#top", "/p/?done=1&id=2"):
        assert matches(plain, SITE + path) and not matches(editing, SITE + path)
    for path in ("/p?id=1&do=edit", "/p?do=edit&id=1", "/p;jsessionid=9?sid=1&do=edit&id=1#top"):
        assert matches(editing, "http://www.a.test" + path) and not matches(plain, SITE + path)
    assert not matches(editing, f"{SITE}/p?undo=edit&id=1") and not matches(editing, f"{SITE}.org/p?do=edit")


def test_letters_match_escaped_or_not():
    regex = regexes_of(["/é a/{n}", "/b/{n}"])[0].regex
    assert all(matches(regex, f"{SITE}/{name}/1") for name in ("é a", "%C3%A9%20a", "%c3%a9%20a"))


@pytest.mark.parametrize("sizes", [(20, 20), (90, 10), (3000, 3000)])
def test_it_is_empty_where_urls_do_not_tell(sizes):
    labels = [label for label, size in enumerate(sizes) for _ in range(size)]
    random.Random(0).shuffle(labels)
    made = UrlRegexes([f"{SITE}/node/{number}" for number in range(len(labels))], labels)
    assert [each.regex for each in made.of_each([0, 1])] == [None, None]


def test_too_few_urls_and_other_schemes_give_none():
    urls = [None, "", "file:///a/1", "a/2", f"{SITE}/b/1", f"{SITE}/b/1?utm_term=2", f"{SITE}/b/2"]
    assert [each.regex for each in UrlRegexes(urls, [0, 0, 0, 0, 1, 1, 1]).of_each([0, 1])] == [None, None]


@pytest.mark.parametrize("scale", [1, 100])
def test_the_figures_count_strays_and_hold_when_urls_are_sampled(scale):
    rng = random.Random(0)
    own = [f"{SITE}/a/{n}" for n in range(90 * scale)] + [
        urls_of("/{w}/{v}", rng, 1)[0] for _ in range(10 * scale)
    ]
    others = [f"{SITE}/a/9999{n}" for n in range(10 * scale)] + urls_of("/{w}/{v}", rng, 100 * scale)
    _, precision, recall = UrlRegexes(own + others, [0] * len(own) + [-1] * len(others)).of(0)
    assert (precision, recall) == pytest.approx((0.9, 0.9), abs=0.001 if scale == 1 else 0.05)


def test_a_template_on_several_sites_and_a_password():
    urls = [f"https://me:SECRET@{site}.test/{kind}/{n}" for site in "ab" for kind in "xy" for n in range(5)]
    regex = UrlRegexes(urls, [int("/y/" in url) for url in urls]).of(0).regex
    assert "SECRET" not in regex and not matches(regex, "https://c.test/x/1")
    assert [matches(regex, url) for url in urls] == ["/x/" in url for url in urls]


@pytest.mark.parametrize("seed", range(4))
def test_any_rule_is_printed_as_it_was_counted(seed):
    rng = random.Random(seed)
    steps = ["a", "b", "1", "22", "a-1", "a-b-c-d", "x.html", "a.x.html", "%2C1", "é", "abcdef012345"]
    steps += [""] * (seed >= 2)
    parameters = ["id=1", "id=a:b", "do=x", "do=", "done=1", "p7", "utm_id=1"]
    urls = [
        f"{SITE}/{'/'.join(rng.choices(steps, k=rng.randrange(4)))}{rng.choice(['', '', ';jsessionid=1'])}"
        + rng.choice(["", f"?{rng.choice('&;').join(rng.sample(parameters, rng.randrange(4)))}"])
        for _ in range(120)
    ]
    own = list(map(parsed, urls))
    learner = Learner(own, Index(own), 0, 1)
    for _ in range(100):
        rule, kinds = (), rng.sample(range(5), 3)
        for kind in kinds + kinds[: seed % 2]:
            condition = rng.choice([each for each, _, _ in learner.choices() if each[0] == kind])
            if _fits(rule, condition) and learner.cover((*rule, condition), learner.every).own:
                rule += (condition,)
        regex, bits = re.compile(expression(["a.test"], [rule], urls)), learner.cover(rule, learner.every).own
        assert [url for url in urls if regex.match(url)] == [
            url for n, url in enumerate(urls) if bits >> n & 1
        ], rule


def test_the_table_of_templates_and_scrapy():
    extractors = pytest.importorskip("scrapy.linkextractors")
    result = cluster(CRAWL)
    products = result.templates.iloc[0]
    assert (products.url_regex_precision, products.url_regex_recall) == (1, 1)
    allowed = extractors.LinkExtractor(allow=products.url_regex)
    assert list(map(allowed.matches, result.pages.url)) == (result.labels == 0).tolist()
