"""The flags of the shared options. Each has one spelling and one meaning in every command."""

import argparse
from collections.abc import Iterable
from typing import Any

from pagekin.engine.settings.measures import DEFAULT_MEASURE
from pagekin.engine.settings.options import CHOICES


def threshold(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, not {text!r}") from None


def devices(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in text.split(","))


def words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


_FLAGS: dict[str, dict[str, Any]] = {
    "html_field": {"metavar": "FIELD", "help": "the field that holds the markup (default: found by name)"},
    "url_field": {"metavar": "FIELD", "help": "the field that holds the URL (default: found by name)"},
    "id_field": {"metavar": "FIELD", "help": "the field that holds the id (default: found by name)"},
    "keep": {
        "metavar": "FIELD",
        "action": "append",
        "help": "copy this field to the output; may be repeated",
    },
    "max_page_size": {
        "metavar": "SIZE",
        "help": "the largest page to read; others get the status too_large (default: 64M)",
    },
    "strict": {"action": "store_true", "default": None, "help": "fail on the first unusable page"},
    "jobs": {"type": int, "metavar": "N", "help": "cores to use (default: all)"},
    "measure": {"help": f"how pages are scored (default: {DEFAULT_MEASURE})"},
    "weight": {
        "type": float,
        "metavar": "W",
        "help": "the share of structure in blend (default: 0.5) or tree (default: 1)",
    },
    "compressor": {"help": "the compressor behind ncd (default: zstd)"},
    "content": {"help": "what ncd compresses: the markup or the visible text (default: html)"},
    "boilerplate": {
        "type": words,
        "metavar": "WORD,...",
        "help": "the ids and classes that PageToVec skips, in place of the built-in list",
    },
    "backend": {"help": "where pages are compared (default: auto, a GPU when it is faster)"},
    "devices": {"type": devices, "metavar": "N,...", "help": "the GPUs to use (default: 0)"},
    "memory": {"metavar": "SIZE", "help": "working memory, such as 2G (default: most of what is free)"},
    "threshold": {
        "type": threshold,
        "metavar": "T",
        "help": "the lowest score at which pages are neighbours (default: the measure's own)",
    },
    "min_samples": {
        "type": int,
        "metavar": "N",
        "help": "the neighbours that a core page of dbscan needs, counting itself (default: 2)",
    },
    "algorithm": {"help": "how pages are clustered (default: dbscan)"},
    "shared": {
        "type": float,
        "metavar": "S",
        "help": "the share of neighbours that pages must have in common for snn (default: 0.8)",
    },
    "linkage": {"help": "the linkage of hierarchical clustering (default: average)"},
    "clusters": {"type": int, "metavar": "K", "help": "cut the hierarchy into this many clusters"},
    "solver": {"help": "how dbscan runs; the labels are the same (default: auto)"},
    "group_by": {
        "metavar": "FIELD",
        "help": "cluster separately for each value of this field, such as 'site'",
    },
    "scheduler": {"metavar": "ADDRESS", "help": "run on the workers of this Dask scheduler"},
}
BY_MEASURE_ALONE = "cluster by this measure alone (default: page types, within families found by layout)"
_SPELLINGS = {"content": "--as"}  # A keyword in Python.


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a page, folder, crawl file or stored corpus; - for stdin"
    )


def add_output(parser: argparse.ArgumentParser, formats: str = ".csv, .tsv, .jsonl or .parquet") -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=f"{formats} (default: CSV on standard output)")


def add_options(parser: argparse.ArgumentParser, title: str, names: Iterable[str], **helps: str) -> None:
    """`helps` words an option's meaning for this command."""
    group = parser.add_argument_group(title)
    for name in names:
        choices: dict[str, Any] = {"choices": CHOICES[name]} if name in CHOICES else {}
        flag = _SPELLINGS.get(name, "--" + name.replace("_", "-"))
        wording: dict[str, Any] = {"help": helps[name]} if name in helps else {}
        group.add_argument(flag, dest=name, **choices, **_FLAGS[name] | wording)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The shared options on this command line, as keywords for the command's function."""
    return {name: value for name, value in vars(arguments).items() if name in _FLAGS and value is not None}
