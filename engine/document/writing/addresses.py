"""The kernel that finds links' addresses and listings' languages, for Markdown and HTML.

It resolves only tidy links, on which a browser's rules come down to joining two texts. Ada does the others.
"""

import numpy as np

from pagekin.engine.document.hints import seek_space, words
from pagekin.engine.document.nodes import CODE_BLOCK, UNSEEN, Record, attribute_of
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import CODE, TAG, TRAITS, VERBATIM, keys_of
from pagekin.engine.document.writing.stream import (
    NEWLINE,
    SPACE,
    byte_before,
    pen_type,
    put,
    put_bytes,
    put_word,
)
from pagekin.engine.encoding.scanner.intrinsics import (
    ORIGIN,
    bounded_seeker,
    byte_at,
    lower_word,
    one_of,
    word_at,
    word_of,
)
from pagekin.engine.encoding.scanner.references import AMPERSAND, read_reference
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

PEN = pen_type("origin folder path query")  # Where these parts of the base stop.
UNRESOLVED = -1
LONGEST_LANGUAGE, LONGEST_CLASS, LEVELS_AROUND, NODES_WITHIN = 20, 300, 3, 8

_IN_HOST, _IN_ADDRESS, _IN_LANGUAGE = 1, 2, 4
_BYTES = np.zeros(256, np.uint8)
_BYTES[[*b"abcdefghijklmnopqrstuvwxyz0123456789-"]] = _IN_HOST | _IN_ADDRESS | _IN_LANGUAGE
_BYTES[[*b"ABCDEFGHIJKLMNOPQRSTUVWXYZ_+#"]] = _IN_ADDRESS | _IN_LANGUAGE
_BYTES[[*b"~!$*,;=:@/?()"]] = _IN_ADDRESS
_SLASH, _DOT, _HASH, _QUERY, _PERCENT, _COLON, _SMALL_A = b"/.#?%:a"
_HTTP, _HTTPS, _SLASHES, _UP, _PUNYCODE = map(word_of, (b"http://", b"https://", b"//", b"../", b"xn--"))
_SCRIPT, _ESCAPED_DOT, _TWO_BYTES = word_of(b"javascri"), word_of(b"%2e"), 0xFFFF
_seek_delimiter, _seek_slash = bounded_seeker(b":/?#"), bounded_seeker(b"/")
_seek_path_end, _seek_hash = bounded_seeker(b"?#"), bounded_seeker(b"#")
_is_handled = one_of(b".% \t\n\r")
_seek_dash, _ends_host, _is_ignored = bounded_seeker(b"-"), one_of(b"/?#"), one_of(b"\t\n\r")
_HEX = np.frombuffer(b"0123456789ABCDEF", np.uint8).copy()
_A = TAG["a"]
_HREF, _CLASS, _LANG, _LANGUAGE = keys_of("href class data-lang data-language")

# A class that starts with one of these goes on with the language. A lead has it as the next class.
_PREFIXES = (
    b"language-",
    b"lang-",
    b"lang:",
    b"highlight-source-",
    b"highlight-text-",
    b"highlight-",
    b"brush:",
)
_PREFIX_BYTES = np.array(_PREFIXES).view(np.uint8).reshape(len(_PREFIXES), -1)
_LEADS = words("highligh brush: sourceco syntaxhi hljs")
_NO_LANGUAGES = words(
    "none default plain plaintex text undefine nogutter notransl highligh hljs line-num code wrap auto height"
)


@inline
def _host_end(page: Bytes, at: int, stop: int) -> int:
    """0 unless it is a name in small letters, with no port, that is neither a number nor Punycode."""
    while True:
        label = at
        while at < stop and _BYTES[byte_at(page, at)] & _IN_HOST:
            at += 1
        if at == label or word_at(page, label, label + 4) == _PUNYCODE:
            return ORIGIN
        if at == stop or byte_at(page, at) != _DOT:
            return at * (
                (byte_at(page, label) >= _SMALL_A) & ((at == stop) | (_ends_host(byte_at(page, at)) != 0))
            )
        at += 1


