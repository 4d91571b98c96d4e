"""What `fetch --per-template` finds, and how well `url_regex` fits."""

import logging
import os
import random
import re
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import pagekin
from bench.harness import Report, parser
from bench.served_sites import TRAP, Site, restored, sites_of
from pagekin.engine.templates.url_rules.fitting import UrlRegexes
from tests.fetch.servers import Server

PAGES, PER_TEMPLATE = 60, 5
# These share their form of URL with another type of the site, such as /node/123. They are model-labelled.
SAME_PATHS = {
    *("herbarien/image", "herbarien/specimen", "herbarien/determination"),
    *("freshbao/information", "freshbao/category", "wyofile/page", "plone-com/document", "usagov/topic"),
}
PARTS = ("fetch", "regex")
Sites = dict[str, list[dict[str, Any]]]


def fetched(site: Site, **options: Any) -> tuple[list[str], str]:
    """The paths of the pages that were asked for, and the outcome's notes."""
    server = Server("127.0.0.1", site)
    try:
        with tempfile.TemporaryDirectory() as folder:
            table = pagekin.fetch(
                server.url + site.start, Path(folder, "a.warc"), pages=PAGES, delay=0, **options
            )
    finally:
        server.stop()
    return [path for path in server.paths if path in site.labels or path.startswith(TRAP)], table["notes"][0]


def fetching(report: Report, sites: Sites, verbose: bool) -> None:
    ways = {
        "with a sitemap": (True, {"per_template": PER_TEMPLATE}),
        "by links alone": (False, {"per_template": PER_TEMPLATE}),
        "with a sitemap and no limit on a template": (True, {"per_template": PAGES}),
        "breadth first": (False, {}),
    }
    rows: dict[str, list[tuple[float, float, int, int, bool]]] = {way: [] for way in ways}
    for name, pages in sites.items():
        site = Site(pages, has_sitemap=True)
        for way, (site.has_sitemap, options) in ways.items():
            paths, notes = fetched(site, **options)
            found, every = site.types_of(paths), site.types_of(site.labels)
            shares = len(found) / len(every), len(found & site.linked_types) / len(site.linked_types)
            rows[way].append(
                (*shares, sum(path.startswith(TRAP) for path in paths), len(paths), TRAP in notes)
            )
            if verbose:
                print(name, way, rows[way][-1], sorted(every - found), notes, flush=True)
    for way, each in rows.items():
        shares, of_linked, trapped, counts, named = zip(*each, strict=True)
        report.figure(
            f"types among {PAGES} pages, {way}",
            100 * fmean(shares),
            "%",
            at_least=90 if way == "with a sitemap" else None,
            of_those_that_links_reach=100 * fmean(of_linked),
            mean_pages=fmean(counts),
        )
        limit = None if way == "breadth first" else 12
        details = {"mean": fmean(trapped), "named": f"{sum(named)}/{len(named)}"}
        report.figure(f"pages that go to the trap, at most, {way}", max(trapped), at_most=limit, **details)


def regexes(report: Report, what: str, sites: Sites, most: int, target: float | None, verbose: bool) -> None:
    """Each type's expression is made from half of its URLs, or `most`, and tried on all the site's others."""
    scores, errors, empty = {}, [], set()
    for pages in sites.values():
        by_type: dict[str, list[str]] = {}
        for page in random.Random(0).sample(pages, len(pages)):
            by_type.setdefault(page["label"], []).append(restored(page["url"] or ""))
        cuts = [min(most, max(3, len(urls) // 2)) for urls in by_type.values()]
        known, unseen = (
            [(url, label) for label, urls in enumerate(by_type.values()) for url in part(urls, cuts[label])]
            for part in (lambda urls, cut: urls[:cut], lambda urls, cut: urls[cut:])
        )
        made = UrlRegexes(*zip(*known, strict=True))
        for label, name in enumerate(by_type):
            if len(by_type[name]) <= cuts[label]:
                continue
            regex, precision, recall = made.of(label)
            matched = [other for url, other in unseen if regex and re.fullmatch(regex, url)]
            scores[name] = 2 * matched.count(label) / (len(matched) + len(by_type[name]) - cuts[label])
            if regex:
                errors.append(abs(2 * precision * recall / (precision + recall) - scores[name]))
            else:
                empty.add(name)
            if verbose and scores[name] < 0.9:
                print(f"{name}: {scores[name]:.2f} {regex}")
    report.figure(
        f"F1 of url_regex on unseen URLs, {what}",
        fmean(score for name, score in scores.items() if name not in SAME_PATHS),
        at_least=target,
        types=len(scores.keys() - SAME_PATHS),
        with_same_paths_too=fmean(scores.values()),
        empty=len(empty - SAME_PATHS),
        empty_of_same_paths=f"{len(empty & SAME_PATHS)}/{len(scores.keys() & SAME_PATHS)}",
        error_of_stated_f1=fmean(errors),
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS)
    options.add_argument("--sites", nargs="+", help="only these")
    options.add_argument("--verbose", action="store_true", help="say what each site misses")
    given = options.parse_args()
    logging.getLogger("pagekin").setLevel(logging.ERROR)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    report, sites = Report("site_survey"), sites_of()
    if given.only != "regex":
        names = given.sites or list(sites)[:: 6 if given.quick else 1]
        fetching(report, {name: sites[name] for name in names}, given.verbose)
    if given.only != "fetch":
        regexes(report, "from half of each type", sites, 1000, 0.9, given.verbose)
        regexes(report, f"from {PER_TEMPLATE} pages of each type", sites, PER_TEMPLATE, None, False)
        for name in ("blogs", "forums"):
            regexes(report, f"{name}, from half of each type", sites_of(name), 1000, None, False)


if __name__ == "__main__":
    main()
