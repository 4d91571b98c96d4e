"""The errors that users see, each as one line. No error or warning shows a URL's credentials."""

import logging

from pagekin.engine.settings.redaction import redact_record, redacted

logging.getLogger("pagekin").addFilter(redact_record)  # Here, as every command and function imports this.


class PagekinError(Exception):
    """The work failed. The command exits with status 1."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redacted(each) if isinstance(each, str) else each for each in args))


class UsageError(PagekinError, ValueError):
    """The call is wrong: a bad option or a missing path. The command exits with status 2."""
