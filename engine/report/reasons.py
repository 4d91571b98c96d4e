"""Why a page is unusable, or a record was skipped, in words."""

_UNUSABLE = {
    "bad_record": "The record could not be parsed, or its markup is not text",
    "no_body": "The record has no markup, or the response has no body",
    "too_large": "The page is over the limit of size",
    "truncated": "The page was cut off before its end",
    "damaged": "The file is damaged here: corrupt compression, or a wrong checksum",
    "bad_encoding": "The body is not in the content encoding that it declares",
    "unreadable": "The file could not be opened, or is encrypted",
    "unknown_format": "The file is in a format that holds no pages",
    "empty": "The page is empty, or only white space",
    "binary": "The body is binary data, such as an image or a PDF",
    "no_tags": "The body is plain text, with no HTML tag",
    "no_text": "The page has no main text",
    "too_complex": "The page has too many different tags or classes",
}
_SKIPPED = {
    "not_html": "Images, scripts and other files that are not HTML",
    "no_markup_field": "Records with no field that holds markup",
    "redirect": "Redirects to another address",
    "not_modified": "Responses that say that a page has not changed (HTTP 304)",
    "frame": "Frames inside a saved page",
    "dataset_metadata": "Files that describe a Parquet data set",
    "not_a_table": "Files that hold no table, in a folder of tables",
    "link": "Links in a tar file",
    "sparse": "Sparse files in a tar file",
    "warcinfo": "WARC records that describe the archive",
    "request": "WARC records of what the crawler asked for",
    "metadata": "WARC records of the crawler's own notes",
    "revisit": "WARC records that point to an earlier copy",
    "conversion": "WARC records of content in another form, such as plain text",
    "continuation": "WARC records that continue an earlier one",
    "unknown_type": "WARC records of an unknown type",
}


def why_unusable(status: str) -> str:
    return _UNUSABLE.get(status, "The page could not be used")


def why_skipped(reason: str) -> str:
    return _SKIPPED.get(reason, "Records that are not pages")
