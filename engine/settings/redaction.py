"""Taking the user name and password out of every URL in a message."""

import logging
import re

# What follows a URL's `//`, up to its host. The second branch is a password with a raw `/`, `?` or `#`,
# which shows as a port that is no number; `::` chains two URLs. `{0}` is other characters that end a URL.
USER_INFO = r"(?:[^/?#{0}]*@|[^/?#:\[{0}]*+:(?!:|[0-9]*+(?:[/?#{0}]|$))[^@{0}]{{0,256}}+@(?:[^/?#{0}]*@)?)"
_IN_TEXT = re.compile("(?<=://)" + USER_INFO.format(r"\s"))


def redacted(text: str) -> str:
    return _IN_TEXT.sub("", text) if "@" in text else text


def redact_record(record: logging.LogRecord) -> bool:
    """A filter for a logger."""
    if (clean := redacted(message := record.getMessage())) != message:
        record.msg, record.args = clean, ()
    return True
