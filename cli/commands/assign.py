"""`pagekin assign`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say
from pagekin.engine.options import READING
from pagekin.engine.output import check_output, write_chunks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("templates", metavar="DIR", help="templates from 'pagekin cluster --save DIR'")
    add_inputs(parser)
    add_output(parser)
    add_options(parser, "reading", READING)
    add_options(parser, "scoring", ("backend", "devices", "memory"))
    parser.add_argument(
        "--threshold", type=float, help="the least score to join a template (default: as saved)"
    )


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.templates.assigning import Assigner, joined

    check_output(arguments.output)
    assigner = Assigner(arguments.templates, given_options(arguments))
    tables = assigner.tables(arguments.inputs)
    # Parquet fixes a column's type at the start, and a kept field may change its type further on.
    whole = assigner.options.keep and str(arguments.output).lower().endswith(".parquet")
    write_chunks([joined(tables)] if whole else tables, arguments.output)
    counts, settings = assigner.counts, f"{assigner.options.measure} at {assigner.options.cut:g}"
    say(
        f"{counts['assigned']:,} of {counts.total():,} pages assigned ({settings}); "
        f"{counts['unassigned']:,} match no template"
        + (f"; {counts['unusable']:,} unusable" if counts["unusable"] else "")
    )
