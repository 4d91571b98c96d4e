"""`pagekin neighbors`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say
from pagekin.engine.settings.options import READING, SCORING, Options
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser)
    parser.add_argument(
        "--query",
        metavar="INPUT",
        action="append",
        help="find these pages' neighbours (10 each, unless --top or --threshold says); may be repeated",
    )
    parser.add_argument(
        "--top", type=int, metavar="K", help="each page's K nearest (default: every pair at the threshold)"
    )
    add_options(parser, "scoring", ("threshold", *SCORING))
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.neighbors import OPTIONS, Neighbors
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_chunks

    check_output(arguments.output)
    options = Options.of(given_options(arguments), OPTIONS)
    found = Neighbors(arguments.inputs, arguments.query, arguments.top, options)
    write_chunks(found.chunks(), arguments.output)
    say(f"{counted(found.pairs, 'pair')} among {counted(found.searched, 'page')}, by {options.measure}")
    say(f"Back end: {found.backend.description}")
