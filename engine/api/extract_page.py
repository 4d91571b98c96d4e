"""`pagekin.extract_page`."""

from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.sniffing import PAGE, STATUSES, sniff_page
from pagekin.engine.extraction.tables import TEXT, style_of
from pagekin.engine.extraction.text.page import PageText, read_page
from pagekin.engine.readers.decoding.charsets import encode_text, to_utf8
from pagekin.engine.readers.statuses import TOO_LARGE
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options

_LARGEST = Options().max_page_size


def extract_page(
    html: str | bytes,
    url: str | None = None,
    format: str = "text",
    *,
    links: bool = True,
    images: bool = False,
) -> dict[str, str]:
    """Extract one page's main text and metadata, with no crawl. Any thread or process may call it.

    The result has the columns of `extract`: `title`, `text`, `method`, `status`, `author`, `date`,
    `language`, `canonical_url` and `note`. What is unknown is empty.

    Args:
        html: The markup, and never a path. Bytes are decoded as a browser would decode them.
        url: The page's address, against which its links are resolved.
        format: The form of the main text: "text", "markdown" or "html".
        links: False keeps only the text of links, in Markdown and HTML.
        images: True keeps images and their captions, in Markdown and HTML.
    """
    style = style_of(format, TEXT, links, images)
    if not isinstance(html, str | bytes | bytearray | memoryview):
        raise UsageError(f"extract_page takes a page's markup, as str or bytes, not {type(html).__name__}")
    if not isinstance(url, str | None):
        raise UsageError(f"url must be text or None, not {type(url).__name__}")
    if len(html) > _LARGEST:
        return PageText(status=TOO_LARGE)._asdict()
    document = Document(encode_text(html) if isinstance(html, str) else to_utf8(bytes(html)), url)
    if (status := sniff_page(document.page)) != PAGE:
        return PageText(status=STATUSES[status])._asdict()
    return read_page(document, style)._asdict()
