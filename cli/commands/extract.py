"""`pagekin extract`."""

import argparse
from typing import TYPE_CHECKING

from pagekin.cli.arguments import BY_MEASURE_ALONE, add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING
from pagekin.engine.settings.tally import counted

if TYPE_CHECKING:
    from pagekin.engine.api.extract import Extraction

RULES_SHOWN = 20
NOTES = ("error", "redirect", "challenge", "shell", "login", "cart")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser)
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "html"),
        default="text",
        help="of the main text (default: text)",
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
    add_options(parser, "scoring", SCORING, measure=BY_MEASURE_ALONE)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.extract import Extraction
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_chunks

    check_output(arguments.output)
    own = {
        name: getattr(arguments, name)
        for name in (
            "format",
            "links",
            "images",
            "examples",
            "fields",
            "type",
            "kind",
            "wide",
            "unique",
            "save",
            "report",
            "replace",
        )
    }
    with Extraction(
        arguments.inputs, templates=getattr(arguments, "with"), **own, **given_options(arguments)
    ) as result:
        write_chunks(result.chunks(), arguments.output)
        _summarise(result, arguments.wide)


def _summarise(result: "Extraction", is_wide: bool) -> None:
    counts, kept = result.counts, len(result.labels)
    if result.is_copy is not None:
        say(f"Left out {counted(int(result.is_copy.sum()), 'duplicate')} of {counted(kept, 'page')}")
        kept -= int(result.is_copy.sum())
    pages = counted(kept, "page")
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
        say()
        rows = [(each.cluster, each.field, f"{each.found:.0%}", each.selectors[0]) for each in result.rules]
        show_table(("cluster", "field", "filled", "selector"), rows[:RULES_SHOWN])
