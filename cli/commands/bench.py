"""`pagekin bench`."""

import argparse
import json
import sys

from pagekin.cli.arguments import add_options, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import READING, Options, format_size
from pagekin.engine.settings.tally import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="pages or crawl files (default: generated pages)"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="also write the figures and the hardware, as .json"
    )
    parser.add_argument(
        "--pages", type=int, default=10_000, metavar="N", help="use about the first N pages (default: 10000)"
    )
    parser.add_argument(
        "--seconds", type=float, default=40, metavar="S", help="the time to spend measuring (default: 40)"
    )
    add_options(parser, "scoring", ("devices", "memory"))
    add_options(
        parser,
        "reading",
        (name for name in READING if name != "keep"),
        jobs="the most threads (default: all)",
    )


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.bench import OPTIONS, Bench
    from pagekin.engine.files.output import check_output, write_text

    check_output(arguments.output, (".json",))
    options = Options.of(given_options(arguments), OPTIONS)
    record = Bench(arguments.inputs, options, arguments.pages, arguments.seconds).run()
    if arguments.output:
        write_text(json.dumps(record, indent=1) + "\n", arguments.output)
    hardware, pages, figures = record["hardware"], record["input"], record["figures"]
    noun = "generated page" if pages["generated"] else "page"
    for line in (
        record["versions"],
        f"CPU: {hardware['cpu']}, {format_size(hardware['memory_bytes'])}",
        f"GPU: {hardware['gpu']}",
        f"Input: {counted(pages['pages'], noun)}, {format_size(pages['bytes'])}",
        "",
    ):
        say(line, sys.stdout)
    rows = [
        (
            *(each[name] for name in ("task", "backend", "threads")),
            _rate(each["rate"], each["unit"]),
            f"{each['speedup']:.1f}x",
            "yes" if each["equal"] else "NO",
        )
        for each in figures
    ]
    show_table(("task", "back end", "threads", "rate", "speedup", "equal"), rows, sys.stdout)
    if not all(each["equal"] for each in figures):
        raise PagekinError("some results differ from those of one thread of the CPU; run pagekin doctor")


def _rate(rate: float, unit: str) -> str:
    power = max(power for power in range(5) if rate >= 1000**power or not power)
    return f"{rate / 1000**power:5.1f} {' kMGT'[power]} {unit}/s"
