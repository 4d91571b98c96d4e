"""Fuzzes the `Document` and its writers, compiled with bounds checks: `python -m tests.fuzz.writers`.

Rendered Markdown must say what the HTML does. The branches of the Python parts guide the fuzzer.
"""

from tests.fuzz.running import check_bounds, fuzz

KINDS = b"""<h2>a<a href=#a>#</a></h2><p>2<sup>48</sup> <del>$1</del>
<math><mfrac><mn>3</mn><mi>x</mi></mfrac></math>
<mjx-container><svg><g data-mml-node=msup><path data-c=32></path></g></svg></mjx-container>
<div class="language-c"><table><tr><td class=gutter>1<td><pre><span class=line>a</span></pre></table></div>
<p hidden id=b>c<img srcset="a 1x"><a href="../x y?&amp;">\\(a\\) $b$</a><script type=math/tex>x</script>"""


def check(data: bytes) -> None:
    import random

    import numpy as np

    from pagekin.engine.document.tree import Document
    from pagekin.engine.document.writing.writer import Style, one_line, write
    from tests.document.writing import oracle

    document, chance = Document(data, "https://ann:secret@a.example/b/c"), random.Random(data)
    count = len(document.nodes)
    assert all(first < stop <= count for first, stop in document.blocks[["first", "stop"]].tolist())
    assert "\n" not in one_line(document, chance.randrange(count))
    for cuts in ([0, count], sorted(chance.sample(range(count + 1), 4))):
        spans = np.array(cuts, np.int32).reshape(-1, 2)
        posts = [(node, "Ann", None) for node in chance.sample(range(count), chance.randrange(2))]
        text, html, markdown = (
            write(document, spans, Style(form, images=True), posts) for form in ("text", "html", "markdown")
        )
        assert not {*text, *html, *markdown} & {*map(chr, range(32))} - {"\t", "\n"}
        assert b"secret" in data or "secret" not in html
        ours, rendered = oracle.Reading(html), oracle.Reading(oracle.renderer().render(markdown))
        assert ours.attributes | rendered.attributes <= oracle.SAFE_ATTRIBUTES
        assert ours.tags | rendered.tags <= {*oracle.SAFE_TAGS.split(), "s", "thead", "tbody"}
        has_tex = any(sign in markdown for sign in ("$", "\\(", "\\[", "\\begin{"))
        if not has_tex and data.isascii() and "<su" not in html:
            assert oracle.difference(html, markdown, oracle.renderer()) is None


if __name__ == "__main__":
    check_bounds()
    from tests.document.writing.oracle import pages

    guides = [f"document.writing.{name}" for name in ("writer", "inserts", "formulas", "layouts", "images")]
    fuzz(check, [*guides, "document.links"], [KINDS, *(page.encode()[:600] for page in pages(0, 150))], 600)
