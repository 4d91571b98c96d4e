"""A command's outputs, which are checked before it runs."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

# Any other option whose value is shown as FILE, DIR or MODEL is an output.
READ = ("inputs", "query", "sites", "model", "label_file", "target", "unlike", "examples", "with", "saved")
_PATHS = ("FILE", "DIR", "MODEL")
_EXTENDING = ("fetch",)  # Commands that add to the pages in `-o`, and so check that file themselves.


def is_output(action: argparse.Action) -> bool:
    return bool(action.option_strings) and action.metavar in _PATHS and action.dest not in READ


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
