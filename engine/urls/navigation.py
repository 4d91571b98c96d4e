"""The tree of categories that a navigation page shows."""

from dataclasses import dataclass, field

from ada_url import join_url

from pagekin.engine.encoding.dom import Element
from pagekin.engine.pages.addresses import clean_url

_LISTS = ("ul", "ol", "dl", "dd")


@dataclass
class Link:
    label: str
    url: str  # Empty for a category that only opens a menu.
    children: list["Link"] = field(default_factory=list)


def categories_in(page: Element, blocks: list[Element], base: str) -> list[Link]:
    """A block's first link is a category, and its other links and inner blocks are the children."""
    base = base_of(page, base)
    owners = {block: block for block in blocks}
    for block in blocks:
        if (sublist := _list_after(block)) is not None:
            owners.setdefault(sublist, block)

    top: list[Link] = []
    heads: dict[Element, Link] = {}
    for anchor in page.iter("a"):
        around = [owners[element] for element in (anchor, *anchor.iterancestors()) if element in owners]
        href = anchor.get("href", "").strip()
        url = "" if href.startswith("#") or not href else resolve(base, href)
        label = label_of(anchor)
        if not around or not (url or (any(map(str.isalnum, label)) and around[0] not in heads)):
            continue
        link = Link(label, url)
        parent = next((heads[block] for block in around if block in heads), None)
        (parent.children if parent else top).append(link)
        heads.setdefault(around[0], link)
    return top


def without_repeats(links: list[Link], parent: Link) -> list[Link]:
    """Merges links to one page: a picture and its caption, or the sections of the parent's own page."""
    kept: dict[str, Link] = {}
    pending = links[::-1]
    while pending:
        link = pending.pop()
        if link.url and link.url == parent.url and not link.children:
            parent.label = parent.label or link.label
            continue
        # Categories that share a link, such as an anchor in one long page, are still distinct.
        key = f"{link.url} {link.label}" if link.children or not link.url else link.url
        first = kept.setdefault(key, link)
        if first is not link:
            first.label = first.label or link.label
            first.children += link.children
    for link in kept.values():
        link.children = without_repeats(link.children, link)
    return [link for link in kept.values() if link.children or link.url not in ("", parent.url)]


def _list_after(block: Element) -> Element | None:
    """The list that follows a block of one link, as it follows a heading."""
    after = block.getnext()
    if after is None or len(block.xpath("descendant-or-self::a[@href]")) != 1:
        return None
    wraps_list = len(after) == 1 and after[0].tag in _LISTS and not (after.text or "").strip()
    return after if after.tag in _LISTS or wraps_list else None


def base_of(page: Element, url: str) -> str:
    return resolve(url, next(iter(page.xpath("//base/@href")), "")) or url


def resolve(base: str, href: str) -> str:
    try:
        url = str(join_url(base, href.strip())).partition("#")[0]
    except ValueError:
        return ""
    return (url.startswith(("http://", "https://")) and clean_url(url)) or ""


def label_of(anchor: Element) -> str:
    shown = "".join(
        anchor.xpath(".//text()[not(parent::*[@aria-hidden='true' or self::style or self::script])]")
    )
    return first_name([shown, *anchor.xpath("@aria-label | @title | .//img/@alt")])


def first_name(names: list[str]) -> str:
    return next((" ".join(name.split()) for name in names if name.strip()), "")
