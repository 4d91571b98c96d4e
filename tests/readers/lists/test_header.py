import pytest

from pagekin.engine.readers.lists.header import find_header


def naming(row, below):
    return None if "<" in "".join(row) else len({"url", "html"} & {cell.strip().lower() for cell in row})


@pytest.mark.parametrize(
    ("text", "row", "delimiter"),
    [
        ("url,html\nu,<p>", 0, ","),
        ("HTML, by page\n\nURL;HTML\nu;<p>", 2, ";"),
        ("sep=:\r\nurl:html\r\n", 1, ":"),
        ('"url"\t"html"\nu\t<p>\nv\t<p>\nurl,html,x', 0, "\t"),
        ("html\n<p>", 0, ","),
    ],
)
def test_the_header_is_found_below_titles_and_above_data(text, row, delimiter):
    header = find_header(text.splitlines(keepends=True), naming)
    assert (header.row, header.delimiter, header.cells[-1].lower()) == (row, delimiter, "html")


def test_a_table_may_have_no_header():
    assert find_header(["a,b", "c," + "d" * 200_000], naming) is None
    assert find_header([], naming) is None
