"""The entry point. Only the chosen command's module is imported, so that `--help` is quick."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from pagekin.cli.outputs import guarded
from pagekin.cli.parser import Parser, sentence
from pagekin.cli.signals import INTERRUPTED, interruptible
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.redaction import redacted
from pagekin.engine.settings.version import __version__

COMMANDS_BY_JOB = {
    "find templates, and use them": {
        "cluster": "group pages by template: find each site's page types",
        "extract": "write each page's main text or fields",
        "duplicates": "find the pages whose main text is a copy of another's",
        "filter": "write the pages that are worth keeping, as a crawl",
    },
    "follow a site from crawl to crawl": {
        "assign": "label new pages with saved templates",
        "update": "add a new crawl to saved templates, and say what changed",
        "templates": "list, name, merge, split or teach saved templates",
    },
    "score pages": {
        "compare": "score two pages by every measure, and show what differs",
        "neighbors": "list the nearest pages, or the pairs above a threshold",
        "matrix": "write the similarity of every pair",
        "sweep": "show what each threshold would give",
    },
    "other questions about a crawl": {
        "hubs": "tell hub pages from content pages",
        "urls": "classify pages by URL alone",
        "sites": "compare whole sites by compression distance",
    },
    "get and store pages": {
        "fetch": "save a few pages of each site as WARC",
        "encode": "store a corpus, to use as the input of any command",
    },
    "check this machine": {
        "doctor": "check which back ends work here",
        "bench": "measure this machine's throughput",
    },
}
COMMANDS = {name: job for commands in COMMANDS_BY_JOB.values() for name, job in commands.items()}


def _overview() -> str:
    lines = ["Find which web pages share a template."]
    for group, commands in COMMANDS_BY_JOB.items():
        lines += ["", f"{group}:", *(f"  {name:<12}{job}" for name, job in commands.items())]
    return "\n".join(lines)


def build_parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that knows every command's name, and the arguments of the `chosen` ones."""
    parser = Parser(
        prog="pagekin",
        description=_overview(),
        epilog="Start with: pagekin cluster CRAWL -o clusters.csv --report report.html",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pagekin {__version__}")
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, help="one of those above; each has its own --help"
    )
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, description=sentence(job))
        if name in chosen:
            import_module(f"pagekin.cli.commands.{name}").add_arguments(command)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    try:
        with interruptible():
            status = _run(build_parser(words[:1]).parse_args(words or ["--help"]))
        if sys.stdout is not None:
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has what it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except MemoryError:
        return _fail("out of memory; try --memory or fewer --jobs", 1)
    except (PagekinError, OSError) as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    return status


def start() -> NoReturn:
    """`main` as a whole process."""
    # Imports and rows make many objects and little garbage: collecting would take a third of a short run.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # Or NumPy's idle threads spin through the start.
    # With standard error closed, print() would put messages among the results.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main()
    gc.freeze()
    sys.exit(status)


def _run(arguments: argparse.Namespace) -> int:
    from pagekin.cli.summary import say_unused
    from pagekin.cli.terminal import reporting
    from pagekin.engine.settings.tally import tallied

    with reporting(), guarded(arguments), tallied() as tally:
        status = import_module(f"pagekin.cli.commands.{arguments.command}").run(arguments)
    say_unused(tally)
    return status or 0


def _fail(message: str, status: int) -> int:
    from pagekin.engine.files.cells import printable

    print(f"pagekin: error: {printable(redacted(message))}", file=sys.stderr)
    return status
