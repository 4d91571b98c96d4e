"""Both versions of `layout`, and salience, by the rules in the docs. Nothing here comes from the product.

Streamed content and shells are left out: their tests compare whole pages.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass

from tests.encoding.scanner.oracle import (
    BLOCKS,
    HEADINGS,
    RAW,
    SPECIAL,
    VOID,
    Element,
    decode,
    elements_of,
    lower,
    split,
    tokenize,
    words,
)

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


def naming_class(classes, version):
    names, generators = split(decode(classes)), GENERATORS + "|emotion|framer|ng" * (version > 1)
    for before, name in zip(["", *names], names, strict=False):
        weak = re.match(rf"(?:{STATES}|{UTILITIES}|{generators})(?:-|\Z)|.*[:\[]", lower(name))
        if version > 1 and re.match(rf"(?:{GENERATORS})(?:-|\Z)", lower(before)):
            weak = weak or re.fullmatch(r"e.*[0-9]", name, re.DOTALL)
        if not weak and lower(before).split("-")[0] != "sc":
            return name
    return next((name for name in names if not re.fullmatch(STATES, lower(name))), "")


BUILD_HASHES = [
    rb".*?(?:-sc-(.*)|___(.{5,})|module--(?=.{7}).*(?<=--)(.{5})|module__(.{6})__.*)",
    rb"(?i:emotion|framer|ng)-(.+)",
    rb"_.{1,}_(.{5}_[0-9]+)",
    rb"[A-Z][^_]*_.*__(?!.*__)(?!_)(.{5,8})",
    rb"[^_]+_.*__(?!.*__)(?!_)(?=.*[0-9])(.{5,8})",
    rb"[^_]+_((?!.[a-z]{3}|.[0-9]{3}).{4})",
]


def build_hash(data):
    for pattern in BUILD_HASHES:
        if match := re.fullmatch(pattern, data, re.DOTALL):
            return match.span(match.lastindex)
    strays, smalls, runs = (re.findall(each, data) for each in (b"[A-Z](?![a-z]{2})", b"[a-z]", b"[a-z]{4,}"))
    is_bare = len(strays) >= 3 and len(smalls) >= 2 and len(b"".join(runs)) <= 0.4 * len(data)
    return (0, len(data)) if is_bare and 16 <= len(data) <= 24 else None


def shape(name, version):
    def of_run(match):
        run = match[0]
        if version > 1 and re.fullmatch("(?=.*[0-9])[0-9a-f]{6,}", run):
            return "*"
        wordless = len(run) <= 8 and re.search(".[A-Z]", run) and re.search("[a-z]", run)
        if len(run) >= 5 and (
            re.search("[0-9][A-Za-z]", run) or (wordless and not re.search("[a-z]{3}", run))
        ):
            return "*"
        return re.sub("[0-9]+", "*", run)

    data = name.encode()
    if version > 1 and (span := build_hash(data)):
        ends = data[: span[0]].decode(errors="replace"), data[span[1] :].decode(errors="replace")
        return "*".join(re.sub("[A-Za-z0-9]+", of_run, end) for end in ends)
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
    mass: int = 0


VENDORS = words(
    """cmplz cookiebot didomi disclaim grammarly iubenda ipp lastpass livechat onetrust osano tawk termly
    tidio truste usercentrics wayback zopim"""
)
SERVICES = words("ccpa chat cky cmp consent cookie cookies crisp drift gdpr intercom messenger wb wm")
TOPICS = SERVICES | words("archived cache extension privacy snapshot")
FURNITURE = words("banner bar dialog hdr launcher modal notice overlay popup toolbar widget")
STANDARD = (
    SPECIAL
    | VOID
    | RAW
    | words(
        """html head body a b big code em font i nobr s small strike strong tt u math svg optgroup option
        abbr audio cite del ins kbd label mark picture q samp span sub sup time var video"""
    )
)


def words_in(name):
    return {word.lower() for word in re.findall("[A-Za-z](?:(?![A-Z][a-z])[A-Za-z])*", name)}


def may_be_added(name):
    return name in words("aside button dialog div iframe section span") or name not in STANDARD


def is_dialog(name, attributes):
    role, modal = (lower(attributes.get(key, "")) for key in ("role", "aria-modal"))
    return name == "dialog" or role in ("dialog", "alertdialog") or modal == "true"


def holdings(element, tags, texts):
    """The tags in an element, with `#text`, and `#dialog` for any that opens it. None if it is unclosed."""
    held, depth, dialog, dialog_depth = Counter(), 1, None, 0
    for number in range(element.number + 1, len(tags)):
        name, attributes, closing, _ = tags[number]
        held["#text"] += not dialog_depth and bool(re.search(r"[^\0- ]", texts[number]))
        depth += (name == element.name) * (-1 if closing else 1)
        if not depth:
            return +held
        if dialog_depth:
            dialog_depth += (name == dialog) * (-1 if closing else 1)
        elif not closing:
            held[name] += 1
            if may_be_added(name) and is_dialog(name, attributes) and not held["#text"] + held["a"]:
                held["#dialog"], dialog, dialog_depth = 1, name, 1
    return None


def is_added(element, tags, texts, after_end):
    name, get, on_top = element.name, element.attributes.get, not element.ancestors
    if not may_be_added(name) or not (on_top or (name == "div" and "id" in element.attributes)):
        return False
    held = holdings(element, tags, texts)
    if held is None or held.keys() & {"main", "article"}:
        return False
    names = [words_in(re.match("[^ \t\n\f\r]*", get(key, ""))[0]) for key in ("id", "class")]
    if is_dialog(name, element.attributes) or any(
        n & VENDORS or (n & TOPICS and n & FURNITURE) for n in names
    ):
        return not (held["h1"] and held["form"])
    if not on_top or held.keys() & {"h1", "nav", "header", "footer"}:
        return False
    if any(n & SERVICES for n in names) or re.search(
        r"position.{0,3}fixed|z-index\W*[0-9]{5}", lower(get("style", ""))
    ):
        return True
    if held["form"]:
        return False
    if held["#dialog"] and not held["#text"] + held["a"]:
        return True
    has_control = bool({name, *held} & {"button", "iframe"})
    is_loose = after_end and (get("id") or name not in STANDARD or name in ("button", "iframe"))
    is_blank = not held.keys() & words("#text a img pre table video")
    return bool(is_loose and held["a"] <= 2 and (has_control or is_blank))


def parts_of(text, version):
    """The page's parts, and the one that is its linked title."""
    body, parts, inside, title = Part("body"), {}, {}, None
    texts, outside, left_out, after_end = [], Element("body", {}), set(), False
    tags = list(tokenize(text, texts))
    for element in elements_of(text, outside):
        name, get = element.name, element.attributes.get
        above = [ancestor.name for ancestor in element.ancestors]
        if left_out.intersection(element.ancestors):
            continue
        parent = inside[element] = inside[element.ancestors[-1]] if above else body
        mass = len(element.text.encode())
        if words("math pre select svg") & set(above):
            parent.mass += mass
            continue
        if version > 1 and is_added(element, tags, texts, after_end):
            left_out.add(element)
            continue
        if declared := {"meta": get("name") or get("property"), "link": get("rel")}.get(name):
            label = f"{name}[{shape(declared, version)}]"
            parts.setdefault(label, Part(label))
            parent = body
        if name in UNSEEN:
            parent.mass += mass + 20
            continue
        chosen = naming_class(get("class", ""), version)
        said = get("id", "") if name in BLOCKS and not get("class") else chosen
        said = words_in(said)
        edge = (said | {name}) & {"header", "footer"} and "article" not in above
        margin = bool(parent.margin or said & MARGINS or name in ("aside", "form", "nav") or edge)
        margin &= name != "main"
        label = f"{name}.{shape(chosen, version)}" if chosen else name
        part = Part(label, parent, margin, element, bool(chosen))
        part = inside[element] = parts.setdefault((parent.label, label, margin), part)
        part.mass += mass + 20
        after_end |= part.element is element and (name in ("main", "article", "footer") or "footer" in said)
        outer = parent.element.name if parent.element else None
        leads_away = name == "a" and get("href", "")[:1] not in ("", "#")
        if not (title or margin) and (
            (leads_away and outer in HEADINGS) or (name in HEADINGS and outer == "a")
        ):
            title = part
    body.mass += len(outside.text.encode())
    return list(parts.values()), title, body