def new_pen(base: bytes, out: Bytes) -> Array:
    """Starts `out` with the base, if that is a web address, and gives a pen that stands after it."""
    pens = np.zeros(1, PEN)
    if base.startswith((b"https://", b"http://")):
        out.data[: len(base)] = base
        pens["length"] = len(base)
    return pens


@inline
def measure_base(pen: Record, out: Bytes) -> None:
    base = pen["length"]
    if base:
        pen["origin"], pen["query"] = _seek_slash(out, 8, base), _seek_hash(out, 0, base)
        pen["folder"] = pen["path"] = _seek_path_end(out, 0, base)
        while out[pen["folder"] - 1] != _SLASH:
            pen["folder"] -= 1


@inline
def put_tidy(pen: Record, out: Bytes, page: Bytes, at: int, stop: int) -> bool:
    start, first = word_at(page, at, stop), byte_at(page, at)
    host = 8 if start == _HTTPS else 7 if word_at(page, at, min(at + 7, stop)) == _HTTP else ORIGIN
    if not host and not pen["origin"]:
        return False
    if host or start & _TWO_BYTES == _SLASHES:
        if not host:
            put_bytes(pen, out, out, 0, _seek_slash(out, 0, len(out)))
        path = _host_end(page, at + max(host, 2), stop)
        if not path:
            return False
        put_bytes(pen, out, page, at, path)
        put_word(pen, out, _SLASH * ((path == stop) | (byte_at(page, path) != _SLASH)))
        at = path
    elif _ends_host(first):
        if _is_ignored(byte_at(page, at + 1)):
            return False
        put_bytes(
            pen,
            out,
            out,
            0,
            pen["origin"] if first == _SLASH else pen["path"] if first == _QUERY else pen["query"],
        )
    else:
        folder = pen["folder"]
        while word_at(page, at, min(at + 3, stop)) == _UP:
            at, folder = at + 3, max(folder - 1, pen["origin"] + 1)
            while out[folder - 1] != _SLASH:
                folder -= 1
        delimiter = _seek_delimiter(page, at, stop)
        if delimiter < stop and byte_at(page, delimiter) == _COLON:
            return False
        put_bytes(pen, out, out, 0, folder)
    path_end = _seek_path_end(page, at, stop)
    while at < stop:
        run = at
        while at < stop and _BYTES[byte_at(page, at)] & _IN_ADDRESS:
            at += 1
        put_bytes(pen, out, page, run, at)
        if at == stop:
            break
        byte = byte_at(page, at)
        is_dot = (byte == _DOT) | (lower_word(word_at(page, at, at + 3)) == _ESCAPED_DOT)
        if byte == AMPERSAND:
            at, byte, _ = read_reference(page, at, True)
            if byte != AMPERSAND:
                return False
        elif is_dot & (at < path_end) & (byte_before(pen, out, 0) == _SLASH) or (byte < 0x80) & (
            not _is_handled(byte)
        ):
            return False
        else:
            at += 1
        escaped = _PERCENT | (_HEX[byte >> 4] + ORIGIN) << 8 | (_HEX[byte & 15] + ORIGIN) << 16
        put_word(pen, out, escaped if (byte >= 0x80) | (byte == SPACE) else byte * (byte > SPACE))
    return True


@loop
def _put_language(pen: Record, out: Bytes, page: Bytes, at: int, stop: int) -> bool:
    end = at
    while end < stop and _BYTES[byte_at(page, end)] & _IN_LANGUAGE:
        end += 1
    is_named = 0 < end - at <= LONGEST_LANGUAGE
    for word in _NO_LANGUAGES:
        is_named &= lower_word(word_at(page, at, end)) != word
    if is_named:
        put_bytes(pen, out, page, at, end)
    return is_named


