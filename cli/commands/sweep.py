"""`pagekin sweep`."""

import argparse
import sys

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.files.output import check_output
from pagekin.engine.files.tables import write_table
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING


def numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser)
    parser.add_argument(
        "--thresholds",
        type=numbers,
        metavar="T,...",
        help="the thresholds to try (default: steps of 0.05 around the measure's own)",
    )
    parser.add_argument(
        "--label-field", "--labels", metavar="FIELD", help="score each threshold against this field's labels"
    )
    add_options(parser, "clustering", (name for name in CLUSTERING if name not in ("threshold", "clusters")))
    add_options(parser, "scoring", SCORING)
    add_options(parser, "reading", (name for name in READING if name != "keep"))


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.sweep import sweep

    check_output(arguments.output)
    options = given_options(arguments)
    table = sweep(
        arguments.inputs, thresholds=arguments.thresholds, label_field=arguments.label_field, **options
    )
    if arguments.output is None and sys.stdout.isatty():
        marked = table.assign(suggested=["<--" if chosen else "" for chosen in table.suggested])
        show_table(list(marked), marked.to_dict("split")["data"], sys.stdout)
    else:
        write_table(table, arguments.output)
    hint = "" if arguments.thresholds else " (cluster --threshold auto takes it)"
    say(f"Suggested threshold: {table.threshold[table.suggested].item():g}{hint}")
    if arguments.label_field:
        best = table.sort_values(["ari", "suggested"], ascending=False, kind="stable").iloc[0]
        say(f"Best against the labels: {best.threshold:g}, with an adjusted Rand index of {best.ari:.3f}")
