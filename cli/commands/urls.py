"""`pagekin urls`: classify pages by URL alone."""

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from pagekin.cli.arguments import add_options, add_output
from pagekin.cli.parser import add_actions
from pagekin.cli.terminal import say, show_table
from pagekin.engine.files.output import check_output
from pagekin.engine.files.tables import write_table
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.settings import (
    CRAWL_OPTIONS,
    DEFAULT_FOLDS,
    DEFAULT_METHOD,
    DEFAULT_N,
    DEFAULT_PATH_WEIGHT,
    METHODS,
)

if TYPE_CHECKING:
    from pagekin.engine.urls.evaluation import Evaluation

_JOBS = {
    "train": "fit a model to labelled URLs",
    "classify": "label each URL of a list",
    "evaluate": "score a method by cross-validation, or a given model",
    "taxonomy": "build a category table from sites' navigation pages, or from a crawl",
}
_LIST = "CSV, Excel, Parquet or JSON Lines; - for stdin"
_MODEL = "a file from 'urls train', or a category table from 'urls taxonomy'"
_WIDEST_CONFUSION = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    train, classify, evaluate, taxonomy = add_actions(parser, _JOBS).values()
    train.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    _add_training(train)

    classify.add_argument("model", metavar="MODEL", help=_MODEL)
    classify.add_argument("inputs", metavar="LIST", help=f"one URL a line, or {_LIST}")
    add_output(classify)
    add_options(classify, "reading", ("url_field", "keep", "jobs"))

    evaluate.add_argument("--model", metavar="MODEL", help=f"{_MODEL} (default: cross-validate)")
    evaluate.add_argument("-o", "--output", metavar="FILE", help="also write each class's scores as a table")
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
    folds = evaluate.add_argument_group("cross-validation")
    folds.add_argument(
        "--folds", type=int, metavar="K", help=f"the number of folds (default: {DEFAULT_FOLDS})"
    )
    folds.add_argument(
        "--group-by", metavar="FIELD", help="hold out whole groups by this field, such as 'site'"
    )
    folds.add_argument("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    _add_training(evaluate)

    taxonomy.add_argument(
        "sites",
        metavar="SITES",
        help="a table: id, name, home URL, navigation URL, selector; a category table; or the crawl",
    )
    taxonomy.add_argument(
        "crawl", metavar="INPUT", nargs="*", help="a crawl, for its breadcrumbs and lists of links"
    )
    add_options(taxonomy, "reading", CRAWL_OPTIONS)
    add_output(taxonomy)
    taxonomy.add_argument(
        "--strict", action="store_true", help="fail on the first site that gives no category"
    )


def _add_training(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", metavar="LIST", help=f"URLs and labels, as {_LIST}")
    method = parser.add_argument_group("method")
    method.add_argument("--method", choices=METHODS, help=f"the kind of model (default: {DEFAULT_METHOD})")
    method.add_argument("--n", type=int, metavar="N", help=f"ngram's gram length (default: {DEFAULT_N})")
    weight = f"for ngram, the weight of the path against the host (default: {DEFAULT_PATH_WEIGHT})"
    method.add_argument("--path-weight", type=float, metavar="WEIGHT", help=weight)
    add_options(parser, "reading", ("url_field",))
    parser.add_argument("--label-field", metavar="FIELD", help="the labels' field (default: found by name)")


def run(arguments: argparse.Namespace) -> None:
    from pagekin import urls

    given = {
        name: value for name, value in vars(arguments).items() if name not in ("command", "action", "json")
    }
    if arguments.action == "taxonomy":
        given["crawl"] = given["crawl"] or None
    if arguments.action == "evaluate":
        output = given.pop("output")
        del given["replace"]
        if output == "-" and arguments.json:
            raise UsageError("the table and the JSON cannot both go to standard output; give -o a file")
        check_output(output)
        result = urls.evaluate(**given)
        if output is not None:
            write_table(result.classes, output)
        if output != "-":
            (_print_json if arguments.json else _print_tables)(result)
    else:
        getattr(urls, arguments.action)(**{**given, "output": arguments.output or "-"})


def _totals(result: "Evaluation") -> dict[str, Any]:
    totals = {
        "macro_f1": result.macro_f1,
        "accuracy": result.accuracy,
        "parent_accuracy": result.parent_accuracy,
    }
    return {name: value for name, value in totals.items() if value is not None}


def _print_json(result: "Evaluation") -> None:
    tables = {"classes": result.classes.to_dict("records"), "confusion": result.confusion.to_dict("index")}
    print(
        json.dumps(
            {**_totals(result), "unknown": result.unknown, "left_out": result.left_out, **tables}, indent=2
        )
    )


def _print_tables(result: "Evaluation") -> None:
    show_table(("class", "precision", "recall", "F1", "URLs"), result.classes.to_numpy().tolist(), sys.stdout)
    print()
    confusion = result.confusion
    if len(confusion.columns) <= _WIDEST_CONFUSION:
        show_table(("true \\ predicted", *confusion.columns), confusion.itertuples(name=None), sys.stdout)
    else:  # A grid would not fit a terminal.
        cells = [(*pair, count) for pair, count in confusion.stack().items() if count]
        show_table(("true", "predicted", "URLs"), cells, sys.stdout)
    print()
    label = "accuracy" if result.parent_accuracy is None else "label accuracy"
    names = {"macro_f1": "macro-F1", "accuracy": label, "parent_accuracy": "parent accuracy"}
    for name, value in _totals(result).items():
        say(f"{names[name]}: {value:.3f}", sys.stdout)
    say(f"unknown: {result.unknown:,}", sys.stdout)
