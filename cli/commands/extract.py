"""`pagekin extract`."""

import argparse
from typing import TYPE_CHECKING, Any

from pagekin.cli.arguments import BY_MEASURE_ALONE, add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING
from pagekin.engine.settings.tally import counted

if TYPE_CHECKING:
    from pagekin.engine.api.extract import Extraction
    from pagekin.engine.api.extract_groups import GroupExtraction

RULES_SHOWN = 20
NEEDING_ALL_PAGES = {
    "unique": "run 'pagekin duplicates --text-field text' on the output",
    "save": "save the rules of a sample on one machine, and give them as --with",
    "report": "make it from a sample, on one machine",
}
NOTES = ("error", "redirect", "challenge", "shell", "login", "cart")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, ".csv, .tsv, .jsonl or .parquet; with --scheduler, also a folder")
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "html"),
        default="text",
        help="the format of the main text (default: text)",
    )
    parser.add_argument(
        "--images", action="store_true", help="keep images and their captions, in Markdown and HTML"
    )
    parser.add_argument(
        "--no-links",
        dest="links",
        action="store_false",
        help="keep only the links' text, in Markdown and HTML",
    )
    parser.add_argument(
        "--examples", metavar="CSV", help="extract fields: a table with id or url, and a few pages' values"
    )
    parser.add_argument("--fields", metavar="auto", help="find fields with no examples; a row for each value")
    parser.add_argument(
        "--wide", action="store_true", help="automatic fields as columns; a row for each page or record"
    )
    parser.add_argument(
        "--type",
        metavar="NAME",
        help="a row for each product, post, or thing of a schema.org type, such as Recipe",
    )
    parser.add_argument(
        "--unique", action="store_true", help="leave out pages whose main text is a copy of another's"
    )
    parser.add_argument("--save", metavar="DIR", help="also save the templates and their rules")
    parser.add_argument("--report", metavar="FILE", help="also write each rule and some values, as .html")
    parser.add_argument(
        "--with", metavar="DIR", help="use these saved templates and their rules, and do not cluster"
    )
    parser.add_argument(
        "--kind",
        choices=("text", "fields", "auto"),
        help="which saved rules to use, where --with holds several kinds (default: those saved first)",
    )
    add_options(parser, "clustering", CLUSTERING)
    add_options(parser, "scoring", (*SCORING, "scheduler"), measure=BY_MEASURE_ALONE)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.extract import Extraction
    from pagekin.engine.api.extract_arguments import Request
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_chunks

    own = {name: getattr(arguments, name) for name in Request._fields if name != "templates"}
    if arguments.scheduler:
        return _run_on_workers(arguments, own)
    check_output(arguments.output)
    with Extraction(
        arguments.inputs, templates=getattr(arguments, "with"), **own, **given_options(arguments)
    ) as result:
        write_chunks(result.chunks(), arguments.output)
        pages, copies = len(result.labels), 0 if result.is_copy is None else int(result.is_copy.sum())
        if arguments.unique:
            say(f"Left out {counted(copies, 'duplicate')} of {counted(pages, 'page')}")
        _summarise(result, pages - copies, arguments.wide)
        if result.kind == "fields":
            say()
            rows = [
                (each.cluster, each.field, f"{each.found:.0%}", each.selectors[0]) for each in result.rules
            ]
            show_table(("cluster", "field", "filled", "selector"), rows[:RULES_SHOWN])


def _run_on_workers(arguments: argparse.Namespace, own: dict[str, Any]) -> None:
    from pagekin.engine.api.extract_groups import extract_groups
    from pagekin.engine.files.output import is_stream

    for name, instead in NEEDING_ALL_PAGES.items():
        if own.pop(name):
            raise UsageError(f"--{name} needs all pages in one process, unlike --scheduler; {instead}")
    if arguments.output in (None, "-") or is_stream(arguments.output):
        raise UsageError("with --scheduler, -o must name a folder or a file")
    own |= {"templates": getattr(arguments, "with"), **given_options(arguments)}
    result = extract_groups(arguments.inputs, arguments.output, **own)
    _summarise(result, result.pages, arguments.wide)


def _summarise(result: "Extraction | GroupExtraction", kept: int, is_wide: bool) -> None:
    counts, pages = result.counts, counted(kept, "page")
    if result.kind == "text":
        ways = {"template": "with their template's help", "page": "alone", "declared": "from JSON-LD"}
        found = [f"{counts[method]:,} {way}" for method, way in ways.items() if counts[method]]
        empty = [f"{counts['no_text']:,} had no text"] * bool(counts["no_text"])
        say(
            f"{pages}: "
            + "; ".join([f"text read for {', '.join(found)}"] * bool(found) + empty or ["none usable"])
        )
        if notes := [f"{counts[note]:,} {note}" for note in NOTES if counts[note]]:
            say(f"Pages with a note: {', '.join(notes)}")
    elif name := result.kind.partition(":")[2]:
        say(
            f"{counted(counts['ok'], 'row')} of the type {name} from {pages}, "
            f"of which {counts['no_match']:,} had none"
        )
    elif result.kind == "auto":
        lacking = (
            f"{counts['no_rule']:,} have no template or rule, and {counts['no_match']:,} none of its fields"
        )
        say(f"{counted(counts['ok'], 'row' if is_wide else 'value')} from {pages}, of which {lacking}")
    else:
        filled, unfit, others = (counts[status] for status in ("ok", "no_match", "no_rule"))
        what = "rows filled" if counts.total() > kept else "filled"
        say(f"{pages}: {filled:,} {what}, {unfit:,} with none of the fields, {others:,} of other templates")
