"""Hub detection: macro-F1 on sites that training never saw, and what the network adds to encoding's time."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

import pagekin
from bench.harness import DATA, Report, best_in_turns, best_seconds, parser, read_pages
from pagekin.engine.hubs import evaluation
from pagekin.engine.hubs.examples import Examples, read_examples
from pagekin.engine.hubs.model import SHIPPED, load_model, score_pages
from pagekin.engine.hubs.surroundings import FEATURES
from pagekin.engine.hubs.training import fit
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus

SCORED_SETS = ("wcxb", "news", "blogs", "forums")
OTHER_SETS = ("stackoverflow", "zh-list-detail", "recipes")
CONTENT_SETS = ("harvest-forums", "magic-forums", "zyte-products")  # Every page of these is content.
EVERY_SET = (*SCORED_SETS, *OTHER_SETS, *CONTENT_SETS, "page-types")
# The kinds of the page types, model-labelled. Source listings, histories, profiles and the like are unclear.
HUB_TYPES = (
    *("list", "tag", "category", "archive", "term", "home", "section", "collection", "help-list", "query"),
    *("teasers", "search", "keyword", "features", "a-z", "board", "forum", "job-list", "blog-list", "blog"),
    *("brands", "schedule", "programme"),
)
CONTENT_TYPES = (
    *("post", "product", "article", "doc", "guide", "manual", "help", "publication", "reference", "api"),
    *("example", "class", "module", "callable", "enum", "property", "page", "text", "ticket", "wiki", "node"),
    *("document", "case-study", "print", "talk", "feature", "agency", "job", "specimen", "notebook", "part"),
    *("information", "provider", "topic", "thread"),
)
OTHER_TYPES = ("login", "cart", "edit")
THREADS = (
    *("hotchills/topic", "antemortem/thread", "carloop/topic"),
    *("android.stackexchange.com/question", "zhihu.com/question"),
)
ODD_TYPES = {
    "javable/author": "hub",
    "040code/author": "hub",
    "rom-rb/api": None,  # It holds only a frame.
    "usagov/topic": None,  # Advice and links, mixed.
}
# One publisher's pages are held out together, whichever sets they are in.
SAME_PUBLISHER = {
    "android.stackexchange.com": "stackoverflow",
    "askubuntu.com": "stackoverflow",
    "stackoverflow.com": "stackoverflow",
    "nbcnews.com": "nbc",
    "netease": "163",
    "netease_forum": "163",
    "tencent": "qq",
    "zhihu.com": "zhihu",
}
_SCRIPT_OR_STYLE = re.compile(r"<(script|style)\b.*?</\1\s*>", re.IGNORECASE | re.DOTALL)


def kind_of(name: str, record: dict[str, str]) -> str | None:
    if name in CONTENT_SETS:
        return "content"
    page_type = record["label"].rpartition("/")[2]
    if page_type in OTHER_TYPES:
        return "other"
    if name != "page-types" or record["label"] in ODD_TYPES:
        return ODD_TYPES.get(record["label"], record.get("kind"))
    return "hub" if page_type in HUB_TYPES else "content" if page_type in CONTENT_TYPES else None


def labelled_pages(names: tuple[str, ...]) -> tuple[Examples, np.ndarray]:
    """The pages, whose sites are publishers and whose parts are sets; and each one's type."""
    records = (
        {
            "html": record["html"],
            "kind": kind_of(name, record),
            "site": f"{name}/{record['site']}",
            "about": "\t".join(
                [name, SAME_PUBLISHER.get(record["site"], record["site"]), record.get("label", name)]
            ),
        }
        for name in names
        for record in read_pages(DATA / f"{name}.jsonl.zst")
    )
    examples = read_examples(records, Options(group_by="site"), by="about")
    sets, publishers, types = np.array([about.split("\t") for about in examples.parts]).T
    return replace(examples, parts=sets, sites=np.unique(publishers, return_inverse=True)[1]), types


