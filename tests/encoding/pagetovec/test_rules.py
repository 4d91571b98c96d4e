import numpy as np
import pytest

import pagekin
from pagekin.engine.encoding.pagetovec.strip import strip
from tests.encoding.pagetovec import oracle

MARK = "<a href=end></a>"  # Shows where the cells end, so that a 0 differs from no cell.
LINK, TEN, FIVE = [-1], [1] * 10, [1] * 5


def han(count):
    return "字" * count


def cells(markup, **options):
    vector = pagekin.vectors([f"<html><body>{markup}{MARK}</body></html>"], **options)[0].tolist()
    return vector[: max(at for at, cell in enumerate(vector) if cell)]


RULES = {
    f"<a href=x>{han(5)}</a>": LINK,
    f"<a href=x>{han(4)}</a>": [0],
    "<a href=x>abcde fghij</a>": LINK,
    "<a href=x>abcde &nbsp; fgh&eacute;</a>": [0],
    "<a href=x> <img src=a.jpg> </a>": LINK,
    "<a href=''></a>": LINK,
    "<a>a long enough text</a>": [0],
    f"<a href={'é' * 256}></a><a href={'x' * 257}></a><a href={'&amp;' * 256}></a>": [-1, 0, -1],
    "<a href=x>Please <b>LOGIN</b> here</a><a href=x>Navigating the roads</a>": [0, -1],
    f"<h1>{han(5)}</h1><h2>{han(5)}</h2><h2>{han(4)}</h2>": [*TEN, *TEN, 0],
    f"<h2><a href=x>{han(9)}</a></h2>": LINK,
    f"<h2>{han(9)}<a href=x></a></h2>": [*TEN, -1],
    f"<h3>{han(9)}</h3><h3>{han(16)}</h3>": [0, 1],
    f"<p>{han(15)}</p><p></p><p>{han(16)}</p>": [0, 0, 1],
    f"<p>{han(63)}</p><p></p><p>{han(64)}</p>": [1, 0, 1, 1],
    f"<p>{'a' * 31}</p><p>{'я ' * 32}</p><p></p><pre>{'<b>ab</b>' * 96}</pre>": [0, 1, 0, 1, 1, 1],
    f"<p>{han(40)}<a href=x>{han(99)}</a><b>{han(24)}</b></p>": [1, 1, -1],
    f"<div>{han(64)}</div><div>short</div><div></div>": [1, 1, 0],
    f"<div>{han(8)}<!-- c -->{han(8)}<hr>short</div>": [1],
    f"<p>{han(16)}</p> <br><br><br><h2>x</h2>": [1, 1, 1, 0],
    "<div><br></div><span></span><br><span></span>": [],
    "<img src=a.JPG?w=1><img src=a.png width=180><img src=a.webp height=50%><img src=a.avif#b>": FIVE * 4,
    "<img src=a.gif data-src=a.jpeg><img src='data:image/png;base64,AA' style='max-width:9px'>": FIVE * 2,
    "<img src=a.gif><img src=a.svg?x.png><img src=apng><img>": [0] * 4,
    "<img src=a.jpg width=179><img src=a.jpg height=20px><img src=a.jpg style='top:0; width : 17.5px'>": [0]
    * 3,
    "<video><source src=a.mp4><p>Sorry</p></video><audio></audio><embed src=a.swf>": TEN * 3,
    "<iframe src='https://www.youtube.com/embed/1'></iframe><iframe src=map.html></iframe>": TEN,
    "<script>jwplayer('a').setup()</script><script src=Player.js></script><script>player = f(1)</script>": TEN
    * 2,
    "<nav><p></p></nav><footer><p></p></footer><noscript><p></p></noscript><input value=x>": [],
    "<select><option>one</option></select><style>p {}</style><!-- <p></p> --><svg><text>a</text></svg>": [],
    "<div class='x top-NAV'><p></p></div><p id=ad_1></p>": [],
    "<p class=header></p><p class=ad1></p><p class='éad'></p><p title=nav></p>": [0] * 4,
    "<p class='ad video'></p><p id=nav class=embed-box></p><p class='audio-footer'></p>": [0] * 3,
    f"<div class=has-sidebar><h1>{han(9)}</h1><div class=sidebar><h1>{han(5)}</h1></div></div>": TEN,
}


@pytest.mark.parametrize("markup", RULES, ids=range(len(RULES)))
def test_each_rule(markup):
    assert cells(markup) == RULES[markup]
    page = f"<html><body>{markup}</body></html>"
    assert pagekin.vectors([page])[0].tolist() == oracle.vector(page)


def test_an_anchor_left_open_does_not_swallow_the_page():
    body = f"<div><p>{han(16)}</p><a href=y></a></div>"
    assert cells(f"<div><a name=top />{body}</div>") == cells(f"<div><a href=x>{body}</div>") == [1, -1]


def test_the_head_and_the_classes_of_body_count_for_nothing():
    head = f"<head><title>{han(40)}</title><script>new Player()</script></head>"
    plain, dressed = pagekin.vectors([f"<p>{han(16)}</p>", f"{head}<body class=nav><p>{han(16)}</p></body>"])
    assert plain.tolist() == dressed.tolist() == [1] + [0] * 511


def test_keywords_can_be_replaced():
    markup = "<p class=nav></p><a class=promo-box href=x></a><a href=x>ВОЙТИ на сайт сейчас</a>"
    markup += "<a href=x>请先登录网站</a>"
    assert cells(markup) == [-1, -1, -1]
    assert cells(markup, boilerplate=["Promo-Box", "войти", "登录"]) == [0, 0, 0]
    assert cells(markup, boilerplate=[]) == [0, -1, -1, -1]


@pytest.mark.parametrize("words", [[""], [3], ["a\0"]])
def test_a_keyword_must_be_a_word(words):
    with pytest.raises(pagekin.UsageError, match="boilerplate"):
        pagekin.vectors(["<p>"], boilerplate=words)


def test_shrinking_takes_zeros_then_links_in_proportion_then_samples():
    def text(count):
        return f"<p>{han(32 * count)}</p>"

    zeros, links, samples = pagekin.vectors(
        [
            text(300) + "<p></p>" * 900 + MARK * 200,
            MARK * 301 + "<p></p>" + text(310) + MARK * 101,
            text(1023) + MARK * 50 + text(1024),
        ]
    ).tolist()
    assert zeros == [1] * 300 + [0] * 12 + [-1] * 200
    assert links == [-1] * 151 + [1] * 310 + [-1] * 51
    assert samples == [1] * 512


def test_an_unusable_page_keeps_its_place():
    vectors = pagekin.vectors([MARK, b"no tags, only a long stretch of plain text that is no page", MARK])
    assert (vectors.dtype, vectors.shape) == (np.int8, (3, 512))
    assert np.count_nonzero(vectors, axis=1).tolist() == [1, 0, 1]


def test_strip():
    vector = np.array([1] * 200 + [-1] * 184 + [0] * 128, np.int8)
    assert strip(vector, 8) == "###---.."
    assert len(strip(vector, 70)) == 70
