import numpy as np
import pytest

from pagekin import UsageError
from tests.oracles import blend_matrix
from tests.templates.crawls import CRAWL, cluster, cluster_families, with_classes, write_crawl


@pytest.mark.parametrize(("measure", "weight"), [("style", 0), ("blend", 0.5)])
def test_cohesion_and_nearest_are_scores_against_representatives(tmp_path, measure, weight):
    result, sequences, sets = cluster_families(tmp_path, 2, measure=measure, threshold=0.7)
    scores, chosen = blend_matrix(sequences, sets, weight), result.representatives
    assert 4 < len(chosen) <= 9  # So the shortlist holds them all.
    for template in result.templates.itertuples():
        own = chosen[template.cluster]
        others = [row for row in np.flatnonzero(result.labels == template.cluster) if row != own]
        assert template.size == len(others) + 1
        assert template.representative == f"p{own}"
        assert template.cohesion == pytest.approx(scores[own, others].mean())
        ranked = sorted(range(len(chosen)), key=lambda other: -scores[own, chosen[other]])
        ranked = [other for other in ranked if other != template.cluster and scores[own, chosen[other]]][:3]
        assert template.nearest == ranked
        assert template.nearest_scores == pytest.approx(scores[own, chosen[ranked]], abs=1e-6)


def test_the_example_products():
    products = cluster(CRAWL).templates.iloc[0]
    assert products.hosts == ["shop.example"]
    assert (products.url_patterns, products.url_pattern_pages) == (["/product/{n}/{slug}"], [26])
    assert products.classes == ["product", "gallery", "hero", "thumb", "buy-box"]
    assert "del" in products.tags
    assert "a" not in products.tags


def test_a_trait_is_usual_here_and_unusual_elsewhere_whatever_the_sizes(tmp_path):
    large = [with_classes("all", "site", "large", *["rare"] * (row < 9)) for row in range(20)]
    small = [with_classes("all", "site", "small", *["most"] * (row < 2)) for row in range(3)]
    pages = large + small + [with_classes("all", name) for name in "xxyy"]
    templates = cluster(write_crawl(tmp_path / "c.jsonl", pages), measure="style", threshold=0.7).templates
    assert templates.classes.tolist() == [["clarge", "csite"], ["csmall", "cmost", "csite"], ["cx"], ["cy"]]
    assert templates.tags.tolist() == [[]] * 4


def test_the_same_template_in_another_group_is_nearest(tmp_path):
    pages = [{"html": "<p>", "url": f"https://{host}.example/"} for host in "aaabb"]
    templates = cluster(write_crawl(tmp_path / "c.jsonl", pages), group_by="host").templates
    assert templates.group.tolist() == ["a.example", "b.example"]
    assert templates.nearest.tolist() == [[1], [0]]
    assert templates.nearest_scores.tolist() == [[1], [1]]


def test_without_the_features_that_describe(tmp_path):
    assert cluster(CRAWL, describe=False).templates.classes.tolist() == [[]] * 7
    with pytest.raises(UsageError, match="describe=True"):
        cluster(CRAWL, describe=False, measure="blend").report(tmp_path / "report.html")
