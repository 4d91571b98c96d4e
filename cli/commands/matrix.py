"""`pagekin matrix`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.summary import counted, say_unused
from pagekin.cli.terminal import say
from pagekin.engine.options import READING, SCORING, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, ".npy, with rows in input order, or .csv or .tsv, with ids")
    add_options(parser, "scoring", SCORING)
    add_options(parser, "reading", (name for name in READING if name != "keep"))


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.matrix import SUFFIXES, Matrix
    from pagekin.engine.output import check_output

    check_output(arguments.output, SUFFIXES)
    options = Options(**given_options(arguments))
    scores = Matrix(arguments.inputs, options)
    scores.write(arguments.output)
    say(f"Scored every pair of {counted(len(scores.corpus.usable), 'page')} by {options.measure}")
    say_unused(scores.corpus.rows.statuses, scores.corpus.rows.skipped)
    say(f"Back end: {scores.backend.description}")
