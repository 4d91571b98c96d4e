"""Hub detection: macro-F1 on sites that training never saw, and what the network adds to encoding's time."""

import re

import numpy as np

import pagekin
from bench.harness import DATA, Report, best_seconds, parser, read_pages
from pagekin.engine.hubs import evaluation
from pagekin.engine.hubs.examples import FEATURES, Examples, read_examples
from pagekin.engine.hubs.model import SHIPPED, load_model, score_pages
from pagekin.engine.hubs.training import fit
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus

SCORED_SETS = ("wcxb", "news", "blogs", "forums")
OTHER_SETS = ("stackoverflow", "zh-list-detail", "recipes")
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


def labelled_pages(names: tuple[str, ...]) -> Examples:
    records = (
        {**record, "set": name, "site": SAME_PUBLISHER.get(record["site"], record["site"])}
        for name in names
        for record in read_pages(DATA / f"{name}.jsonl.zst")
    )
    return read_examples(records, Options(group_by="site"), by="set")


def cross_validation(report: Report, examples: Examples, seeds: range) -> None:
    scores: dict[str, dict[str, list[float]]] = {}
    for seed in seeds:
        predicted = evaluation.cross_validate(examples, 5, seed, 0.5, 1)
        if seed == 0:
            wcxb_page_types(report, examples, predicted[evaluation.NETWORK])
        for name, method, _, _, macro_f1, *_ in evaluation.score_rows(examples, predicted):
            if name in SCORED_SETS:
                scores.setdefault(method, {}).setdefault(name, []).append(macro_f1)
    for method, by_set in scores.items():
        means = np.mean(list(by_set.values()), axis=0)
        report.figure(
            f"mean macro-F1 on held-out sites, {method}",
            means.mean(),
            at_least=0.87 if method == evaluation.NETWORK else None,
            **{name: np.mean(values) for name, values in by_set.items()},
            worst_seed=means.min(),
        )


def wcxb_page_types(report: Report, examples: Examples, verdicts: np.ndarray) -> None:
    records = read_pages(DATA / "wcxb.jsonl.zst")
    types = np.array([record["label"] for record in records if record["kind"]])
    right = (verdicts == examples.is_hub)[examples.parts == "wcxb"]
    report.figure(
        "accuracy on wcxb", right.mean(), **{name: right[types == name].mean() for name in np.unique(types)}
    )


def other_sets(report: Report, examples: Examples) -> None:
    """Trains on the four sets, less any publisher that the others have too."""
    is_other = np.isin(examples.parts, OTHER_SETS)
    model = fit(examples.take(~np.isin(examples.sites, examples.sites[is_other])), 0)
    others = examples.take(is_other)
    for name, method, _, hubs, macro_f1, *_, accuracy in evaluation.score_rows(
        others, evaluation.predict(model, others, 0.5, 1)
    ):
        if method == evaluation.NETWORK:
            report.figure(
                f"{'macro-F1' if hubs else 'accuracy'} on unseen {name}", macro_f1 if hubs else accuracy
            )
    products = pagekin.hubs.detect(DATA / "swde.jsonl.zst")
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
    report.figure("built-in model", SHIPPED.stat().st_size / 1e6, " MB", at_most=1)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3, help="times to repeat the cross-validation")
    given = arguments.parse_args()
    report = Report("hubs")
    speed_and_scripts(report)
    if not given.quick:
        examples = labelled_pages(SCORED_SETS + OTHER_SETS)
        cross_validation(report, examples, range(given.seeds))
        other_sets(report, examples)


if __name__ == "__main__":
    main()
