"""`pagekin update`."""

import argparse
from typing import TYPE_CHECKING

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.files.cells import printable
from pagekin.engine.settings.options import READING
from pagekin.engine.settings.tally import counted

if TYPE_CHECKING:
    from pagekin.engine.api.update import Update

CHANGE_FOUND = 3  # The exit status under --fail-on-change.
CHANGES_SHOWN, PARTS_SHOWN = 20, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="DIR", help="templates from 'pagekin cluster --save DIR'")
    add_inputs(parser)
    add_output(parser)
    parser.add_argument("--changes", metavar="FILE", help="also write a table of how each template changed")
    parser.add_argument("--report", metavar="FILE", help="also write a report, as one offline .html file")
    parser.add_argument("--dry-run", action="store_true", help="leave the saved templates as they are")
    parser.add_argument(
        "--fail-on-change",
        action="store_true",
        help=f"exit with status {CHANGE_FOUND} if a template is new, changed or newly gone, or a rule broke",
    )
    least = "the fewest pages that can form a new template (default: as saved)"
    add_options(parser, "clustering", ("min_samples", "backend", "devices", "memory"), min_samples=least)
    add_options(parser, "reading", READING)


def run(arguments: argparse.Namespace) -> int:
    from pagekin.engine.api.update import updating
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_table

    check_output(arguments.output)
    check_output(arguments.changes)
    if arguments.report:
        from pagekin.engine.report.page import check_report

        check_report(arguments.report)
    with updating(arguments.saved, arguments.inputs, arguments.dry_run, given_options(arguments)) as result:
        if arguments.changes:
            write_table(result.change_columns(), arguments.changes)
        if arguments.report:
            result.report(arguments.report, replace=arguments.replace)
        write_table(result.columns(), arguments.output)
    _summarise(result)
    for rule in result.broken_rules:
        say(
            f"The rule for {printable(rule.field)} in template {rule.cluster} has stopped matching: "
            f"it fits {rule.matched} of {counted(rule.tried, 'page')} tried"
        )
    broken, mending = (
        {rule.field for rule in result.broken_rules},
        "pagekin extract INPUT --with DIR --save DIR",
    )
    if "text" in broken:
        say(f"To mend main text, run '{mending} --kind text'")
    if broken - {"text"}:
        say(f"To mend a field, run '{mending} --replace' with --examples, --fields auto or --type, as before")
    if broken:
        say("To drop a rule, delete it from DIR/extractors.json")
    if arguments.dry_run:
        say("Nothing was saved (--dry-run)")
    return CHANGE_FOUND if arguments.fail_on_change and result.changed else 0


def _summarise(result: "Update") -> None:
    assigned, pages = sum(row.pages for row in result.rows), len(result.columns()["id"])
    counts = ", ".join(f"{count:,} {change}" for change, count in result.counts.items())
    say(f"{assigned:,} of {counted(pages, 'page')} assigned. Templates: {counts}")
    news = sorted(
        (row for row in result.rows if row.is_news), key=lambda row: -max(row.pages, row.pages_before)
    )
    if news:
        say()
        header = "cluster", "name", "change", "previous", "before", "now", "representative", "lost", "gained"
        shown = (
            (*row[:6], row.representative_url or row.representative, _some(row.lost), _some(row.gained))
            for row in news[:CHANGES_SHOWN]
        )
        show_table(header, shown)
        if len(news) > CHANGES_SHOWN:
            say(f"... and {len(news) - CHANGES_SHOWN:,} more; --changes FILE lists all")
        say()


def _some(parts: list[str]) -> str:
    return ", ".join(parts[:PARTS_SHOWN]) + f" and {len(parts) - PARTS_SHOWN} more" * (
        len(parts) > PARTS_SHOWN
    )
