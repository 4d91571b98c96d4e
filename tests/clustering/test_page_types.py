import random

import pytest

import pagekin
from tests.clustering.page_types_oracle import types_of
from tests.encoding.scanner import layout_oracle
from tests.framed_pages import framed, framed_site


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


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_the_oracle(seed):
    """Types of a few small boxes, so that some merge and some do not."""
    rng = random.Random(seed)
    kinds = rng.choices(("story", "listing", "login"), (5, 3, 1), k=rng.randint(3, 22))
    pages = [framed(kind, rng, size=seed % 3) for kind in kinds]
    assert set(pagekin.cluster(pages, measure="layout").labels) == {0}
    described = [
        dict(zip(layout_oracle.layout(page), layout_oracle.salience(page), strict=True)) for page in pages
    ]
    assert partition(pagekin.cluster(pages).labels.tolist()) == partition(types_of(described))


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