def cross_validation(report: Report, examples: Examples, types: np.ndarray, seeds: range) -> None:
    scores: dict[str, dict[str, list[float]]] = {}
    runs = [evaluation.cross_validate(examples, 5, seed, 0.5, 1) for seed in seeds]
    for predicted in runs:
        for name, method, _, _, macro_f1, *_ in evaluation.score_rows(examples, predicted):
            if name in SCORED_SETS:
                scores.setdefault(method, {}).setdefault(name, []).append(macro_f1)
    for method, by_set in scores.items():
        means = np.mean(list(by_set.values()), axis=0)
        report.figure(
            f"mean macro-F1 on held-out sites, {method}",
            means.mean(),
            at_least=0.93 if method == evaluation.WITH_TEMPLATES else None,
            **{name: np.mean(values) for name, values in by_set.items()},
            worst_seed=means.min(),
        )
    wcxb_page_types(report, examples, types, runs[0][evaluation.WITH_TEMPLATES])

    def by_type(right: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
        return {str(name): right[..., types == name].mean() for name in np.unique(types[chosen])}

    clear = (examples.parts == "page-types") & ~examples.is_other
    is_thread = np.isin(types, THREADS)
    called = {method: np.array([run[method] for run in runs]) for method in runs[0]}
    is_right = (called[evaluation.WITH_TEMPLATES] == examples.is_hub) & ~examples.seems_other
    kinds = {"clear hubs": clear & examples.is_hub, "clear content": clear & ~examples.is_hub}
    for kind, chosen in (kinds | {"forum threads": is_thread}).items():
        shares, by_site = by_type(is_right, chosen), defaultdict(list)
        for name, share in shares.items():
            by_site[name.rpartition("/")[0]].append(share)
        alone = by_type(called[evaluation.NETWORK] == examples.is_hub, chosen)
        report.figure(
            f"{kind} on held-out sites, mean over {len(shares)} types",
            np.mean(list(shares.values())),
            at_least=0.95,
            worst_site=min(map(np.mean, by_site.values())),
            each_page_alone=np.mean(list(alone.values())),
            **{name: share for name, share in shares.items() if share < 0.9},
        )
    for name in CONTENT_SETS:
        report.figure(f"{name} called content on held-out sites", is_right[:, examples.parts == name].mean())
    others = by_type(examples.seems_other, examples.is_other)
    report.figure(
        "logins, carts and edit forms called other", np.mean(list(others.values())), at_least=0.9, **others
    )
    report.figure("hubs and content called other", examples.seems_other[~examples.is_other].mean())


def wcxb_page_types(report: Report, examples: Examples, types: np.ndarray, verdicts: np.ndarray) -> None:
    types = types[examples.parts == "wcxb"]
    right = (verdicts == examples.is_hub)[examples.parts == "wcxb"]
    report.figure(
        "accuracy on wcxb", right.mean(), **{name: right[types == name].mean() for name in np.unique(types)}
    )


def other_sets(report: Report, examples: Examples) -> None:
    """Trains on the scored sets, less any publisher that the others have too."""
    is_other = np.isin(examples.parts, OTHER_SETS)
    model = fit(examples.take(~np.isin(examples.sites, examples.sites[is_other])), 0)
    others = examples.take(is_other)
    for name, method, _, hubs, macro_f1, *_, accuracy in evaluation.score_rows(
        others, evaluation.predict(model, others, 0.5, 1)
    ):
        if method == evaluation.WITH_TEMPLATES:
            report.figure(
                f"{'macro-F1' if hubs else 'accuracy'} on unseen {name}", macro_f1 if hubs else accuracy
            )
    products = pagekin.hubs.detect(DATA / "swde.jsonl.zst", group_by="site")
    report.figure(
        "share of SWDE's product pages that the built-in model calls content",
        np.mean(products["kind"] == "content"),
    )


def speed_and_scripts(report: Report) -> None:
    pages = [record["html"] for record in read_pages(DATA / "news.jsonl.zst")]
    kinds, bare = (
        pagekin.hubs.detect(p)["kind"] for p in (pages, [_SCRIPT_OR_STYLE.sub("", page) for page in pages])
    )
    report.figure("share of verdicts unchanged by stripping scripts and styles", np.mean(kinds == bare))
    markup, options, model = [page.encode() for page in pages], Options(jobs=1), load_model(None)
    corpus = load_corpus(markup, FEATURES, options)
    encoding = best_seconds(lambda: load_corpus(markup, FEATURES, options))
    network = best_seconds(lambda: score_pages(model, *map(corpus.array, FEATURES), 1))
    report.figure(
        "network's time over encoding's, 1 core",
        network / encoding,
        "x",
        at_most=1,
        pages_s=len(pages) / network,
    )
    crawl = [{"html": r["html"].encode(), "url": r["url"]} for r in read_pages(DATA / "page-types.jsonl.zst")]
    alone, together = best_in_turns(
        [partial(pagekin.hubs.detect, crawl, jobs=1, model=m) for m in (replace(model, version=1), model)], 3
    )
    report.figure(
        "time with templates over each page alone, 1 core",
        together / alone,
        "x",
        pages_s=len(crawl) / together,
    )
    report.figure("built-in model", SHIPPED.stat().st_size / 1e6, " MB", at_most=1)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3, help="times to repeat the cross-validation")
    arguments.add_argument(
        "--train", action="store_true", help="train the built-in model again, on every set"
    )
    given = arguments.parse_args()
    if given.train:
        return fit(labelled_pages(EVERY_SET)[0], 0).save(SHIPPED)
    report = Report("hubs")
    speed_and_scripts(report)
    if not given.quick:
        examples, types = labelled_pages(EVERY_SET)
        cross_validation(report, examples, types, range(given.seeds))
        other_sets(report, examples)


if __name__ == "__main__":
    main()
