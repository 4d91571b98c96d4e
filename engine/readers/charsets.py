"""The charset of a page's bytes, in the HTML standard's order: BOM, HTTP header, meta, detection."""

import codecs
import re
from functools import lru_cache

import webencodings

PRESCAN_BYTES = 64 << 10  # The standard asks for 1,024, and has the parser act on a later meta as well.
_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# On the web these labels stand for the supersets that Windows made of them.
_SUPERSETS = {
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
    "iso2022_jp": "iso2022_jp_ext",
}
# Detection chooses among what sites use; the library's other codecs only add wrong answers.
_LATIN_AND_CJK = (
    *("cp1252", "cp1250", "cp1254", "cp1257", "cp1258", "iso8859_2"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)
_OTHER_ALPHABETS = (
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp866", "koi8_r"),
    *("iso8859_5", "iso8859_6", "iso8859_7"),
)
_ATTRIBUTE = rb"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?"""
_CONSTRUCT = re.compile(
    rb"<!(?=--)(?s:.*?)(?:-->|\Z)|<(?P<meta>meta(?=[\s/]))(?P<attributes>(?:[\s/]++|%s)*+)(?P<closed>>)?"
    rb"|</?[a-z][^\s>]*+(?:[\s/]++|%s)*+|<[!/?][^>]*+" % (_ATTRIBUTE, _ATTRIBUTE),
    re.IGNORECASE,
)
_ATTRIBUTES = re.compile(_ATTRIBUTE)
_PARAMETER = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.IGNORECASE)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)["']""")
_NON_ASCII = re.compile(rb"[\x80-\xff]")
_DETECTED_BYTES = 256 << 10


@lru_cache(maxsize=256)
def codec_of_label(label: str) -> str | None:
    """Python's codec for a label of the Encoding standard, or for a spelling that only Python knows."""
    if not re.fullmatch(r"\s*[\w.:-]+\s*", label):
        return None
    try:
        encoding = webencodings.lookup(label) or webencodings.lookup(codecs.lookup(label.strip()).name)
        name: str = codecs.lookup(encoding.codec_info.name if encoding else label).name
    except (LookupError, ValueError):
        return "cp1252" if label.strip().lower() == "x-user-defined" else None
    if not encoding and not name.startswith(("cp", "euc", "mac", "iso8859", "utf-8")):
        return None
    return _SUPERSETS.get(name, name)


@lru_cache(maxsize=256)
def declared_codec(content_type: str) -> str | None:
    match = _PARAMETER.search(content_type)
    return codec_of_label(match[1] or match[2] or match[3] or "") if match else None


def marked_codec(head: bytes) -> str | None:
    """By a byte order mark, or by the zeros that ASCII has in UTF-16."""
    for mark, codec in _BOMS:
        if head.startswith(mark):
            return codec
    if re.match(rb"(?:[\t-~]\0){4}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[\t-~]){4}", head) else None


def meta_codec(markup: bytes) -> str | None:
    """The standard's prescan."""
    end = markup[:PRESCAN_BYTES].lower().rfind(b"charset")
    for construct in _CONSTRUCT.finditer(markup, 0, PRESCAN_BYTES):
        if construct.start() > end:
            break
        if construct["closed"] and (codec := _codec_of_meta(construct["attributes"])):
            return "utf-8" if codec.startswith("utf-16") else codec
    declaration = _XML_DECLARATION.match(markup)
    codec = codec_of_label(declaration[1].decode()) if declaration else None
    return "utf-8" if codec and codec.startswith("utf-16") else codec


def _codec_of_meta(source: bytes) -> str | None:
    attributes: dict[bytes, str] = {}
    for name, *values in _ATTRIBUTES.findall(source):
        attributes.setdefault(name.lower(), b"".join(values).decode("latin-1"))
    if b"charset" in attributes:
        return codec_of_label(attributes[b"charset"])
    if attributes.get(b"http-equiv", "").lower() == "content-type":
        return declared_codec(attributes.get(b"content", ""))
    return None


def detected_codec(data: bytes) -> str:
    if data.isascii():
        return "iso2022_jp_ext" if re.search(rb"\x1b\$[@B]", data) else "utf-8"
    if b"\0" in data[:1024]:  # Binary, which the encoder will say.
        return "utf-8"
    text = data[:_DETECTED_BYTES].decode(errors="replace")
    if 4 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"  # With a few stray bytes, or cut off within a character.
    import chardet

    # Scripts and styles may fill the start of a page, and say nothing of its charset.
    first = _NON_ASCII.search(data)
    start = max(0, first.start() - 1024) if first else 0
    sample = data[start : start + _DETECTED_BYTES]
    # A word in another alphabet is a run of such bytes; accented letters stand among plain ones.
    candidates = _LATIN_AND_CJK + (_OTHER_ALPHABETS if re.search(rb"[\x80-\xff]{3}", sample) else ())
    return codec_of_label(chardet.detect(sample, include_encodings=candidates)["encoding"] or "") or "cp1252"


def to_utf8(markup: bytes, declared: str | None = None) -> bytes:
    """`declared` is the transport's codec. Bytes that the charset has no character for become U+FFFD."""
    codec = marked_codec(markup) or declared
    if codec is None and not markup.isascii() and _is_utf8(markup):
        return markup  # Its meta, if it says otherwise, dates from before it was decoded and saved.
    codec = codec or meta_codec(markup) or detected_codec(markup)
    return markup.decode(codec, "replace").encode(errors="replace")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def decode_text(raw: bytes) -> str:
    """For text that should be UTF-8, and may not be."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return to_utf8(raw).decode()


def encode_text(text: str) -> bytes:
    """UTF-8, with U+FFFD for a lone surrogate."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
