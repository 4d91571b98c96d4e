"""`pagekin sites matrix`, `cluster`, `clones`, `screen` and `depth`"""

import argparse
from typing import Any

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.parser import add_actions
from pagekin.cli.terminal import say, show_table
from pagekin.engine.files.output import check_output
from pagekin.engine.files.tables import write_table
from pagekin.engine.settings.tally import counted
from pagekin.engine.sites.settings import COMPARING, DEPTH_PAGES, PAGES

_JOBS = {
    "matrix": "write the distance between every two sites",
    "cluster": "cluster sites hierarchically, from their pages or a saved matrix",
    "clones": "find pairs of sites that are copies, or that share a theme",
    "screen": "judge each site similar or dissimilar to some targets, from pages or a saved matrix",
    "depth": "show how many pages are enough, flag foreign pages, and check the compressor",
}
_SITE = "the field that names a page's site (default: the URL's host)"
_PICTURE = ".png, .svg or .pdf"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, action in add_actions(parser, _JOBS).items():
        add_inputs(action)
        add_output(action)
        add = action.add_argument
        pages = DEPTH_PAGES if name == "depth" else PAGES
        add("--pages", type=int, metavar="N", help=f"how many pages represent a site (default: {pages})")
        if name == "cluster":
            add("--plot", metavar="FILE", help=f"draw the dendrogram as {_PICTURE}")
            least = "cut the tree where 1 - distance falls below this (default: auto, the widest gap)"
            add_options(action, "the tree", ("linkage", "clusters", "threshold"), threshold=least)
        elif name == "screen":
            several: dict[str, Any] = {"nargs": "+", "action": "extend", "required": True, "metavar": "SITE"}
            add("--target", **several, help="sites of the kind sought: names, URLs or a list of them")
            add("--unlike", **several, help="sites that are clearly of another kind")
            add_options(action, "the tree", ("linkage",))
        elif name == "depth":
            add("--plot", metavar="FILE", help=f"draw the series as {_PICTURE}")
            add("--check", metavar="FILE", help="also write the compressor check as a table")
        add_options(action, "sites and their pages", COMPARING, group_by=_SITE)


def run(arguments: argparse.Namespace) -> None:
    from pagekin import sites
    from pagekin.engine.sites.saved import write_matrix

    check_output(arguments.output)
    check_output(getattr(arguments, "check", None))
    own = {
        name: value
        for name, value in vars(arguments).items()
        if name in ("pages", "plot", "target", "unlike")
    }
    if "plot" in own:
        own["replace"] = arguments.replace
    table = getattr(sites, arguments.action)(arguments.inputs, **own, **given_options(arguments))
    (write_matrix if arguments.action == "matrix" else write_table)(table, arguments.output)
    if arguments.action == "matrix":
        say(f"Compared {counted(len(table), 'site')}{_left_out(len(table.attrs['unusable']))}")
    elif arguments.action == "cluster":
        placed = table["cluster"][table["cluster"] >= 0]
        clusters = counted(placed.nunique(), "cluster")
        say(f"{counted(len(placed), 'site')} in {clusters}{_left_out(len(table) - len(placed))}")
    elif arguments.action == "clones":
        copies, among = (table["verdict"] == "copy").sum(), counted(table.attrs["sites"], "site")
        left_out = _left_out(len(table.attrs["unusable"]))
        say(f"Pairs among {among}: {copies:,} copy, {len(table) - copies:,} same_theme{left_out}")
    elif arguments.action == "screen":
        similar, judged = (table["verdict"] == "similar").sum(), table["verdict"].count()
        say(f"The targets stand apart at {table.attrs['clusters']:,} clusters")
        say(f"Similar: {similar:,} of {counted(judged, 'candidate')}{_left_out(len(table) - judged)}")
    else:
        _report_depth(table, arguments.check)


def _left_out(count: int) -> str:
    return f"; {count:,} more could not be used" if count else ""


def _report_depth(table: Any, check_path: str | None) -> None:
    check = table.attrs["check"]
    if check_path:
        write_table({name: [row[name] for row in check] for name in check[0]}, check_path)
    rows = [list((row | {"holds": "yes" if row["holds"] else "NO"}).values()) for row in check]
    show_table(list(check[0]), rows)
    say()
    steps = counted(len(table), "step")
    sites, spikes, left_out = table["site"].nunique(), table["spike"].sum(), len(table.attrs["unusable"])
    say(f"{counted(spikes, 'spike')} in {steps} of {counted(sites, 'site')}{_left_out(left_out)}")
