"""`pagekin filter`."""

import argparse

from pagekin.cli.arguments import BY_MEASURE_ALONE, add_inputs, add_options, given_options
from pagekin.cli.terminal import say
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    formats = ".warc.gz, .warc, .parquet or .jsonl, perhaps with .gz or .zst; - for standard output"
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help=formats)
    parser.add_argument(
        "--max-per-template",
        type=int,
        metavar="N",
        help="keep N varied pages of each template, and every unclustered page",
    )
    which = "a template's id or name, a note, or unclustered; may be repeated, or joined by commas"
    parser.add_argument("--only", action="append", metavar="WHICH", help=f"keep only these pages: {which}")
    parser.add_argument(
        "--drop",
        action="append",
        metavar="WHICH",
        help="drop these pages, as for --only; or duplicates, by their main text",
    )
    parser.add_argument("--with", metavar="DIR", help="use these saved templates, and do not cluster")
    add_options(parser, "clustering", CLUSTERING)
    add_options(parser, "scoring", SCORING, measure=BY_MEASURE_ALONE)
    add_options(parser, "reading", READING, keep="also write this field, if it would not be copied")


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.filter import filter

    result = filter(
        arguments.inputs,
        arguments.output,
        max_per_template=arguments.max_per_template,
        only=arguments.only,
        drop=arguments.drop,
        templates=vars(arguments)["with"],
        replace=arguments.replace,
        **given_options(arguments),
    )
    wording = {
        "over_limit": f"past the limit of {arguments.max_per_template} per template",
        "dropped": "named by --drop",
        "not_chosen": "not named by --only",
        "duplicate": "with a copy of another's text",
        "unusable": "unusable",
    }
    reasons = ", ".join(f"{count:,} {wording[reason]}" for reason, count in result.dropped.most_common())
    dropped = result.dropped.total()
    say(
        f"Kept {result.kept:,} of {counted(result.kept + dropped, 'page')}"
        + (f"; dropped {dropped:,}: {reasons}" if dropped else "")
    )
