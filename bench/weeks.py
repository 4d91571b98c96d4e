"""`update` on real pages: each site is cut into two weeks, and the second is altered one type at a time."""

import random
import re
import shutil
from collections import Counter, defaultdict

from lxml import etree

import pagekin
from bench.harness import DATA, read_pages

CLASSES = re.compile(r"""(\sclass=)(?:"([^"]*)"|'([^']*)'|([^\s>"']+))""")
LEAST_PAGES = 5  # Of a type, in each week.


def classes_in(page):
    tree = etree.fromstring(page["html"].encode(), etree.HTMLParser(huge_tree=True))
    return {name for classes in tree.xpath("//@class") for name in classes.split()}


def renamed(page, rename):
    def attribute(found):
        return f'{found[1]}"{" ".join(map(rename, (found[2] or found[3] or found[4] or "").split()))}"'

    return page | {"html": CLASSES.sub(attribute, page["html"])}


def two_weeks(pages, seed):
    by_label = defaultdict(list)
    for page in pages:
        by_label[page["label"]].append(page)
    for each in by_label.values():
        random.Random(seed).shuffle(each)
    return ([page for each in by_label.values() for page in each[week::2]] for week in (0, 1))


def sites_of(name, with_urls=True):
    sites = defaultdict(list)
    for page in read_pages(DATA / f"{name}.jsonl.zst"):
        sites[page["site"]].append(page if with_urls else page | {"url": None})
    return sites


def changes_of(folder, pages):
    result = pagekin.update(folder, pages, dry_run=True, backend="cpu")
    return result.columns()["cluster"], {row.cluster: row for row in result.rows}


def saved(pages, folder):
    shutil.rmtree(folder, ignore_errors=True)
    result = pagekin.cluster(pages, backend="cpu")
    result.save(folder)
    return result.labels


def trials(pages, folder, seed):
    """Yields what was tried, on which type, and whether `update` said what it should."""
    old, new = two_weeks(pages, seed)
    labels = saved(old, folder / "all")
    assigned, rows = changes_of(folder / "all", new)
    for row in rows.values():
        if max(row.pages, row.pages_before) >= LEAST_PAGES:
            yield "unchanged: same", row, row.change == "same"
        else:
            yield "unchanged, under 5 pages: same or gone", row, row.change in ("same", "gone")
    for row in changes_of(folder / "all", old)[1].values():
        yield "the same crawl again: same", row, row.change == "same"

    held = {page["id"]: classes_in(page) for page in pages}
    for label, count in Counter(page["label"] for page in new).items():
        template = Counter(
            c for c, page in zip(labels, old, strict=True) if page["label"] == label
        ).most_common(1)[0][0]
        inside = Counter(page["label"] for c, page in zip(labels, old, strict=True) if c == template)
        if template < 0 or min(count, inside[label]) < LEAST_PAGES or inside[label] < 0.9 * inside.total():
            continue  # The clustering has no template for this type alone.
        is_type = [page["label"] == label for page in new]

        def outcome(crawl, where=folder / "all", is_type=is_type):
            clusters, rows = changes_of(where, crawl)
            return rows.get(Counter(clusters[is_type].tolist()).most_common(1)[0][0]), rows

        def altered(rename, label=label):
            return [renamed(page, rename) if page["label"] == label else page for page in new]

        if rest := [page for page in new if page["label"] != label]:
            strays = sum(c == template and not own for c, own in zip(assigned, is_type, strict=True))
            row = changes_of(folder / "all", rest)[1][template]
            yield "a type dropped: gone", (label, row), row.change == "gone" and not strays
            saved([page for page in old if page["label"] != label], folder / "fewer")
            row, _ = outcome(new, folder / "fewer")
            yield "a type held back: new", (label, row), bool(row) and row.change == "new"
            if row and row.change == "new":
                yield "a type held back: no previous", (label, row), row.previous is None

        frame = set.intersection(*held.values())
        usual = set.intersection(*(held[page["id"]] for page in pages if page["label"] == label))
        plain = sorted(name for name in usual - frame or usual if re.fullmatch(r"(?!css-)[a-z_-]+", name))
        for name in random.Random(seed).sample(plain, min(2, len(plain))):
            row, _ = outcome(altered(lambda each, name=name: f"my{each}" if each == name else each))
            found = (
                bool(row) and (row.cluster, row.change) == (template, "changed") and f".{name}" in row.lost
            )
            yield "a class renamed: changed", (label, name, row), found
        for what, spared in (("a type redesigned", set()), ("a type redesigned inside its frame", frame)):
            if len(usual - spared) > 5:
                row, _ = outcome(altered(lambda each, spared=spared: each if each in spared else f"my{each}"))
                yield f"{what}: reported", (label, row), bool(row) and row.change != "same"
                yield f"{what}: new", (label, row), bool(row) and row.change == "new"
                if row and row.change == "new" and new[0]["url"]:
                    yield f"{what}: previous", (label, row, template), row.previous == template


def weeks(report, folder, quick):
    for name, with_urls in (("page-types", True), ("page-types", False), ("blogs", True), ("forums", True)):
        outcomes = defaultdict(list)
        for pages in list(sites_of(name, with_urls).values())[: 3 if quick else None]:
            for what, _, is_right in trials(pages, folder, 0):
                outcomes[what].append(is_right)
        for what, right in outcomes.items():
            where = name + ", with no URLs" * (not with_urls)
            report.figure(f"update on {where}, {what}", 100 * sum(right) / len(right), "%", trials=len(right))