def shown(label):
    return label.encode()[:100].decode(errors="replace")


def ancestors_of(part):
    return [part.parent, *ancestors_of(part.parent)] if part.parent else []


def breadth_of(part, parts):
    branches = Counter(other.parent for other in parts if other.classed)
    return math.prod(max(branches[ancestor], 1) for ancestor in ancestors_of(part))


def salience(text):
    """That of each token, in the order in which the page first has them."""
    parts, _, body = parts_of(text, 2)
    total, rank, found = body.mass + sum(part.mass for part in parts), 0, {}
    for part in parts:
        if part.parent:
            rank += not part.margin
            mass = sum(other.mass for other in parts if part in (other, *ancestors_of(other)))
            value = (mass / total / breadth_of(part, parts)) ** 0.25 / (1 + rank / 10)
            found.setdefault((part.parent.label, part.label), value)
        else:
            found[part.label] = 0.5
    return list(found.values())


def layout(text, version=2):
    """Each token's name, and its weight."""
    parts, title, _ = parts_of(text, version)
    weights = Counter()
    for part in parts:
        if not part.parent:
            weights[(part.label,)] = 2
            continue
        weight = 8 / breadth_of(part, parts) ** 0.25
        weight /= 4 if part.element.name in PROSE and not part.classed else 1
        weight /= 4 if part.margin else 1
        pair = (part.parent.label, part.label)
        weights[pair] = max(weights[pair], max(1, math.floor(weight + 0.5)) + 32 * (part is title))
    return Counter(" > ".join(map(shown, labels)) for labels in weights.elements())
