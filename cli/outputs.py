"""What every command that writes gets: `--replace`, and its outputs checked before it runs."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

# Any other option whose value is shown as FILE, DIR or MODEL is an output.
READ = ("inputs", "query", "sites", "model", "label_file", "target", "unlike", "examples", "with", "saved")
_PATHS = ("FILE", "DIR", "MODEL")
_EXTENDING = ("fetch",)  # Commands that add to the pages in `-o`, and so check that file themselves.


def add_replace(parser: argparse.ArgumentParser) -> None:
    """Call it once the command has all its own arguments. It also notes which of them are outputs."""
    actions = parser._actions  # argparse has no public list of them.
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                add_replace(inner)
    written = [
        action.dest
        for action in actions
        if action.option_strings and action.metavar in _PATHS and action.dest not in READ
    ]
    if written:
        parser.set_defaults(written=written)
        if all(action.dest != "replace" for action in actions):
            parser.add_argument(
                "--replace", action="store_true", help="let an output replace an input, or a file of pages"
            )


@contextmanager
def guarded(arguments: argparse.Namespace) -> Iterator[None]:
    from pagekin.engine.files.output import earlier_results
    from pagekin.engine.guard.outputs import check_apart, guard_output, replaces_file
    from pagekin.engine.guard.results import is_result

    given = vars(arguments)
    outputs = {name: given[name] for name in given.pop("written", ()) if given[name]}
    prints_table = not outputs.keys() & {"output", "seeds"}
    check_apart([*outputs.values(), *["-"] * prints_table])
    if arguments.command in _EXTENDING:
        del outputs["output"]
    existing = list(filter(replaces_file, outputs.values()))
    for path in existing:
        guard_output(path, *map(given.get, READ), replace=arguments.replace)
    results = [path for path in existing if os.access(path, os.R_OK) and is_result(path)]
    with earlier_results(results):
        yield
