"""Slow, obvious versions of what the scanner yields. Nothing here comes from the product.

Tags and classes come from lxml. Layout comes from a tokenizer of regular expressions, a list of open
elements that is searched on every tag, and the rules in docs/layout.md.
"""

import html
import math
import re
from collections import Counter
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


def tokenize(text):
    """(name, attributes, is an end tag, ends in `/>`) for each tag."""
    at = 0
    while match := MARKUP.search(text, at):
        at = match.end()
        if match["name"] and match["end"]:
            name, closes_itself = lower(match["name"]), match["rest"].endswith("/")
            pairs = reversed(ATTRIBUTE.findall(match["attributes"]))
            yield name, {lower(key): "".join(value) for key, *value in pairs}, match["closing"], closes_itself
            if name in RAW and not match["closing"] and not closes_itself:
                at = raw_text_end(text, at, name)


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


def elements_of(text):
    """The elements in source order, each with its ancestors."""
    stack, elements = [], []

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

    for name, attributes, closing, closes_itself in tokenize(text):
        if name in IMPLIED:
            continue
        (end if closing else start)(name)
        while stack and stack[-1].ended:
            stack.pop()
        if not closing:
            elements.append(Element(name, attributes, list(stack)))
            may_close = name in RAW | {"svg", "math"} or innermost({"svg", "math"}) is not None
            if name not in VOID and not (closes_itself and may_close):
                stack.append(elements[-1])
    return elements


STATES = "active|alt|current|disabled|even|first|has|hidden|is|last|no|odd|open|selected"
UTILITIES = (
    "absolute|bg|block|clearfix|col|d|flex|float|font|gap|grid|h|items|justify|max|min|pull|relative|text|u|w"
    "|[mp][trblxyse]?"
)
GENERATORS = "astro|css|jsx|sc|svelte"
MARGINS = words(
    """ad ads comment comments masthead menu modal nav navbar navigation popup related respond review reviews
    share sidebar social topbar widget"""
)
PROSE = HEADINGS | words(
    """a b big blockquote br center code del em figcaption figure font hr i iframe img li ol p pre s small
    span strong sub sup table td th thead tr u ul"""
)
UNSEEN = words("base br link meta noscript script style tbody title")


def naming_class(classes):
    names = split(decode(classes))
    for before, name in zip(["", *names], names, strict=False):
        weak = re.match(rf"(?:{STATES}|{UTILITIES}|{GENERATORS})(?:-|\Z)|.*[:\[]", lower(name))
        if not weak and lower(before).split("-")[0] != "sc":
            return name
    return next((name for name in names if not re.fullmatch(STATES, lower(name))), "")


def shape(name):
    def of_run(match):
        run = match[0]
        wordless = len(run) <= 8 and re.search(".[A-Z]", run) and re.search("[a-z]", run)
        if len(run) >= 5 and (
            re.search("[0-9][A-Za-z]", run) or (wordless and not re.search("[a-z]{3}", run))
        ):
            return "*"
        return re.sub("[0-9]+", "*", run)

    data = name.encode()
    if match := re.match(rf"(?:{GENERATORS})-(?=.)", name, re.IGNORECASE | re.ASCII | re.DOTALL):
        return re.sub("[A-Za-z]+", of_run, match[0]) + "*"
    if data[-7:-5] == b"__" and not re.fullmatch(b"[a-z]{5}", data[-5:]):
        return re.sub("[A-Za-z0-9]+", of_run, data[:-5].decode()) + "*"
    return re.sub("[A-Za-z0-9]+", of_run, name)


@dataclass(eq=False)
class Part:
    label: str
    parent: "Part | None" = None
    margin: bool = False
    element: Element | None = None
    classed: bool = False


def parts_of(text):
    """The page's parts, and the one that is its linked title."""
    body, parts, inside, title = Part("body"), {}, {}, None
    for element in elements_of(text):
        name, get = element.name, element.attributes.get
        above = [ancestor.name for ancestor in element.ancestors]
        if words("math pre select svg") & set(above):
            continue
        parent = inside[element] = inside[element.ancestors[-1]] if above else body
        if declared := {"meta": get("name") or get("property"), "link": get("rel")}.get(name):
            label = f"{name}[{shape(declared)}]"
            parts.setdefault(label, Part(label))
        if name in UNSEEN:
            continue
        chosen = naming_class(get("class", ""))
        said = get("id", "") if name in BLOCKS and not get("class") else chosen
        said = {word.lower() for word in re.findall("[A-Za-z](?:(?![A-Z][a-z])[A-Za-z])*", said)}
        edge = (said | {name}) & {"header", "footer"} and "article" not in above
        margin = bool(parent.margin or said & MARGINS or name in ("aside", "form", "nav") or edge)
        margin &= name != "main"
        label = f"{name}.{shape(chosen)}" if chosen else name
        part = Part(label, parent, margin, element, bool(chosen))
        part = inside[element] = parts.setdefault((parent.label, label, margin), part)
        outer = parent.element.name if parent.element else None
        leads_away = name == "a" and get("href", "")[:1] not in ("", "#")
        if not (title or margin) and (
            (leads_away and outer in HEADINGS) or (name in HEADINGS and outer == "a")
        ):
            title = part
    return list(parts.values()), title


def shown(label):
    return label.encode()[:100].decode(errors="replace")


def layout(text):
    """Each token's name, and its weight."""
    parts, title = parts_of(text)
    branches = Counter(part.parent for part in parts if part.classed)
    weights = Counter()
    for part in parts:
        if not part.parent:
            weights[(part.label,)] = 2
            continue
        breadth, ancestor = 1, part
        while ancestor := ancestor.parent:
            breadth *= max(branches[ancestor], 1)
        weight = 8 / breadth**0.25
        weight /= 4 if part.element.name in PROSE and not part.classed else 1
        weight /= 4 if part.margin else 1
        pair = (part.parent.label, part.label)
        weights[pair] = max(weights[pair], max(1, math.floor(weight + 0.5)) + 32 * (part is title))
    return Counter(" > ".join(map(shown, labels)) for labels in weights.elements())
