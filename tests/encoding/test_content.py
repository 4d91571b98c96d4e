import pytest

from pagekin.engine.encoding.content import visible_text
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<title>T</title><style>p{}</style><p>a<script>x</script> b<!-- c --></p>", "a b"),
        ("<ul><li>one</li><li>two<br>three</li></ul><td>four", "one two three four"),
        ("<p>un<b>bro<i>ken</i></b> w<!-- -->ord</p>", "unbroken word"),
        ("<p>\n a&nbsp;&amp;\t дом </p>", "a & дом"),
        ('<p>a</p><p hidden>b</p>c<p style="color:red; DISPLAY: none">d</p><p style="top:0">e', "a c e"),
        ('<body style="display:none"><p>shown by a script', "shown by a script"),
        ("<template><p>a</p></template><noscript>b</noscript><iframe>c</iframe>", ""),
        ("<html><body>a</body></html><p>b", "a b"),
        ('<?xml version="1.0" encoding="iso-8859-1"?><p>é', "é"),
    ],
)
def test_visible_text(markup, text):
    assert visible_text(markup.encode()).decode() == text


def test_a_page_that_lxml_would_cut_has_a_status_and_no_features():
    pages = ["<p>é</p>", "<div>" * 3000 + "lost", "<br>"]
    corpus = load_corpus(pages, ["html", "text"], Options())
    assert corpus.rows.statuses == ["ok", "nested too deeply for lxml", "ok"]
    for name, expected in {"html": [pages[0], "", "<br>"], "text": ["é", "", ""]}.items():
        assert [corpus.ragged(name).row(i).tobytes().decode() for i in range(3)] == expected
