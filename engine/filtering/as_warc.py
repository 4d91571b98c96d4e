"""Pages as WARC records: copied whole if they came from one, and else made."""

import hashlib
import re
import uuid
from typing import Any
from urllib.parse import quote

from fastwarc.warc import WarcRecordType

from pagekin.engine.files.warc import new_record, serialised
from pagekin.engine.filtering.rereading import HTML_TYPE, Page
from pagekin.engine.readers.decoding.charsets import encode_text
from pagekin.engine.readers.records.responses import Headers
from pagekin.engine.settings.version import __version__

_RESPONSE = "application/http; msgtype=response"
_RECORD_ID = re.compile(r"<[a-zA-Z][\w+.-]*:[!-;=?-~]+>")
# These name records that are not copied. A warcinfo record is not, as it may hold the crawler's passwords.
_REFERENCE = re.compile(rb"(?im)^WARC-(?:Warcinfo-ID|Concurrent-To|Refers-To)[ \t]*:.*\n(?:[ \t].*\n)*")
_LINE_BREAKERS = re.compile(r"[\0-\x1f\x7f\x85\u2028\u2029]")


def info_record() -> bytes:
    about = f"description: pages kept by pagekin filter\r\nsoftware: pagekin/{__version__}\r\n"
    return serialised(new_record(WarcRecordType.warcinfo, "application/warc-fields", about.encode()))


def page_record(page: Page) -> bytes:
    if isinstance(page.record, tuple):
        header, content = page.record
        # A record whose line ends were converted is shorter than it says, and would swallow the next.
        stated = Headers(header, header.lower()).get(b"content-length")
        if header.startswith(b"WARC/") and int(stated) == len(content):
            return b"".join((_REFERENCE.sub(b"", header), content, b"\r\n\r\n"))
        if not header.startswith(b"WARC/") and content.startswith(b"HTTP/"):  # From ARC.
            record = new_record(WarcRecordType.response, _RESPONSE, content)
            if date := re.search(rb"WARC-Date: (\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)", header):
                record.headers["WARC-Date"] = (b"%s-%s-%sT%s:%s:%sZ" % date.groups()).decode()
            return serialised(_named(record, page))
    digest = hashlib.sha1(page.markup, usedforsecurity=False).digest()
    if not (page.url or "").lower().startswith(("http:", "https:")):
        return serialised(_named(new_record(WarcRecordType.resource, HTML_TYPE, page.markup), page), digest)
    return serialised(
        _named(new_record(WarcRecordType.response, _RESPONSE, page.as_response()), page), digest
    )


def _named(record: Any, page: Page) -> Any:
    """A record's id must be a URI, so any other id gets a header of its own."""
    if _RECORD_ID.fullmatch(page.id):
        record.headers["WARC-Record-ID"] = page.id
    else:
        record.headers["WARC-Record-ID"] = f"<{uuid.uuid4().urn}>"
        record.headers["Page-ID"] = _one_line(page.id)
    record.headers["WARC-Target-URI"] = _one_line(page.url or f"urn:pagekin:{quote(encode_text(page.id))}")
    return record


def _one_line(text: str) -> str:
    return _LINE_BREAKERS.sub(lambda found: quote(found[0]), encode_text(text).decode())
