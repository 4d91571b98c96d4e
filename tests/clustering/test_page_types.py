import json
import random
from itertools import pairwise

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.page_types import find_page_types
from pagekin.engine.clustering.type_model import SHIPPED, merge_by_model, merges_and_pairs
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.settings.options import Options
from pagekin.kernels.cpu.group_comparing import FEATURES
from tests.clustering import page_types_oracle as oracle
from tests.framed_pages import boxes, doubtful_site, framed, framed_site


def partition(labels):
    """A page in no cluster is one of its own."""
    groups = {}
    for page, label in enumerate(labels):
        groups.setdefault(("alone", page) if label == -1 else label, set()).add(page)
    return set(map(frozenset, groups.values()))


@pytest.mark.usefixtures("either_search")
def test_the_default_parts_types_that_layout_joins():
    pages, kinds = framed_site(0, story=30, listing=20, login=5)
    result = pagekin.cluster(pages)
    assert partition(result.labels.tolist()) == partition(kinds)
    assert result.templates["family"].tolist() == [0, 0, 0]
    assert result.templates["titles"].tolist() == [["story"], ["listing"], ["login"]]


@pytest.mark.parametrize("named", [{"measure": "layout"}, {"threshold": 0.7}, {"algorithm": "dbscan"}])
def test_a_call_that_names_a_method_keeps_its_meaning(named):
    pages, _ = framed_site(0, story=15, listing=15)
    assert set(pagekin.cluster(pages, **named).labels) == {0}
    assert set(pagekin.TemplateClusterer(**named).fit_predict(pages)) == {0}
    assert set(pagekin.TemplateClusterer().fit_predict(pages)) == {0, 1}


@pytest.mark.parametrize("seed", range(9))
def test_it_equals_the_oracle(seed):
    """Types of a few small boxes, so that some merge and some do not."""
    rng = random.Random(seed)
    kinds = rng.choices(("story", "listing", "login"), (5, 3, 1), k=rng.randint(3, 16))
    pages = [framed(kind, rng, size=1 + seed % 3) for kind in kinds]
    assert set(pagekin.cluster(pages, measure="layout").labels) == {0}
    model = {name: weights[0] for name, weights in json.loads(SHIPPED.read_text()).items()}
    expected = oracle.types_of(oracle.described(pages), model)
    assert partition(pagekin.cluster(pages).labels.tolist()) == partition(expected)


def test_each_feature_equals_the_oracles():
    rng = random.Random(0)
    kinds = ["story"] * 7 + ["listing"] * 5 + ["login"] * 4
    extras = {"story": '<meta name="author"><p>Text</p>', "listing": "<ul><li>One</li></ul>", "login": ""}
    shared = {"story": boxes("tools", 2), "listing": boxes("tools", 2), "login": ""}
    pages = [framed(kind, rng).replace("</h1>", f"</h1>{extras[kind]}{shared[kind]}") for kind in kinds]
    pages = [
        page.replace("<body>", f'<body class="is-{kind} type-{kind}"><a>{kind}</a>')
        for page, kind in zip(pages, kinds, strict=True)
    ]
    samples = []

    def merger(sample):
        samples.append(sample)
        return merge_by_model(sample)

    corpus, options = pagekin.cluster(pages)._grouping.corpus, Options(backend="cpu")
    distinct = distinct_pages(corpus, options, choose_backend(options))
    find_page_types(corpus, distinct, np.zeros(len(pages), np.int32), options, merger)
    order, starts = np.argsort(samples[0].rows), np.array([0, 7, 12, 16])
    by_page = {name: getattr(samples[0], name)[order] for name in ("rows", "sizes")}
    sample = samples[0]._replace(**by_page, groups=starts, pages=np.diff(starts), batches=np.array([0, 3]))
    _, asked = merges_and_pairs(sample, np.zeros(len(FEATURES) + 1), 3)
    site = oracle.Site(every := oracle.described(pages))
    groups = [oracle.Group(every[start:stop], site) for start, stop in pairwise(starts)]
    assert len(asked) == 3
    for *found, a, b in asked:
        expected = site.features(groups[int(a)], groups[int(b)], groups)
        assert dict(zip(FEATURES, found, strict=True)) == pytest.approx(expected, abs=1e-3)


def story(wrapper, number):
    tag = wrapper.split()[0]
    return (
        '<body><header class="top"><nav><ul><li><a href="/a">A</a></li></ul></nav></header>'
        f"<main><article><h1>Story {number}</h1><{wrapper}>{'<p>Some words.</p>' * (9 + number)}</{tag}>"
        '</article></main><footer class="foot"><p>Ours.</p><a href="/terms">Terms</a></footer></body>'
    )


@pytest.mark.parametrize("count", [8, 200])
def test_an_ab_test_of_one_wrapper_is_one_type(count):
    wrappers = 'div class="entry"', 'div class="entry"', 'section class="story-v2"'
    assert set(pagekin.cluster([story(wrappers[n % 3], n % 7) for n in range(count)]).labels) == {0}


def test_a_struck_out_price_is_no_type():
    prices = '<span class="price">9</span>', '<del class="was">12</del><ins class="now">9</ins>'
    pages, _ = framed_site(0, product=60)
    pages = [page.replace("</h1>", f"</h1>{prices[n % 2]}") for n, page in enumerate(pages)]
    assert set(pagekin.cluster(pages).labels) == {0}


def test_a_heavy_frame_before_the_content_does_not_hide_the_types():
    menu = "".join(boxes(name, 50, "A department " * 9) for name in ("food", "home", "toys"))
    rng, kinds = random.Random(0), ["product"] * 30 + ["category"] * 20
    pages = [framed(kind, rng, size=10).replace("<body>", f"<body>{menu}") for kind in kinds]
    assert partition(pagekin.cluster(pages).labels.tolist()) == partition(kinds)


