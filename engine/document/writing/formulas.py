"""A formula as text: its TeX if the page has it, and else a readable form of its MathML or its drawing."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.layouts import readable, text_of

_WRAPPED = re.compile(
    r"\{\\(?:display|text)style (.*)\}|\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]", re.S
)
_DOLLAR = re.compile(r"(?<!\\)\$")
_COMMENT = re.compile(r"(?<!\\)%.*")
_IN_QUERY = re.compile(r"[?&](?:latex|tex|math|chl)=([^&]*)|\?(.*)", re.S)
_DISPLAYED = re.compile(rb"""display=["']?(?:block|true)|mode=display|-display|eeimg=["']?2""")


class Formula(NamedTuple):
    text: str
    is_tex: bool
    is_displayed: bool


def read_formula(document: Document, node: int) -> Formula:
    nodes = document.nodes
    start, stop, _, end, _, _, _, _ = nodes.item(node)
    tags = nodes["tag"][node:end].tolist()
    math = node + tags.index(TAG["math"]) if TAG["math"] in tags else node
    is_displayed = any(_DISPLAYED.search(document.markup, *nodes.item(each)[:2]) for each in {node, math})
    if tex := _tex(document, node, math, tags):
        tex = tex.strip()
        tex = _COMMENT.sub("", tex).strip() if "\n" in tex else tex  # On one line, it would hide the rest.
        wrapped = _WRAPPED.fullmatch(tex)
        tex = " ".join((wrapped[wrapped.lastindex or 0] if wrapped else tex).split())
        tex += " " * ((len(tex) - len(tex.rstrip("\\"))) % 2)
        tex = _DOLLAR.sub(r"\\$", tex) if len(_DOLLAR.findall(tex)) % 2 else tex  # It would end the formula.
        fence = "$" * (1 + is_displayed)
        return Formula(fence + tex + fence if tex else "", True, is_displayed)
    if math == node and b"data-mathml" in document.markup[start:stop]:
        document = Document(document.attributes_of(node).get("data-mathml", "").encode())
        math = document.body
    return Formula(readable(document, math), False, is_displayed)


def _tex(document: Document, node: int, math: int, tags: list[int]) -> str:
    nodes = document.nodes
    if TAG["annotation"] in tags:
        annotation = node + tags.index(TAG["annotation"])
        start, stop = nodes.item(annotation)[:2]
        encoding = document.markup[start + len("annotation") : stop].lower().replace(b"text", b"").strip()
        if b"tex" in encoding or not encoding:
            return text_of(document, annotation)
    if tags[0] == TAG["script"]:
        source = document.markup[slice(*nodes.item(node + 1)[:2])] if len(tags) > 1 else b""
        return re.sub(r"%\s*<!\[CDATA\[|%\s*\]\]>", "", source.decode(errors="replace"))
    given = document.attributes_of(math) | document.attributes_of(node)
    if tex := given.get("data-tex") or given.get("data-latex") or given.get("alttext"):
        return tex
    if tags[0] == TAG["img"]:
        query = _IN_QUERY.search(given.get("data-src") or given.get("src", ""))
        if query and (query[1] or not given.get("alt")):
            return unquote_plus(query[1]) if query[1] else unquote(query[2] or "").replace("&space;", " ")
        return given.get("alt", "")
    is_titled = tags[0] == TAG["svg"] and TAG["title"] in tags[:3]
    return text_of(document, node + tags.index(TAG["title"])) if is_titled else ""
