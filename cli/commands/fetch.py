"""`pagekin fetch`"""

import argparse

from pagekin.cli.terminal import say
from pagekin.engine.fetch.limits import PAGES_FOR_VARIETY, Limits
from pagekin.engine.settings.tally import counted

_SETTINGS = (
    "pages",
    "per_template",
    "url_field",
    "delay",
    "timeout",
    "site_timeout",
    "max_page_size",
    "parallel",
    "user_agent",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sites",
        nargs="+",
        metavar="SITE",
        help="an address, a sitemap, or a text, CSV or Excel list; - for stdin",
    )
    add("--replace", action="store_true", help="overwrite the output, instead of adding to it")
    add("-o", "--output", required=True, metavar="FILE", help=".warc or .warc.gz; an earlier one is added to")
    add(
        "--pages",
        type=int,
        metavar="N",
        help=f"the most pages of a site (default: {Limits.pages}; {PAGES_FOR_VARIETY} with --per-template)",
    )
    add(
        "--per-template",
        type=int,
        metavar="N",
        help="look for N pages of each page type, using the site's sitemaps (default: breadth first)",
    )
    add("--url-field", metavar="FIELD", help="the list's column of addresses (default: found by name)")
    add(
        "--table", metavar="FILE", help="where to write each site's outcome (default: CSV on standard output)"
    )

    add = parser.add_argument_group("politeness and limits").add_argument
    for flag, meaning in {
        "--delay": f"the least pause between requests to a host (default: {Limits.delay:g})",
        "--timeout": f"the longest that one request may take in all (default: {Limits.timeout:g})",
        "--site-timeout": "the longest that one site may take (default: no limit)",
    }.items():
        add(flag, type=float, metavar="SECONDS", help=meaning)
    add("--max-page-size", metavar="SIZE", help="a larger page is not saved (default: 64M)")
    add("--parallel", type=int, metavar="N", help=f"hosts to crawl at once (default: {Limits.parallel})")
    add("--user-agent", metavar="TEXT", help=f"the name that sites see (default: {Limits.user_agent})")


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.fetch import fetch
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_table

    check_output(arguments.table)
    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    table = fetch(arguments.sites, arguments.output, replace=arguments.replace, **given)
    write_table(table, arguments.table)
    pages, answered = counted(table["pages"].sum(), "page"), (table["pages"] > 0).sum()
    say(f"Saved {pages} from {answered:,} of {counted(len(table), 'site')} in {arguments.output}")
