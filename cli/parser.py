"""The parser of every command: its errors say what to do, and it knows which options are outputs."""

import argparse
import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from pagekin.cli.outputs import is_output
from pagekin.engine.settings.errors import UsageError

_FLAG_IN_HELP = re.compile(r"^  (?:-\w.*?, )?(--[\w-]+)", re.MULTILINE)


class _Help(argparse.HelpFormatter):
    """Its usage names only what is required. With every option, that alone would fill the first screen."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=26)

    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], groups: Any, prefix: str | None = None
    ) -> None:
        actions, groups = list(actions), [group for group in groups if group.required]
        chosen = [action for group in groups for action in group._group_actions]
        shown = [each for each in actions if each.required or not each.option_strings or each in chosen]
        if any(each not in shown and each.dest != "help" for each in actions):
            shown.append(argparse.Action([], "options", nargs="?"))
        super().add_usage(usage, shown, groups, prefix)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds an option.
        super().__init__(allow_abbrev=False, **{"formatter_class": _Help, **settings})

    def add_argument(self, *flags: str, **settings: Any) -> argparse.Action:
        """The first output brings `--replace`, unless the command has worded its own before."""
        action = super().add_argument(*flags, **settings)
        if is_output(action):
            self.set_defaults(written=[*(self.get_default("written") or ()), action.dest])
            if self.get_default("replace") is None:
                meaning = "let an output replace an input, or a file of pages"
                super().add_argument("--replace", action="store_true", help=meaning)
        return action

    def parse_known_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Any:  # type: ignore[override]
        """Left to argparse, unknown words would point to the overview, which lists no options."""
        arguments, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}{self._hint(unknown)}")
        return arguments, unknown

    def _hint(self, unknown: list[str]) -> str:
        flag = next((word.partition("=")[0] for word in unknown if word.startswith("--")), "")
        if flag == "--with" and self.prog.split()[-1] in ("cluster", "assign", "update"):
            return "; saved templates come first, as in 'pagekin assign DIR INPUT'"
        flags = _FLAG_IN_HELP.findall(self.format_help())
        # `--with` is `templates` in Python.
        close = difflib.get_close_matches("--with" if flag == "--templates" else flag, flags, 1, 0.75)
        return f"; did you mean {close[0]}?" if close else ""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")


def sentence(job: str) -> str:
    return f"{job[0].upper()}{job[1:]}."


def add_actions(
    parser: argparse.ArgumentParser, jobs: Mapping[str, str]
) -> dict[str, argparse.ArgumentParser]:
    """A parser for each of a command's actions, such as `detect` in `pagekin hubs detect`."""
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    return {name: actions.add_parser(name, help=job, description=sentence(job)) for name, job in jobs.items()}
