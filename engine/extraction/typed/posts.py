"""Each post of a thread, or each comment of an article."""

import re
import string
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from pagekin.engine.document.declared import (
    NODE_KEY,
    Thing,
    json_ld,
    may_declare,
    microdata,
    text_of,
    things_in,
    type_words,
)
from pagekin.engine.document.links import absolute
from pagekin.engine.document.tags import TAG, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write
from pagekin.engine.extraction.metadata import marks
from pagekin.engine.extraction.metadata.dates import DateReader
from pagekin.engine.extraction.metadata.titles import squeezed
from pagekin.engine.extraction.text.scoring import main_blocks
from pagekin.engine.extraction.threads.bylines import are_plausible, read_bylines
from pagekin.engine.extraction.threads.preloaded import MOST_SHOWN, preloaded_posts
from pagekin.engine.extraction.threads.signs import has_dates_alike
from pagekin.engine.extraction.threads.splitting import LEAST_OPENING, Signs, Thread
from pagekin.engine.extraction.typed.things import plain_text
from pagekin.kernels.threads import PYTHON_TURN

COLUMNS = "author date text link"
BODY, AUTHOR, DATE = "body_node", "author_node", "date_node"  # Not columns.
_TYPES = ("DiscussionForumPosting", "SocialMediaPosting", "Comment", "UserComments", "Question", "Answer")
_TYPE_WORDS = type_words(_TYPES)
_WORDS = (b"Posting", b'Comment"', b'"QAPage"', b'Question"')
_ONE_COMMENT = re.compile(rb"""omment(?:["'\s]|[-_]{1,2}(?:body|content|text|author))(?<![\s>][Cc]omment.)""")
_NUMBER, _WORD = re.compile(r"\d[\d,.]*"), re.compile(r"[^\W\d]+")
(_ID,) = keys_of("id")
LEAST_TEXT = 10  # Letters.
COMPARED = 40  # Letters at the start of a text, by which a declared post is known on the page.


def read_posts(document: Document, taught: Callable[[], list[dict[str, Any]]] = list) -> list[dict[str, Any]]:
    """`taught` gives the rows of the template's rules. They serve a page with too few posts to compare."""
    shown = shown_posts(document)
    declared = _declared_posts(document, bool(shown)) if may_declare(document.markup, _TYPE_WORDS) else []
    if len(declared) > len(shown) or not shown:
        reader = DateReader("", document.url, document.markup)
        found = (row for row in taught() if "date" in row)
        rows = (row | {"date": reader.declared(row["date"]) or row["date"]} for row in found)
        declared = max(declared, [] if shown else _preloaded(document), key=len)
        return declared or [row for row in rows if row.keys() >= {"text", "author"}]
    known = {squeezed(row["text"][: 2 * COMPARED])[:COMPARED]: row for row in declared}
    for row in shown if known else ():
        same = known.get(squeezed(row["text"][: 2 * COMPARED])[:COMPARED], {})
        row |= {name: same[name] for name in ("author", "date", "link") if same.get(name)}
    return shown


def _preloaded(document: Document) -> list[dict[str, Any]]:
    blocks = document.blocks
    if (blocks["letters"] - blocks["linked"]).sum() > 2 * MOST_SHOWN or not (
        found := preloaded_posts(document)
    ):
        return []
    stops = [*(start for start, _, _ in found.posts[1:]), len(found.document.nodes)]
    texts = (
        write(found.document, np.array([[post[0], stop]]), Style())
        for post, stop in zip(found.posts, stops, strict=False)
    )
    rows = zip(found.posts, texts, strict=True)
    return [{"author": author, "date": date, "text": text} for (_, author, date), text in rows if text]


def shown_posts(document: Document) -> list[dict[str, Any]]:
    blocks = document.blocks
    is_wordy = blocks["letters"] - blocks["linked"] >= LEAST_TEXT
    arrays = document.page, document.nodes, document.attributes, blocks
    has_several = has_dates_alike(*arrays, is_wordy)
    if not has_several and not _ONE_COMMENT.search(document.markup):
        return []
    signs = Signs(document)
    if not (signs.may_converse() if has_several else len(signs.comments())):
        return []
    kept = main_blocks(document).kept
    with PYTHON_TURN:
        return _posts_of(Thread(signs, kept, with_comments=True))


