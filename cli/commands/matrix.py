"""`pagekin matrix`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say
from pagekin.engine.settings.options import READING, SCORING, Options
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, ".npy, with rows in input order, or .csv or .tsv, with ids")
    add_options(parser, "scoring", SCORING)
    add_options(parser, "reading", (name for name in READING if name != "keep"))


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.matrix import OPTIONS, SUFFIXES, Matrix
    from pagekin.engine.files.output import check_output

    check_output(arguments.output, SUFFIXES)
    options = Options.of(given_options(arguments), OPTIONS)
    scores = Matrix(arguments.inputs, options)
    scores.write(arguments.output)
    say(f"Scored every pair of {counted(len(scores.corpus.usable), 'page')} by {options.measure}")
    say(f"Back end: {scores.backend.description}")
