"""Slow, obvious versions of what the scanner yields. Nothing here comes from the product.

Tags and classes come from lxml. Elements come from a tokenizer of regular expressions, and a list of open
elements that is searched on every tag.
"""

import html
import re
from dataclasses import dataclass, field
from html.entities import html5

from lxml import etree

IMPLIED = {"html", "head", "body"}
SPACE = " \t\n\f\r"


class _Starts(list):
    def start(self, tag, attributes):
        self.append((tag, attributes.get("class", "")))

    def close(self):
        return self


def lxml_starts(page):
    """Each start tag that lxml reports, with its class attribute."""
    return etree.fromstring(page, etree.HTMLParser(target=_Starts(), encoding="utf-8", huge_tree=True))


def lxml_tags(page):
    return [tag for tag, _ in lxml_starts(page) if tag not in IMPLIED]


def split(classes):
    return re.findall(f"[^{SPACE}]+", classes)


def lxml_classes(page):
    return {name for _, classes in lxml_starts(page) for name in split(classes)}


ATTRIBUTE = re.compile(
    rf"""[{SPACE}/]*+([^>][^{SPACE}/>=]*+)
    (?:[{SPACE}]*+=[{SPACE}]*+(?:"([^"]*+)"?|'([^']*+)'?|([^{SPACE}>]*+)))?+""",
    re.VERBOSE,
)
MARKUP = re.compile(
    rf"""<(?P<closing>/?)(?P<name>[a-zA-Z][^{SPACE}/>]*+)(?P<attributes>(?:{ATTRIBUTE.pattern})*+)
    (?P<rest>[{SPACE}/]*+)(?P<end>>?)
    | <!--(?:-?>|.*?(?:--!?>|\Z)) | <[!?/][^>]*+>?""",
    re.VERBOSE | re.DOTALL,
)
RAW = set(split("iframe noembed noframes plaintext script style textarea title xmp"))


def lower(name):
    return name.encode().lower().decode()


def raw_text_end(text, at, name):
    if name == "plaintext":
        return len(text)
    marks = rf"</?{name}(?=[{SPACE}/>])|<!(?=--)|-->" if name == "script" else rf"</{name}(?=[{SPACE}/>])"
    state = "text"
    for mark in re.compile(marks, re.IGNORECASE | re.ASCII).finditer(text, at):
        if mark[0] == "-->":
            state = "text"
        elif mark[0] == "<!":
            state = "comment" if state == "text" else state
        elif mark[0][1] != "/":
            state = "hidden" if state == "comment" else state
        elif state == "hidden":
            state = "comment"
        else:
            return mark.start()
    return len(text)


def tokenize(text, texts=None):
    """(name, attributes, is an end tag, ends in `/>`) for each tag.

    `texts` gets the text before each tag, and then the text after the last.
    """
    at, texts = 0, [] if texts is None else texts
    texts.append("")
    while match := MARKUP.search(text, at):
        texts[-1] += text[at : match.start()].replace("<", "")
        at = match.end()
        if match["name"] and match["end"]:
            name, closes_itself = lower(match["name"]), match["rest"].endswith("/")
            pairs = reversed(ATTRIBUTE.findall(match["attributes"]))
            texts.append("")
            yield name, {lower(key): "".join(value) for key, *value in pairs}, match["closing"], closes_itself
            if name in RAW and not match["closing"] and not closes_itself:
                at = raw_text_end(text, at, name)
    texts[-1] += text[at:].replace("<", "")


def decode(value):
    def replace(match):
        if match[1]:
            code = int(match[1][1:], 16) if match[1][0] in "xX" else int(match[1])
            return html.unescape(f"&#{code};") or chr(code)  # The library drops control characters.
        name = match[2] if match[2] in html5 else None
        return html5[name] if name and (name[-1] == ";" or value[match.end() :][:1] != "=") else match[0]

    return re.sub(r"&#([0-9]+|[xX][0-9a-fA-F]+);?|&([a-zA-Z0-9]+;?)", replace, value)


def classes(text):
    starts = [attributes for _, attributes, closing, _ in tokenize(text) if not closing]
    return {name for attributes in starts for name in split(decode(attributes.get("class", "")))}


def words(text):
    return set(text.split())


HEADINGS = words("h1 h2 h3 h4 h5 h6")
VOID = words(
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"
)
BLOCKS = HEADINGS | words(
    """address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
    footer form header hgroup hr li listing main menu nav ol p plaintext pre search section summary table
    ul xmp"""
)
SCOPES = words("applet caption marquee object table td template th")
SECTIONS, TABLES = words("tbody tfoot thead"), words("table template")
TABLE_PARTS = SECTIONS | words("caption colgroup td th tr")
SPECIAL = BLOCKS | SCOPES | TABLE_PARTS | words("button frameset noscript select")
FORMATTING = words("a b big code em font i nobr s small strike strong tt u")


@dataclass(eq=False)
class Element:
    name: str
    attributes: dict
    ancestors: list = field(default_factory=list)
    ended: bool = False
    number: int = 0  # Of its start tag, among all tags.
    text: str = ""  # Its own.


def elements_of(text, body=None):
    """The elements in source order, each with its ancestors. `body` gets the text that is in none."""
    stack, elements, texts, body = [], [], [], body or Element("body", {})

    def innermost(names, bounds=()):
        for depth in reversed(range(len(stack))):
            if stack[depth].name in names:
                return depth
            if stack[depth].name in bounds:
                break
        return None

    def cut(depth):
        if depth is not None:
            del stack[depth:]

    def start(name):
        if name in TABLE_PARTS:
            holders = TABLES | {"tr": SECTIONS, "td": SECTIONS | {"tr"}, "th": SECTIONS | {"tr"}}.get(
                name, set()
            )
            if innermost(TABLES) is not None:
                cut(innermost(holders) + 1)
        if name in ("li", "dd", "dt"):
            cut(innermost({"li"} if name == "li" else {"dd", "dt"}, SPECIAL - words("address div p")))
        if name in BLOCKS:
            cut(innermost({"p"}, SCOPES | {"button"}))
        if name in HEADINGS and stack and stack[-1].name in HEADINGS:
            stack.pop()
        if name in words("a button nobr optgroup option"):
            own = "option" if name == "optgroup" and innermost({name}) is None else name
            cut(innermost({own}, SCOPES if name == "button" else SPECIAL))

    def end(name):
        bounds = SCOPES if name in SPECIAL | FORMATTING else SPECIAL
        bounds = TABLES if name in TABLE_PARTS | {"table"} else bounds
        bounds = {"template": (), "li": SCOPES | {"ul", "ol"}, "p": SCOPES | {"button"}}.get(name, bounds)
        depth = innermost(HEADINGS if name in HEADINGS else {name}, bounds)
        if depth is None:
            return
        if name in FORMATTING | {"form"} and any(inner.name in SPECIAL for inner in stack[depth + 1 :]):
            stack[depth].ended = True
        else:
            cut(depth)

    for number, (name, attributes, closing, closes_itself) in enumerate(tokenize(text, texts)):
        (stack[-1] if stack else body).text += texts[number]
        if name in IMPLIED:
            continue
        (end if closing else start)(name)
        while stack and stack[-1].ended:
            stack.pop()
        if not closing:
            elements.append(Element(name, attributes, list(stack), number=number))
            may_close = name in RAW | {"svg", "math"} or innermost({"svg", "math"}) is not None
            if name not in VOID and not (closes_itself and may_close):
                stack.append(elements[-1])
    (stack[-1] if stack else body).text += texts[-1]
    return elements
