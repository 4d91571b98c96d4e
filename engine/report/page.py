"""The report as one file. Crawled text reaches it only as JSON, which its script shows as text."""

import base64
import hashlib
from importlib.resources import files
from string import Template

from pagekin.engine.files.output import PathLike, as_path, atomic, check_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.report.content import content
from pagekin.engine.report.subject import Subject
from pagekin.engine.report.text import to_json
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.version import __version__

_SCRIPTS = (
    *("data.js", "elements.js", "lists.js", "lookup.js", "search.js", "outline.js", "sizes.js", "map.js"),
    *("pages.js", "rules.js", "cards.js", "compare.js", "changes.js", "results.js", "header.js", "report.js"),
)


def check_report(path: PathLike) -> None:
    if path == "-":
        raise UsageError("the report is a file; give a name that ends in .html")
    check_output(as_path(path), (".html", ".htm"))


def write_report(subject: Subject, path: PathLike, replace: bool) -> None:
    check_report(path)
    guard_output(path, replace=replace)
    with stage("report"):
        style, script = _asset("report.css"), "\n".join(map(_asset, _SCRIPTS))
        # A second line of defence: the browser runs our script alone, and fetches nothing.
        policy = f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'"
        page = Template(_asset("report.html")).substitute(
            policy=f"{policy}; base-uri 'none'; form-action 'none'",
            summary=subject.grouping.summary(),
            version=__version__,
            style=style,
            data=to_json(content(subject)),
            script=script,
        )
        with atomic(path) as partial:
            partial.write_text(page, encoding="utf-8", newline="\n")


def _asset(name: str) -> str:
    return files("pagekin.engine.report.assets").joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
