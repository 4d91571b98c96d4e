"""The examples in the docs run, in order, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pagekin.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_shell(block):
    lines = block.replace("\\\n", " ").splitlines()
    if not all(line.startswith("pagekin ") and not re.search(r"[|<>*$]", line) for line in lines):
        define = f'pagekin() {{ {shlex.quote(sys.executable)} -m pagekin "$@"; }}\n'
        subprocess.run(["bash", "-eo", "pipefail", "-c", define + block], check=True)
        return
    for line in lines:  # In this process, where the kernels are already loaded.
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "sh":
            run_shell(block)
        else:
            exec(compile(block, page.name, "exec"), names)


def test_the_readme_shows_what_the_demo_prints(tmp_path, monkeypatch, capsys):
    readme = (ROOT / "README.md").read_text()
    commands = BLOCK.findall(readme)[0][1]
    assert re.findall(r"\$\(BIN\)/(pagekin .*)", (ROOT / "Makefile").read_text()) == commands.splitlines()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_shell(commands.splitlines()[0])
    assert re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1] in capsys.readouterr().err


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