def _posts_of(thread: Thread) -> list[dict[str, Any]]:
    document = thread.document
    if not len(thread.starts):
        thread.take_lone_comment()
    if not thread.is_conversation():
        return []
    bylines, rows = read_bylines(thread), list[dict[str, Any]]()
    bodies = thread.bodies(np.sort([node for each in bylines for node in (each.author_node, each.date_node)]))
    links = np.flatnonzero(document.nodes["tag"] == TAG["a"])
    for start, stop, byline, body in zip(
        thread.starts.tolist(), thread.stops.tolist(), bylines, bodies, strict=True
    ):
        if body and (byline.author or byline.date) and (text := _text(thread, body)):
            own = links[links.searchsorted(start) : links.searchsorted(stop)]
            link = _permalink(document, start, body, byline.date_node, own.tolist())
            rows.append({"author": byline.author, "date": byline.date, "text": text, "link": link})
            rows[-1] |= {NODE_KEY: start, BODY: body, AUTHOR: byline.author_node, DATE: byline.date_node}
    is_thread = 2 * len(rows) > len(bylines) and are_plausible(thread, bylines)
    return rows if is_thread and _are_written([row["text"] for row in rows]) else []


def _are_written(texts: list[str]) -> bool:
    """Whether they are people's words, and not ranks, or the counts in each row of an index."""
    if max(len(text.encode()) for text in texts) < LEAST_OPENING:
        return False
    form, count = Counter(_NUMBER.sub("0", text[:COMPARED]) for text in texts).most_common(1)[0]
    return not (count > max(len(texts) / 2, 2) and 0 < len(_WORD.findall(form)) <= form.count("0"))


def _text(thread: Thread, body: int) -> str:
    """Without its signature."""
    ends = thread.document.nodes["end"]
    signatures = np.flatnonzero(thread.marks[body + 1 : ends[body]] & marks.SIGNATURE) + body + 1
    stop = (
        signatures[0]
        if len(signatures) and thread.letters[signatures[0]] > thread.letters[body]
        else ends[body]
    )
    return write(thread.document, np.array([[body, stop]], np.int32), Style())


def _permalink(document: Document, start: int, body: int, date: int, links: list[int]) -> str:
    """A link outside the text that leads to the post itself, or else the page's URL with the post's id."""
    _, _, _, _, first, last, _, _ = document.nodes.item(start)
    places = (place for place in range(first, last) if document.attributes["key"].item(place) == _ID)
    name, body_end = next(map(document.value_at, places), ""), document.nodes["end"].item(body)
    number = name.lstrip(f"{string.ascii_letters}_-").encode()
    for link, (first, last, _, end, *_) in zip(links, document.nodes[links].tolist(), strict=True):
        is_named = len(number) > 2 and number in document.markup[first:last].partition(b"#")[2]
        if (link < date < end or is_named) and not body <= link < body_end:
            address = document.attributes_of(link).get("href", "")
            if len(address) > 1 and not address.startswith("javascript:") and "reply" not in address.lower():
                return absolute(document, address)
    return absolute(document, f"#{name}") if name else ""


def _declared_posts(document: Document, are_shown: bool) -> list[dict[str, Any]]:
    """The questions of an FAQ have no authors, and so are no posts."""
    reader = DateReader("", document.url, document.markup)
    found = [_declared_post(document, each, reader) for each in things_in(json_ld(document, _WORDS), _TYPES)]
    if not found and not are_shown:  # Microdata is on what a page shows, so it would add little.
        things = sorted(things_in(microdata(document), _TYPES), key=lambda thing: thing[NODE_KEY])
        found = [_declared_post(document, each, reader) for each in things]
    return list(
        {(row["author"], row["text"]): row for row in found if row["text"] and row["author"]}.values()
    )


def _declared_post(document: Document, thing: Thing, reader: DateReader) -> dict[str, Any]:
    def first(*keys: str) -> Any:
        return next((thing[key] for key in keys if thing.get(key)), None)

    link = text_of(first("url"))
    return {
        "author": text_of(first("author", "creator")),
        "date": reader.declared(text_of(first("datePublished", "dateCreated", "commentTime"))),
        "text": plain_text(first("text", "articleBody", "commentText", "description")),
        "link": link and absolute(document, link),
    }
