"""`pagekin duplicates`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say
from pagekin.engine.settings.options import READING
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser)
    parser.add_argument(
        "--text-field", metavar="FIELD", help="compare the text in this field of a table, and extract nothing"
    )
    parser.add_argument("--with", metavar="DIR", help="extract the text by these saved templates")
    add_options(
        parser,
        "scoring",
        ("threshold", "backend", "devices", "memory"),
        threshold="the least Jaccard of two copies' five-word runs (default: 0.8)",
    )
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.duplicates import Duplicates
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_table

    check_output(arguments.output)
    options = given_options(arguments)
    threshold, templates = options.pop("threshold", None), getattr(arguments, "with")
    found = Duplicates(arguments.inputs, threshold, arguments.text_field, templates, options)
    write_table(found.columns, arguments.output)
    copies, empty = found.copies, found.columns["status"].count("no_text")
    say(
        f"{counted(len(copies.groups), 'page')}: {counted(int(copies.is_copy.sum()), 'duplicate')} "
        f"in {counted(int(copies.groups.max()) + 1, 'group')}" + f"; {empty:,} had no text" * bool(empty)
    )
    say(f"Back end: {found.backend.description}")