@loop
def _put_language_of(pen: Record, out: Bytes, page: Bytes, node: Record, attributes: Array) -> bool:
    for key in (_LANG, _LANGUAGE):
        at, stop = attribute_of(node, attributes, key)
        if _put_language(pen, out, page, at, stop):
            return True
    at, stop = attribute_of(node, attributes, _CLASS)
    stop, follows_lead = min(stop, at + LONGEST_CLASS), False
    named = named_end = ORIGIN
    while at < stop:
        end = seek_space(page, at, stop)
        for prefix in range(len(_PREFIX_BYTES)):
            size = 0
            while size < _PREFIX_BYTES.shape[1] and _PREFIX_BYTES[prefix, size] == byte_at(page, at + size):
                size += 1
            if size == _PREFIX_BYTES.shape[1] or not _PREFIX_BYTES[prefix, size]:
                if _put_language(pen, out, page, at + size, end):
                    return True
                break
        if follows_lead & (named == 0) & (_seek_dash(page, at, end) == end):
            named, named_end = at, end
        follows_lead = False
        for lead in _LEADS:
            follows_lead |= (lower_word(word_at(page, at, end)) == lead) & (_seek_dash(page, at, end) == end)
        at = skip_spaces(page, end)
    return _put_language(pen, out, page, named, named_end)


@inline
def _find_language(pen: Record, out: Bytes, page: Bytes, nodes: Array, attributes: Array, node: int) -> bool:
    inner = node
    for _ in range(NODES_WITHIN):
        is_code = (inner == node) | (TRAITS[nodes[inner]["tag"]] & (CODE | VERBATIM) != 0)
        if is_code and _put_language_of(pen, out, page, nodes[inner], attributes):
            return True
        inner = nodes[inner]["end"] + ORIGIN if nodes[inner]["flags"] & UNSEEN else inner + 1
        if inner >= nodes[node]["end"]:
            break
    for _ in range(LEVELS_AROUND):  # Wrappers hold little else, unlike a `<body class="lang-en">`.
        outer = nodes[node]["parent"] + ORIGIN
        if (
            nodes[outer]["parent"] <= 0
            or node - outer > NODES_WITHIN
            or nodes[outer]["end"] - nodes[node]["end"] > NODES_WITHIN
        ):
            break
        if _put_language_of(pen, out, page, nodes[outer], attributes):
            return True
        node = outer
    return False


@loop_kernel
def find_addresses(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    spans: Array,
    with_links: bool,
    pens: Array,
    out: Bytes,
    places: Array,
) -> int:
    """Adds a line to `out` for each, and puts its place in `places[node]`. Gives how many are `UNRESOLVED`.

    `out` starts with the base, if that is a web address, and the pen stands after it.
    """
    pen = pens[0]
    measure_base(pen, out)
    put(pen, out, NEWLINE)
    node = span = unresolved = ORIGIN
    while span < len(spans) and node < len(nodes):
        record = nodes[node]
        if spans[span, 1] <= node:
            span += 1
        elif record["flags"] & UNSEEN or record["end"] <= spans[span, 0]:
            node = record["end"] + ORIGIN
        else:
            place, is_found = pen["length"], False
            if record["flags"] & CODE_BLOCK:
                is_found = _find_language(pen, out, page, nodes, attributes, node)
            elif (record["tag"] == _A) & with_links:
                at, stop = attribute_of(record, attributes, _HREF)
                while at < stop and byte_at(page, stop - 1) <= SPACE:
                    stop -= 1
                while at < stop and byte_at(page, at) <= SPACE:
                    at += 1
                if at < stop and not (
                    word_at(page, at, stop) == _SCRIPT and byte_at(page, at + 10) == _COLON
                ):
                    is_found = put_tidy(pen, out, page, at, stop)
                    places[node], unresolved = UNRESOLVED * (not is_found), unresolved + (not is_found)
            if is_found and pen["length"] < len(out):
                put(pen, out, NEWLINE)
                places[node] = place
            else:
                pen["length"] = place
            node += 1
    return unresolved
