"""`pagekin doctor`."""

import argparse
import sys

from pagekin.cli.arguments import add_options, given_options
from pagekin.cli.terminal import say, show_table
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "checking", ("devices",))


def run(arguments: argparse.Namespace) -> None:
    from pagekin.engine.api.doctor import run_checks, versions

    checks = list(run_checks(Options(**given_options(arguments))))
    say(versions(), sys.stdout)
    say("", sys.stdout)
    rows = [(part, "yes" if works else "no", detail) for part, works, detail in checks]
    show_table(("part", "works", "detail"), rows, sys.stdout)
    if not checks[0].works:
        raise PagekinError("the cpu back end does not work, and every command needs it; reinstall pagekin")
