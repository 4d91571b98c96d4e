"""Why a reader could not deliver a page, and why it skipped a record that is none."""

BAD_RECORD = "bad_record"
NO_BODY = "no_body"
TOO_LARGE = "too_large"
TRUNCATED = "truncated"
DAMAGED = "damaged"
BAD_ENCODING = "bad_encoding"
UNREADABLE = "unreadable"
UNKNOWN_FORMAT = "unknown_format"

NO_TEXT = "no_text"  # Found by a later stage.

NOT_A_TABLE = "not_a_table"
NOT_HTML = "not_html"
NO_MARKUP_FIELD = "no_markup_field"
REDIRECT = "redirect"
NOT_MODIFIED = "not_modified"
