"""Taking the request out of a record, as it may hold the cookies and passwords of whoever crawled."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from pagekin.engine.filtering.rereading import Page
from pagekin.engine.pages.addresses import without_credentials
from pagekin.engine.readers.batching import Request
from pagekin.engine.readers.records.fields import plain_name
from pagekin.engine.readers.records.reader import stored_bytes
from pagekin.engine.readers.records.responses import EXCHANGE
from pagekin.engine.settings.options import Options

# These match plain names, whose levels are parted by dots.
_CREDENTIAL = re.compile(
    r"(?:.*\.)?(?:(?:proxy)?authorization|(?:request|session)?cookie(?:s|params|jar)?|http(?:user|pass)"
    r"|x(?:api|auth|access|csrf|xsrf|session)(?:key|token)|curlcommand|commandline)(?:\..*)?"
)
_OF_REQUEST = re.compile(
    r"(?:.*\.)?(?:(?:raw|http)?requests?(?:raw|headers?|body|data)?|req(?:headers|body)?|postdata|formdata)(?:\..*)?"
)
_HARMLESS = re.compile(r".*\.(?:url|uri|endpoint|loadedurl|method|id|source|depth|tag|attribute)")
_REQUEST_LINE = re.compile(rb"^[A-Z]{3,7} \S+ HTTP/[\d.]+[ \t\r]*$", re.MULTILINE)
_NAMED_HEADER = re.compile(r"""(?i)(?<!set.)(?:cookie|authorization|x-api-key|x-auth-token)["']?\s*[:,]""")
_GONE = object()


class RequestRemover:
    """`left_out` counts the fields that went, by name. Those in `--keep` stay."""

    def __init__(self, options: Options) -> None:
        self._kept = set(map(plain_name, options.keep))
        self._request = Request(options)
        self.left_out = Counter[str]()

    def without_request(self, page: Page) -> Page:
        if not isinstance(page.record, dict):  # Only its page is copied.
            return page
        self._page, self._was_cut = page, False
        self._roles = {plain_name(name): role for role, name in page.roles}
        record = self._cleaned(page.record, "")
        record = {} if record is _GONE else record
        if (
            self._was_cut and page.url and record.get("url") is None
        ):  # The request may have said where it was.
            record["url"] = page.url
        return page._replace(record=record)

    def _cleaned(self, value: Any, name: str) -> Any:
        plain, is_secret = _meaning(name)
        role = self._roles.get(plain)
        if plain in self._kept or value is None or role in ("id", "URL"):
            return value
        if role == "markup":
            if not self._holds_request(value):
                return value
            self._was_cut = True
            return self._page.as_response().decode(errors="replace")
        if "header" in plain and _is_credential_header(value):
            is_secret = True
        elif isinstance(value, dict) and value:
            items = (
                (key, self._cleaned(item, f"{name}.{key}" if name else str(key)))
                for key, item in value.items()
            )
            return {key: item for key, item in items if item is not _GONE} or _GONE
        elif isinstance(value, list) and value:
            return [item for each in value if (item := self._cleaned(each, name)) is not _GONE] or _GONE
        if is_secret or self._holds_request(value):
            self.left_out[name] += 1
            return _GONE
        return without_credentials(value) if isinstance(value, str) else value

    def _holds_request(self, value: Any) -> bool:
        body = stored_bytes(value, self._request)[0]
        return isinstance(body, bytes) and bool(EXCHANGE.match(body) and _REQUEST_LINE.search(body))


@lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[str, bool]:
    """A field's plain name, and whether that shows it to be a credential or a part of a request."""
    plain = plain_name(name)
    return plain, bool(
        _CREDENTIAL.fullmatch(plain) or (_OF_REQUEST.fullmatch(plain) and not _HARMLESS.fullmatch(plain))
    )


def _is_credential_header(value: Any) -> bool:
    """For headers as text, and for one that is a pair, or an object with a name and a value."""
    if isinstance(value, dict):
        value = (value.get("name") or value.get("key"), None)
    if isinstance(value, list | tuple):
        return len(value) == 2 and bool(_CREDENTIAL.fullmatch(plain_name(str(value[0])[:40])))
    return isinstance(value, str | bytes) and bool(_NAMED_HEADER.search(str(value)))
