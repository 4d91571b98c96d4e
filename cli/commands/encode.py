"""`pagekin encode`."""

import argparse

from pagekin.cli.arguments import add_inputs, add_options, given_options, words
from pagekin.cli.terminal import say
from pagekin.engine.settings.options import READING, format_size
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "--replace", action="store_true", help="drop the pages, features and fields that are not named again"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", required=True, help="a new folder, or a stored corpus to update"
    )
    parser.add_argument(
        "--features",
        type=words,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="also store vectors, trees, html or text (always stored: tags, classes, layout)",
    )
    add_options(parser, "encoding", ("boilerplate", "scheduler"))
    add_options(parser, "reading", READING, keep="store this field too; may be repeated")


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.encode import encode

    options = given_options(arguments)
    stored = encode(
        arguments.inputs, arguments.output, features=arguments.features, replace=arguments.replace, **options
    )
    work = f"{stored.pages - stored.reused:,} encoded, {stored.reused:,} unchanged"
    if stored.replaced:
        work += f"; {stored.replaced:,} replaced, as their files had changed"
    say(f"{counted(stored.pages, 'page')} in {stored.path} ({format_size(stored.size)}): {work}")
    say(f"Features: {', '.join(stored.features)}")
    say(f"Fields: {', '.join(('id', 'url', *stored.fields))}")
