"""Pages judged with their site and their template."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import pagekin
from pagekin.engine.encoding.pagetovec import piece_bits as bits
from pagekin.engine.hubs.own_parts import Own, own_parts
from pagekin.engine.hubs.site_model import with_template
from pagekin.engine.pages.features import Ragged
from pagekin.kernels.arrays import offsets_of
from tests.hubs.pages import sentence


def links(rng, count):
    return "".join(f'<li><h3><a href="/s/{n}">{sentence(rng, 7)}</a></h3>' for n in range(count))


# No class marks these links as a margin, and the login box is on every page.
FRAME = f'<div><ul>{links(random.Random(0), 60)}</ul></div><form><input type="password"></form>'


def page(path, title, body):
    html = f"<title>{title} | Gazette</title>{FRAME}<main><h1>{title}</h1>{body}</main>"
    return {"url": f"https://a.example/{path}", "html": html}


def site():
    rng = random.Random(1)
    notes = [
        page(f"note/{n}", sentence(rng, 4), f"<div class=note><p>{sentence(rng, 40)}</p></div>")
        for n in range(8)
    ]
    return notes + [page(f"tag/{n}", f"Tag {n}", f"<ol class=list>{links(rng, 6)}</ol>") for n in range(5)]


def test_the_sites_frame_is_set_aside():
    assert pagekin.hubs.detect(site())["kind"].tolist() == ["content"] * 8 + ["hub"] * 5
    assert pagekin.hubs.detect(site()[:1])["kind"][0] == "hub"  # Alone, it is all links.


def test_a_threads_user_boxes_do_not_make_a_hub():
    rng = random.Random(4)

    def thread(number):
        subject, users = sentence(rng, 6), [sentence(rng, 2) for _ in range(3)]
        posts = "".join(
            f'<div class=post><div class=poster><h4><a href="/u/{n % 3}">{users[n % 3]}</a></h4>'
            f'<ul><li>Member<li><a href="/u/{n % 3}"><img src=a.png></a></ul></div>'
            f'<h5><a href="/m/{n}">Re: {subject}</a></h5>'
            f"<div class=inner>{sentence(rng, rng.randint(10, 50))}</div></div>"
            for n in range(12)
        )
        return page(f"topic/{number}", subject, posts)

    kinds = pagekin.hubs.detect([*map(thread, range(6)), *site()[8:]])["kind"].tolist()
    assert kinds == ["content"] * 6 + ["hub"] * 5


def test_items_that_every_product_suggests_do_not_make_a_hub():
    rng = random.Random(5)
    suggested = f"<ol class=more>{links(rng, 16)}</ol>"
    products = [
        page(f"p/{n}", sentence(rng, 4), f"<div class=item><p>{sentence(rng, 45)}</p></div>{suggested}")
        for n in range(5)
    ]
    kinds = pagekin.hubs.detect([*products, *site()])["kind"].tolist()
    assert kinds == ["content"] * 13 + ["hub"] * 5


def test_a_hub_that_was_captured_often_keeps_its_links():
    front = f"<ol class=front>{links(random.Random(6), 12)}</ol>"
    captures = [page("", "Front page", f"{front}<p>At {hour}:00</p>") for hour in range(5)]
    assert pagekin.hubs.detect([*captures, *site()])["kind"].tolist()[:5] == ["hub"] * 5


@pytest.mark.parametrize(
    "odd",
    [
        page("x", "Members", '<div class="login"><input name=user><input type=password></div>'),
        page(
            "x",
            "Your order",
            '<table class="cart"><tr><td><a href="/p">A kite of many colours, '
            "with its line and a spare reel</a><td>1</table>",
        ),
        page("x", "Warenkorb", "<p>Noch ist hier nichts.</p>"),
        page("x", "Bridges", f"<textarea>{sentence(random.Random(2), 90)}</textarea>"),
        page("x", "Write to us", "<label>Name</label><input><input type=email><textarea></textarea>"),
        page("x", "Page not found", f"<ul>{links(random.Random(3), 9)}</ul>"),
        {**page("x", "Sorry", f"<ul>{links(random.Random(3), 9)}</ul>"), "status": 404},
        {"url": "https://a.example/x", "html": '<div id=app></div><script src="app.js"></script>'},
    ],
    ids=["login", "cart", "empty cart", "editor", "form", "soft 404", "404", "shell"],
)
def test_other_pages_are_never_seeds(tmp_path, odd):
    table = pagekin.hubs.detect([*site(), odd], seeds=tmp_path / "seeds.txt", threshold=0)
    assert table["kind"].tolist() == ["hub"] * 13 + ["other"]
    assert odd["url"] not in (tmp_path / "seeds.txt").read_text().split()


def test_a_manuals_page_on_checkout_is_content():
    text = "".join(f"<p>{sentence(random.Random(n), 70)}</p>" for n in range(5))
    assert pagekin.hubs.detect([*site(), page("x", "Checkout", text)])["kind"].iloc[-1] == "content"


def test_a_template_sways_a_doubtful_page_but_not_a_clear_one():
    logits = with_template(np.array([-3.0] * 20 + [1, 5, 1]), np.array([0] * 22 + [-1]))
    assert (logits[20:] > 0).tolist() == [False, True, True]


def test_stored_pages_get_the_verdicts_of_raw_ones(tmp_path):
    stored = pagekin.encode(site(), tmp_path / "store", features=["vectors"])
    assert pagekin.hubs.detect(stored)["score"].tolist() == pagekin.hubs.detect(site())["score"].tolist()


def test_a_corpus_from_1_0_0_is_judged_a_page_at_a_time():
    here = Path(__file__).parent
    table = pagekin.hubs.detect(here.parent / "store/version_1", model=here / "model-v2.npz")
    assert table["score"][:2].tolist() == pytest.approx([0.04559, 0.246653], abs=1e-5)  # As in 1.0.0.


@pytest.mark.parametrize("seed", range(5))
def test_own_text_is_what_most_distinct_pages_lack(seed, monkeypatch):
    monkeypatch.setattr("pagekin.engine.hubs.own_parts._PAGES_AT_ONCE", 4)
    rng = random.Random(seed)
    texts = [rng.getrandbits(bits.TEXT_BITS) | length << bits.LENGTH_SHIFT for length in range(1, 9)]
    pages = [rng.sample(texts, rng.randint(1, 8)) for _ in range(24)]
    pages += pages[:6]
    sites = np.array([rng.choice([-1, 0, 0, 0, 1, 1, 2]) for _ in pages])
    pieces = Ragged(offsets_of(np.array(list(map(len, pages)))), np.concatenate(pages))
    templates = np.array([rng.choice([-1, 2 * site, 2 * site, 2 * site + 1]) for site in sites]).clip(-1)
    sums, varying, has_frame = own_parts(pieces, sites, templates, 2)
    for row, own in enumerate(pages):
        distinct = {frozenset(other) for other, s in zip(pages, sites, strict=True) if s == sites[row] >= 0}
        seen = Counter(text for other in distinct for text in other)
        kept = [text for text in own if len(distinct) < 4 or 2 * seen[text] <= len(distinct)]
        assert has_frame[row] == (len(distinct) >= 4)
        assert sums[row, Own.TEXT] == length_of(kept)
        frame = {text for text in texts if 2 * seen[text] > len(distinct)}
        alike = {
            frozenset(other) - frame
            for other, t in zip(pages, templates, strict=True)
            if t == templates[row] >= 0
        }
        left = [text for text in kept if 2 * sum(text in other for other in alike) <= len(alike)]
        has_say = len(distinct) >= 4 and len(alike) >= 4 and length_of(left) >= length_of(kept) / 10
        assert varying[row, Own.TEXT] == length_of(left if has_say else kept)


def length_of(texts):
    return sum(text >> bits.LENGTH_SHIFT for text in texts)
