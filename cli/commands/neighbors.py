"""`pagekin neighbors`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.summary import counted, say_unused
from pagekin.cli.terminal import say
from pagekin.engine.options import READING, SCORING, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser)
    parser.add_argument(
        "--query",
        metavar="PAGE",
        action="append",
        help="find the neighbours of this page, or of each in this input (default: its 10 nearest)",
    )
    parser.add_argument(
        "--top", type=int, metavar="K", help="each page's K nearest (default: every pair at the threshold)"
    )
    add_options(parser, "scoring", ("threshold", *SCORING))
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.neighbors import Neighbors
    from pagekin.engine.output import check_output, write_chunks

    check_output(arguments.output)
    options = Options(**given_options(arguments))
    found = Neighbors(arguments.inputs, arguments.query, arguments.top, options)
    write_chunks(found.chunks(), arguments.output)
    say(
        f"{counted(found.pairs, 'pair')} among {counted(len(found.corpus.usable), 'page')}, by {options.measure}"
    )
    say_unused(found.corpus.rows.statuses, found.corpus.rows.skipped)
    say(f"Back end: {found.backend.description}")
