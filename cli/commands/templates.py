"""`pagekin templates`."""

import argparse
import sys

from pagekin.cli.arguments import add_inputs, add_options, add_output, given_options
from pagekin.cli.parser import add_actions
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.options import READING, SCORING
from pagekin.engine.settings.tally import counted

_JOBS = {
    "list": "list the templates",
    "name": "name a template",
    "merge": "make one template of several",
    "split": "split a template into the parts that differ most",
    "teach": "make or extend templates from a few labelled pages",
}
_WHICH = "a template's id or name"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser, _JOBS)
    for command in actions.values():
        command.add_argument("saved", metavar="DIR", help="the folder of saved templates")
    add_output(actions["list"])

    command = actions["name"]
    command.add_argument("template", metavar="TEMPLATE", help=_WHICH)
    command.add_argument("name", metavar="NAME", help="its new name, or '' for none")

    command = actions["merge"]
    command.add_argument("which", nargs="+", metavar="TEMPLATE", help=f"{_WHICH}; the first keeps its id")

    command = actions["split"]
    command.add_argument("template", metavar="TEMPLATE", help=_WHICH)
    command.add_argument("inputs", nargs="*", metavar="INPUT", help="a crawl (default: the saved exemplars)")
    command.add_argument(
        "--into", type=int, metavar="K", help="the number of parts (default: undo a merge, or else 2)"
    )
    add_options(command, "reading", [name for name in READING if name != "keep"])

    command = actions["teach"]
    add_inputs(command)
    command.add_argument(
        "--label-field", required=True, metavar="FIELD", help="the field that holds the name"
    )
    add_options(command, "for a new folder", ("group_by", "threshold", *SCORING))
    add_options(command, "reading", [name for name in READING if name != "keep"])


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api import templates

    folder, options = arguments.saved, given_options(arguments)
    if arguments.action == "list":
        _list(folder, arguments.output)
    elif arguments.action == "name":
        templates.name(folder, arguments.template, arguments.name)
        say(
            f"Template {arguments.template} "
            + (f"is now {arguments.name!r}" if arguments.name else "has no name")
        )
    elif arguments.action == "merge":
        say(f"Merged into template {templates.merge(folder, *arguments.which)}")
    elif arguments.action == "split":
        ids = templates.split(
            folder, arguments.template, arguments.inputs or None, into=arguments.into, **options
        )
        say(f"Split into templates {', '.join(map(str, ids))}")
    else:
        pages = templates.teach(folder, arguments.inputs, label_field=arguments.label_field, **options)
        named = pages.dropna(subset="name").groupby(["cluster", "name"]).size()
        say(f"{counted(int(named.sum()), 'page')} in {counted(len(named), 'named template')}")
        show_table(("cluster", "name", "pages"), ((int(a), b, int(n)) for (a, b), n in named.items()))


def _list(folder: str, output: str | None) -> None:
    from pagekin.engine.api.templates import template_columns
    from pagekin.engine.files.output import check_output
    from pagekin.engine.files.tables import write_table
    from pagekin.engine.templates.saved.folder import open_templates

    check_output(output)
    columns = template_columns(open_templates(folder))
    if output or not (sys.stdout and sys.stdout.isatty()):
        return write_table(columns, output)
    shown = {name: columns[name] for name in ("cluster", "name", "note", "size", "latest")}
    places = zip(columns["sites"], columns["url_patterns"], columns["representative"], strict=True)
    shown["pages like"] = [
        sites[0] + patterns[0] if sites and patterns else page for sites, patterns, page in places
    ]
    show_table(list(shown), zip(*shown.values(), strict=True), sys.stdout)
