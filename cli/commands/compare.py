"""`pagekin compare`."""

import argparse
import sys
from typing import TYPE_CHECKING

from pagekin.cli.arguments import add_options, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import SCORING

if TYPE_CHECKING:
    from pagekin.engine.api.compare import Comparison

NAMES_SHOWN = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a page")
    parser.add_argument("b", metavar="B", help="another page")
    parser.add_argument("--json", action="store_true", help="print the scores and every part, as JSON")
    parser.add_argument(
        "--measure",
        action="append",
        choices=MEASURES,
        help="only this measure; may be repeated (default: all)",
    )
    add_options(parser, "scoring", SCORING[1:])
    add_options(parser, "reading", ("html_field", "url_field", "id_field", "max_page_size", "jobs"))


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.compare import compare

    comparison = compare(arguments.a, arguments.b, **given_options(arguments))
    if arguments.json:
        import json

        print(json.dumps(comparison.to_dict()))
    else:
        _show(comparison, arguments.a, arguments.b)


def _show(comparison: "Comparison", a: str, b: str) -> None:
    from pagekin.kernels.pages import TOLERANCE

    def line(text: str = "") -> None:
        say(text, sys.stdout)

    line(f"A: {a}")
    line(f"B: {b}")
    line()
    rows = [
        (name, score, cut, "yes" if score >= cut - TOLERANCE else "no")
        for name, score in comparison.scores.items()
        for cut in [MEASURES[name].threshold]
    ]
    show_table(("measure", "score", "threshold", "neighbours"), rows, sys.stdout)
    for name, reason in comparison.unscored.items():
        line(f"{name} has no score: {reason}")
    for title, parts in (
        ("Layout", comparison.layout),
        ("Classes", comparison.classes),
        ("Tags", comparison.tags),
    ):
        line()
        line(title)
        for side, names in zip(("shared", "only A", "only B"), parts, strict=True):
            ranked = sorted(names, key=lambda name, names=names: -names[name])  # type: ignore[misc]
            shown = [f"{name} x{names[name]}" if names[name] > 1 else name for name in ranked[:NAMES_SHOWN]]
            more = [f"and {len(ranked) - NAMES_SHOWN:,} more"] * (len(ranked) > NAMES_SHOWN)
            line(f"  {side} {sum(names.values()):>6,}  {', '.join(shown + more)}".rstrip())
    if comparison.vectors is not None:
        from pagekin.engine.encoding.pagetovec.strip import LEGEND, strip

        line()
        line(f"PageToVec ({LEGEND})")
        for side, vector in zip("AB", comparison.vectors, strict=True):
            line(f"  {side} {strip(vector)}")
