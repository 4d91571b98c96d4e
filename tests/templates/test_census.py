import random
from collections import Counter

import pytest

import pagekin
from pagekin.engine.templates.saved.census import TEMPLATES_AT_ONCE, Census
from pagekin.engine.templates.saved.folder import open_templates


def test_each_template_counts_its_own_pages(tmp_path):
    dice, pages, classes = random.Random(0), [], []
    for site in range(2 * TEMPLATES_AT_ONCE + 3):
        word = "".join(chr(97 + int(digit)) for digit in str(site))
        for page in range(dice.randint(2, 14)):
            own = [f"{word}-{letter}" for letter in "klmnopqrst"]
            classes.append(own + [name for name in ("één", "rare") if dice.random() < 0.3])
            markup = "".join(f'<div class="{name}"></div>' for name in classes[-1])
            pages.append({"url": f"https://www.{word}.test/{page}", "html": markup})
    result = pagekin.cluster(pages, measure="layout", threshold=0.5)
    result.save(tmp_path)
    templates = open_templates(tmp_path).templates
    assert len(templates) > 2 * TEMPLATES_AT_ONCE
    for cluster, template in templates.items():
        rows = [row for row, label in enumerate(result.labels) if label == cluster]
        held = Counter(name for row in rows for name in classes[row])
        usual = {name: count for name, count in held.items() if count > len(rows) / 10}
        census = Census.unpacked(template.census)
        parts = {kind.split()[0]: each for kind, each in census.parts.items()}
        assert parts["classes"] == {f".{name}": count for name, count in usual.items()}
        assert {f"body > div.{name}": count for name, count in usual.items()}.items() <= parts[
            "layout"
        ].items()
        assert [f"https://www.{site}{path}" for site, path in census.addresses] == [
            pages[r]["url"] for r in rows
        ]


@pytest.mark.parametrize(("before", "now"), [(32, 32), (20, 20), (5, 32), (32, 5), (3, 4)])
def test_adding_the_same_urls_again_changes_none(before, now):
    old, new = (Census(n, {}, [(site, f"/{i}") for i in range(n)]) for site, n in (("a", before), ("b", now)))
    once = old.plus(new)
    assert len(set(once.addresses)) == min(32, before + now)
    assert {site for site, _ in once.addresses} == {"a", "b"}
    assert once.plus(new).addresses == once.addresses
