"""`pagekin assign`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say
from pagekin.engine.files.output import check_output
from pagekin.engine.files.tables import write_chunks
from pagekin.engine.settings.options import READING
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="DIR", help="templates from 'pagekin cluster --save DIR'")
    add_inputs(parser)
    add_output(parser)
    least = "the lowest score at which a page gets a template (default: as saved)"
    add_options(parser, "scoring", ("threshold", "backend", "devices", "memory"), threshold=least)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.templates.assigning import Assigner
    from pagekin.engine.templates.saved.folder import open_templates

    check_output(arguments.output)
    assigner = Assigner(open_templates(arguments.saved), given_options(arguments))
    write_chunks(assigner.tables(arguments.inputs), arguments.output)
    counts, settings = assigner.counts, f"{assigner.options.measure} at {assigner.options.cut:g}"
    say(
        f"{counts['assigned']:,} of {counted(counts.total(), 'page')} assigned ({settings}); "
        f"{counts['unassigned']:,} match no template"
    )
    say(f"Back end: {assigner.finder.backend.description}")
