"""`pagekin hubs detect`, `train` and `evaluate`"""

import argparse
import sys
from typing import Any

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.parser import add_actions
from pagekin.cli.terminal import say, show_table
from pagekin.engine.files.output import check_output
from pagekin.engine.files.tables import write_table
from pagekin.engine.hubs.settings import DETECTING, LEARNING, THRESHOLD
from pagekin.engine.settings.tally import counted

_JOBS = {
    "detect": "say whether each page is a hub, content or other",
    "train": "train a model on labelled pages",
    "evaluate": "score a model on labelled pages, or cross-validate with whole sites held out",
}
_SITE = "the field that names a page's site (default: the URL's host)"
_OWN = ("model", "seeds", "seeds_per_host", "folds", "by", "label_file", "label_field", "hub_label", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    detect, train, evaluate = add_actions(parser, _JOBS).values()
    add_output(detect)
    detect.add_argument(
        "--seeds",
        metavar="FILE",
        help="write the hubs' URLs, one a line, best first; - for stdout. The table then needs -o",
    )
    detect.add_argument(
        "--seeds-per-host", type=int, metavar="N", help="the most seeds of one host (default: all)"
    )
    train.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the model file, such as hubs.npz"
    )
    evaluate.add_argument("-o", "--output", metavar="FILE", help="also write the scores as a table")
    evaluate.add_argument("--folds", type=int, metavar="K", help="train K models, each without some sites")
    evaluate.add_argument(
        "--by", metavar="FIELD", help="score each value of this field apart, such as 'file'"
    )
    for action in (detect, evaluate):
        action.add_argument("--model", help="a file from 'hubs train' (default: the built-in model)")
        action.add_argument(
            "--threshold", type=float, metavar="T", help=f"the least score of a hub (default: {THRESHOLD})"
        )
    for action in (train, evaluate):
        _add_labels(action)
    for action in (detect, train, evaluate):
        add_inputs(action)
        names = DETECTING if action is detect else LEARNING
        add_options(action, "reading", names, group_by=_SITE)


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N", help="seeds training and the folds (default: 0)")
    add = parser.add_argument_group("labels").add_argument
    add("--label-field", metavar="FIELD", help="the field or column that holds the label (default: kind)")
    add("--label-file", metavar="FILE", help="take labels from this table of ids or URLs, not from the pages")
    add(
        "--hub-label",
        action="append",
        metavar="LABEL",
        help="a label that means a hub, all others being content; may be repeated",
    )


def run(arguments: argparse.Namespace) -> None:
    from pagekin import hubs

    output = arguments.output
    keywords = {name: value for name, value in vars(arguments).items() if name in _OWN and value is not None}
    keywords |= given_options(arguments)
    if arguments.action == "train":
        model = hubs.train(arguments.inputs, output=output, replace=arguments.replace, **keywords)
        say("Trained on {pages:,} pages of {sites:,} sites, with {hubs:,} hubs".format(**model.trained_on))
        return
    check_output(output)
    if arguments.action == "evaluate":
        _report_scores(hubs.evaluate(arguments.inputs, **keywords), output)
        return
    table = hubs.detect(arguments.inputs, replace=arguments.replace, **keywords)
    if output is not None or arguments.seeds is None:
        write_table(table, output)
    kinds = table["kind"]
    say(f"{counted((kinds == 'hub').sum(), 'hub')} among {counted(kinds.count(), 'page')}")
    if others := (kinds == "other").sum():
        say(f"{others:,} other: logins, carts, forms, errors and shells")


def _report_scores(table: Any, output: str | None) -> None:
    if output is not None:
        write_table(table, output)
    if output == "-":
        return
    show_table(list(table), table.astype(object).to_numpy().tolist(), sys.stdout)
    if "part" in table and table["macro_f1"].count():
        scored = table.dropna(subset="macro_f1")
        say(f"Mean macro-F1 of the {scored['part'].nunique():,} parts with both kinds", sys.stdout)
        show_table(
            ("method", "macro_f1"),
            scored.groupby("method", sort=False)["macro_f1"].mean().items(),
            sys.stdout,
        )