def two_families():
    """Half the stories end in a box that is so much of the page that they are a family of their own."""
    box = f'</article><div class="quiz">{boxes("quiz", 5)}</div>'
    pages = [
        story('div class="entry"', n % 7).replace("</article>", box if n % 2 else "</article>")
        for n in range(20)
    ]
    others, kinds = framed_site(0, listing=10)
    return pages + others, ["story"] * 20 + kinds


@pytest.mark.usefixtures("either_search")
def test_a_type_joins_across_families_and_is_assigned_as_one(tmp_path):
    pages, kinds = two_families()
    assert len(set(pagekin.cluster(pages, measure="layout").labels)) == 3
    result = pagekin.cluster(pages)
    assert partition(result.labels.tolist()) == partition(kinds)
    assert result.families.tolist() == [0, 1]
    result.save(tmp_path / "saved")
    assert pagekin.assign(tmp_path / "saved", pages)["cluster"].tolist() == result.labels.tolist()
    assert partition(pagekin.cluster(pages[::-1]).labels.tolist()[::-1]) == partition(kinds)


def test_types_do_not_join_across_groups():
    pages, _ = two_families()
    records = [{"html": page, "shop": "quiz" in page} for page in pages]
    assert len(pagekin.cluster(records, group_by="shop").sizes) == 3


@pytest.mark.parametrize("count", [6, 60, 600])
def test_optional_parts_do_not_split_a_type(count):
    assert set(pagekin.cluster(framed_site(1, story=count)[0]).labels) == {0}


def test_rare_types_are_found_in_a_family_that_is_sampled():
    pages, kinds = framed_site(2, story=2500, listing=90, login=5, cart=5)
    assert partition(pagekin.cluster(pages, describe=False).labels.tolist()) == partition(kinds)


@pytest.mark.usefixtures("either_search")
def test_neither_order_nor_threads_nor_other_sites_matter():
    rng = random.Random(3)
    pages = [framed(rng.choice(("story", "listing", "login")), rng, size=0) for _ in range(300)]
    pages += [page.replace("Words.", "Words. " * 30) for page in pages[:100]]  # Equal sets, other saliences.
    expected = partition(pagekin.cluster(pages, jobs=1).labels.tolist())
    others = framed_site(4, "other", story=40, cart=10)[0]
    for jobs in (2, 5):
        order = rng.sample(range(len(pages) + len(others)), len(pages) + len(others))
        labels = pagekin.cluster([(pages + others)[page] for page in order], jobs=jobs).labels
        assert partition([labels[order.index(page)] for page in range(len(pages))]) == expected


def test_min_samples_applies_to_types():
    pages, kinds = framed_site(0, story=30, login=5)
    assert pagekin.cluster(pages, min_samples=6).labels.tolist() == [-(kind == "login") for kind in kinds]


def test_saved_templates_give_old_and_new_pages_their_types(tmp_path):
    pages, kinds = framed_site(5, story=200, listing=20, login=8)
    result = pagekin.cluster(pages + framed_site(6, "other", story=5)[0])
    result.save(tmp_path / "saved")
    assert (
        pagekin.assign(tmp_path / "saved", pages)["cluster"].tolist() == result.labels[: len(pages)].tolist()
    )
    later, later_kinds = framed_site(7, story=20, listing=20, login=20)
    cluster_of = dict(zip(kinds, result.labels, strict=False))
    assert pagekin.assign(tmp_path / "saved", later)["cluster"].tolist() == [
        cluster_of[k] for k in later_kinds
    ]


@pytest.mark.usefixtures("either_search")
def test_a_stored_corpus_gives_the_same_types(tmp_path):
    pages, _ = framed_site(0, story=20, listing=10)
    stored = pagekin.cluster(pagekin.encode(pages, tmp_path / "corpus"))
    assert stored.templates.equals(pagekin.cluster(pages).templates)


def test_telling_classes_leave_out_the_frame():
    sites = [framed_site(seed, f"site-{name}", story=8, listing=8)[0] for seed, name in enumerate("abcdef")]
    pages = [
        page.replace("story", f"story{n}").replace("listing", f"listing{n}")
        for n, site in zip("abcdef", sites, strict=True)
        for page in site
    ]
    pages = [page.replace('class="content"', "") for page in pages]
    classes = {name for listed in pagekin.cluster(pages).templates["classes"] for name in listed}
    assert classes and not any(name.startswith(("site", "frame")) for name in classes)


def test_an_automatic_threshold_moves_to_where_the_types_part():
    pages, kinds = framed_site(0, story=40, listing=40)
    result = pagekin.cluster(pages, threshold="auto")
    assert result.threshold > 0.7
    assert partition(result.labels.tolist()) == partition(kinds)


def test_a_type_in_doubt_is_named_with_the_command_that_splits_it(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages, kinds = doubtful_site()
    (tmp_path / "crawl.jsonl").write_text("".join(json.dumps({"html": page}) + "\n" for page in pages))
    result = pagekin.cluster(pages)
    assert result.sizes.tolist() == [40, 10] and result.summary().doubtful == [0]
    assert 0.5 < result.templates["confidence"][0] < 0.7 < result.templates["confidence"][1]
    assert pagekin.cluster(pages, measure="layout").templates["confidence"].isna().all()

    main(["cluster", "crawl.jsonl", "--save", "saved", "-o", "pages.csv"])
    said = capsys.readouterr().err
    assert "May hold two page types: cluster 0\n" in said
    main(said.partition("To split one: pagekin ")[2].splitlines()[0].replace("CRAWL", "crawl.jsonl").split())
    assert partition(pagekin.assign("saved", pages)["cluster"].tolist()) == partition(kinds)
