import html
import json
import random

import pytest

import pagekin
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.text.posts import find_posts

NAMES = ("ada", "Bo Li", "cy_77", "Дима")
SHAPES = {
    "cards": """<div class="post p{n}"><dl class=profile><dt><a href="/member?u={n}">{name}</a><dd>Member
        <dd>Joined: Jan 5, 2011</dl><p class=when>March {day}, 2020 10:15</p>
        <div class=text>{text}</div></div>""",
    "rows": """<tr><td><b>{name}</b> {day}.03.2020 10:15</td></tr><tr><td>{text}</td></tr>""",
    "avatars": """<div class=a><div class=b><img src=x alt="{name}"><div class=c>{name}</div>
        <div class=d>{day}.03.2020 10:15</div></div><div class=e>{text}</div></div>""",
    "cited": """<article class=entry><header><time>March {day}, 2020 - 10:15 am</time>
        <cite>{name}</cite></header><p>{text}</p></article>""",
    "printed": """<div class=head>Title: <b>Pump {n}</b><br>Post by: <b>{name}</b>
        on <b>March {day}, 2020 10:15</b></div>
        <div class=words>{text}</div>""",
    "signed": """<div class=answer><div class=text>{text}</div>
        <div class=user-card><div>edited <span title="2021-01-01 10:00Z">later</span></div>
        <div><a href="/users/9">Editor {n}</a></div></div>
        <div class=user-card><div>answered <span title="2020-03-{day} 10:00Z">then</span></div>
        <div><a href="/users/{n}">{name}</a></div></div></div>""",
}


def text(number):
    return f"Message {number} says that the pump on the eastern well needs a new seal, and soon. " * 2


def posts_of(body):
    document = Document(f"<h1>The pump</h1>{body}".encode())
    return document, find_posts(document, document.blocks["letters"] > 100)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_post_has_its_own_author_and_date(shape):
    chance = random.Random(3)
    for count in (2, 3, 12):
        wanted = [(NAMES[n] if n < 3 else chance.choice(NAMES), 13 + n) for n in range(count)]
        body = "".join(
            SHAPES[shape].format(n=n, name=name, day=day, text=text(n))
            for n, (name, day) in enumerate(wanted)
        )
        document, posts = posts_of(f"<table>{body}</table>" if shape == "rows" else f"<div>{body}</div>")
        assert [post[1:] for post in posts] == [(name, f"2020-03-{day}") for name, day in wanted]
        texts = document.blocks["first"][document.blocks["letters"] > 100].tolist()
        assert all(post[0] < node for post, node in zip(posts, texts, strict=True))
        assert all(post[0] > node for post, node in zip(posts[1:], texts, strict=False))


def test_replies_may_nest_and_a_vague_date_stays_as_shown():
    reply = "<li class=reply><b class=author>{0}</b> <i>{1} days ago</i><p>{2}</p><ul>"
    body = "<ul>" + "".join(reply.format(name, n + 2, text(n)) for n, name in enumerate(NAMES))
    assert [post[1:] for post in posts_of(body)[1]] == [
        (name, f"{n + 2} days ago") for n, name in enumerate(NAMES)
    ]


@pytest.mark.parametrize(
    "item",
    [
        "<h2>Version 1.{n}.0</h2><p>March 1{n}, 2020</p><p>{text}</p>",
        '<div><h2><a href="/{n}">A story with number {n}</a></h2>'
        "<p><a rel=author>ada</a> May {n}, 2020<p>{text}</div>",
        '<div class=row><div><a href="/t/{n}">Which seal fits pump {n}?</a></div>'
        "<p><a class=username>ada{n}</a> May {n}, 2020 10:15<p>{text}</div>",
        "<p>{text}</p>",
    ],
)
def test_other_pages_have_no_posts(item):
    assert posts_of("".join(item.format(n=n, text=text(n)) for n in range(1, 6)))[1] == []


def test_the_counts_of_an_index_are_no_posts():
    rows = "".join(
        f"""<tr><td><a href=/t/{n}>Seal {n}</a><td><p>{n}21 Replies<p>{n}4000 Views
        <td>May {n}, 2020 10:15 <a class=username>ada{n}</a>"""
        for n in range(1, 7)
    )
    table = pagekin.extract([{"id": "a", "html": f"<table>{rows}</table>"}], type="post")
    assert table["status"].tolist() == ["no_match"]


@pytest.mark.parametrize(
    "holder", ['<div hidden data-preloaded="{escaped}"></div>', "<script>{plain}</script>"]
)
def test_posts_that_are_only_preloaded_are_read(holder):
    posts = [
        {"user": {"name": name}, "created_at": f"2020-03-1{n}T10:00:00Z", "body_html": f"<p>{text(n)}</p>"}
        for n, name in enumerate(NAMES)
    ]
    others = [each | {"title": "Another topic"} for each in posts * 2]
    plain = json.dumps({"topic": json.dumps({"posts": posts, "suggested": others})})
    pages = [
        {"id": "a", "html": "<div id=app></div>" + holder.format(escaped=html.escape(plain), plain=plain)}
    ]
    assert pagekin.extract(pages, type="post")[["author", "date", "text"]].to_numpy().tolist() == [
        [name, f"2020-03-1{n}", text(n).strip()] for n, name in enumerate(NAMES)
    ]
    assert pagekin.extract(pages)["text"][0] == "\n\n".join(text(n).strip() for n in range(len(NAMES)))
    assert (
        f"**Bo Li**, 2020-03-11\n\n{text(1).strip()}" in pagekin.extract(pages, format="markdown")["text"][0]
    )


def test_a_box_of_recent_posts_and_a_long_signature_are_no_part_of_a_thread():
    recent = "<nav><div class=entry><p><a class=username>Zed</a><p>May 1, 2024 10:15<p>on a leak</div></nav>"
    posts = "".join(
        f"""<div class=entry><a class=username>{name}</a> <i>March 1{n}, 2020 10:15</i>
        <div class=words>{text(n)}</div><div class=below><div>Logged</div>
        <div class=signature>{text(n + 4) * 3}</div></div></div>"""
        for n, name in enumerate(NAMES)
    )
    table = pagekin.extract([{"id": "a", "html": f"{recent}<main>{posts}</main>"}], type="post")
    assert table[["author", "text"]].to_numpy().tolist() == [
        [name, text(n).strip()] for n, name in enumerate(NAMES)
    ]


@pytest.mark.parametrize(("shown", "count"), [("il y a 3 jours", 4), ("arity a", 0)])
def test_words_that_end_as_a_french_date_begins_are_no_date(shown, count):
    post = "<div class=entry><a class=username>{}</a> <i>{}</i><div class=words>{}</div></div>"
    body = "".join(post.format(name, shown, text(n)) for n, name in enumerate(NAMES))
    assert [post[2] for post in posts_of(body)[1]] == [shown] * count
