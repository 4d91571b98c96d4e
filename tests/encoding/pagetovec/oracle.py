"""PageToVec as docs/hubs.md states it, on lxml's tree. Nothing here comes from the product."""

import re
from itertools import groupby

import lxml.html

_KEYWORDS = """
    ad ads advert advertisement breadcrumb breadcrumbs consent cookie cookies copyright dropdown footer
    login menu modal nav navbar navigation popup share sidebar signup social submenu
"""
KEYWORDS = tuple(_KEYWORDS.split())
SKIPPED = "footer nav noscript input select option style title svg template noembed noframes meta link base"
LETTER = "0-9A-Za-z\u00c0-\u1fff"
WIDE = re.compile("[\u3001-\U0010ffff]")
SPACE = re.compile("[\x00-\x20\xa0\u2000-\u200f\u3000]")
PHOTO = re.compile(r"data:image/(jpe?g|png|webp|avif)|[^?#]*\.(jpe?g|png|webp|avif)([?#]|$)", re.I)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def length(text):
    text = SPACE.sub("", text or "")
    return (len(text) + len(WIDE.findall(text))) / 2


def names(text, words):
    return any(re.search(f"(?<![{LETTER}]){re.escape(w)}(?![{LETTER}])", text or "", re.I) for w in words)


def is_player(element):
    if element.tag == "script":
        calls = re.search(r"(player|videojs)\(", element.text or "", re.I)
        return bool(calls) or "player" in element.get("src", "").lower()
    if element.tag == "iframe":
        said = " ".join(element.get(name, "") for name in ("src", "data-src", "id", "class")).lower()
        return any(word in said for word in ("player", "video", "audio", "embed", "youtube", "vimeo"))
    return element.tag in ("video", "audio", "embed")


def is_photo(image):
    for side in ("width", "height"):
        styled = re.findall(rf"(?:^|[;\s]){side}\s*:\s*(\d+)(?:\.\d*)?px", image.get("style", ""), re.I)
        stated = re.findall(r"^\s*(\d+)(?![\d.]*%)", image.get(side, ""))
        if any(int(pixels) < 180 for pixels in styled + stated):
            return False
    sources = (image.get(name, "").strip() for name in ("src", "data-src", "data-original", "data-lazy-src"))
    return any(PHOTO.match(source) for source in sources)


def is_boilerplate(element, keywords, page_length):
    said = f"{element.get('id', '')}|{element.get('class', '')}"
    if not names(said, keywords) or names(said, ("video", "embed", "audio")):
        return False
    holds_main = any(True for _ in element.iter("h1", "main", "article"))
    return not (holds_main and length(element.text_content()) > page_length / 2)


def visible_body(html, keywords):
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    body = lxml.html.document_fromstring(html.encode(), parser).find("body")
    if body is None:
        return lxml.html.Element("body")
    for unclosed in body.xpath(".//a[.//a or (* and not(@href))]"):
        unclosed.tag = "span"
    for element in list(body.iterdescendants()):
        if element.tag in SKIPPED.split() or (element.tag in ("script", "iframe") and not is_player(element)):
            element.drop_tree()
        elif element.tag in ("script", "iframe", "textarea", "xmp", "plaintext"):
            element.text = None
    page_length = length(body.text_content())
    for element in [e for e in body.iterdescendants() if is_boilerplate(e, keywords, page_length)]:
        element.drop_tree()
    return body


def paragraph(size):
    return [1] * max(1, int(size // 32)) if size >= 16 else [0]


def unlinked_length(element):
    inner = sum(length(child.tail) + (child.tag != "a") * unlinked_length(child) for child in element)
    return length(element.text) + inner


def children(element):
    nodes = [element.text, *(node for child in element for node in (child, child.tail))]
    return [node for node in nodes if node is not None and (not isinstance(node, str) or length(node))]


def is_block(node):
    return length(node) >= 16 if isinstance(node, str) else node.tag in ("p", "pre", "img", *HEADINGS)


def cells_of(element, keywords, text_counted=False):
    size = length(element.text_content())
    if element.tag == "a":
        href = element.get("href")
        wordy = size >= 5 and not any(names(text, keywords) for text in element.itertext())
        return [-1] if href is not None and len(href) <= 256 and (size == 0 or wordy) else [0]
    if element.tag == "img":
        return [1] * 5 if is_photo(element) else [0]
    if element.tag in ("video", "audio", "embed", "script", "iframe"):
        return [1] * 10
    cells = []
    if not text_counted:
        if element.tag in ("h1", "h2") and unlinked_length(element) >= size / 2:
            cells, text_counted = ([1] * 10 if size >= 5 else [0]), True
        elif element.tag in ("p", "pre") or (size and not len(element)):
            cells, text_counted = paragraph(unlinked_length(element)), True
    nodes = children(element)
    for i, node in enumerate(nodes):
        if isinstance(node, str):
            cells += paragraph(length(node)) if is_block(node) and not text_counted else []
        elif node.tag == "br":
            cells += [1] if any(map(is_block, nodes[max(i - 1, 0) : i] + nodes[i + 1 : i + 2])) else []
        else:
            cells += cells_of(node, keywords, text_counted)
    return cells


def thinned(cells, spare):
    """Without as many of the `spare` positions as it takes to fit, evenly spread."""
    drop = min(len(spare), max(0, len(cells) - 512))
    gone = {at for k, at in enumerate(spare) if (k + 1) * drop // len(spare) > k * drop // len(spare)}
    return [cell for at, cell in enumerate(cells) if at not in gone]


def fitted(cells):
    cells = thinned(cells, [at for at, cell in enumerate(cells) if cell == 0])
    runs = (list(run) for cell, run in groupby(range(len(cells)), cells.__getitem__) if cell == -1)
    cells = thinned(cells, [at for run in runs for at in run[1:]])
    if len(cells) > 512:
        return [cells[i * len(cells) // 512] for i in range(512)]
    return cells + [0] * (512 - len(cells))


def vector(html, keywords=KEYWORDS):
    return fitted(cells_of(visible_body(html, keywords), keywords))


def similarity(a, b):
    either = [(x, y) for x, y in zip(a, b, strict=True) if x or y]
    return sum(x == y for x, y in either) / len(either) if either else 1.0
