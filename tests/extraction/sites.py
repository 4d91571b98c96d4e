"""Made sites, with the right answers. No class says what its element is for."""

import random

LATIN = [
    "amber",
    "brook",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "haven",
    "inlet",
    "juniper",
    "kelp",
    "lagoon",
    "meadow",
    "nectar",
    "orchard",
]
SCRIPTS = {
    "latin": LATIN,
    "cyrillic": ["берег", "ветер", "город", "дерево", "зима", "камень", "облако", "поле", "река", "солнце"],
    "chinese": ["山水", "春天", "河流", "城市", "朋友", "学校", "天空", "花园", "道路", "音乐"],
}


def prose(seed, count, words=LATIN):
    return " ".join(random.Random(str(seed)).choices(words, k=count))


def framed(title, body, site="Site"):
    menu = "".join(f'<li><a href="/{word}">{word} section</a></li>' for word in LATIN[:6])
    return (
        f"<html><head><title>{title} | {site}</title><script>var a = 1</script></head><body>"
        f'<div class="k1"><ul>{menu}</ul></div>{body}'
        '<div class="k2"><p>All that is here may be copied, if its source is named each time.</p></div>'
        "</body></html>"
    )


def date(number):
    return f"{1 + number % 27} May {2001 + number % 20}"


def article(number, words=LATIN, comments=3, body_class="k5", comment_class="k9", more=""):
    title = f"{prose((number, 't'), 3, words)} {number}"
    paragraphs = [prose((number, each), 60 + number, words) for each in range(4)]
    said = "".join(
        f'<li class="k7"><div class="k8"><a href="/u">{prose((number, each, "u"), 1)}</a> <span class="k0">'
        f'{date(number + each)}</span></div><div class="{comment_class}">'
        f"<p>{prose((number, each, 'c'), 30, words)}</p></div></li>"
        for each in range(comments + number % 3)
    )
    share = '<div class="k6"><a href="/s">Share</a> <a href="/m">Send by mail</a></div>'
    related = "".join(
        f'<li><a href="/r">{prose((number, each, "r"), 5, words)}</a></li>' for each in range(3)
    )
    body = (
        f'<div class="k3"><h1>{title}</h1><p class="k4">By Ann on {date(number)}</p>'
        f'<div class="{body_class}">'
        f'{"".join(f"<p>{each}</p>" for each in paragraphs)}{more}{share}<ul class="j1">{related}</ul></div>'
        f"<ol>{said}</ol></div>"
    )
    return {
        "id": f"article-{number}",
        "html": framed(title, body),
        "title": title,
        "text": "\n\n".join(paragraphs),
    }


def thread(number):
    title, posts = (
        prose((number, "s"), 4),
        [prose((number, each, "p"), 25 + each) for each in range(2 + number % 5)],
    )
    rows = "".join(
        f'<table class="m1"><tr><td class="m2">{date(number + each)}, 10:{10 + each}</td></tr>'
        '<tr><td class="m3">'
        f'<a href="/u">{prose((number, each), 1)}</a><div>Posts: {number * each}</div></td><td class="m4">'
        f'<div id="m_{number}{each}">{post}</div><a href="/q">Quote</a></td></tr></table>'
        for each, post in enumerate(posts)
    )
    html = (
        f'<html><head><title>{title}</title></head><body><center class="m0"><h2>{title}</h2>{rows}</center>'
    )
    return {"id": f"thread-{number}", "html": html, "title": title, "text": "\n\n".join(posts)}


def question(number):
    """A thread whose first post has markup of its own."""
    title = prose((number, "s"), 4)
    first, *replies = (prose((number, each, "p"), 30 if each else 70) for each in range(2 + number % 5))
    items = "".join(
        f'<li class="k7"><div class="k8"><a href="/u">{prose((number, each), 1)}</a> '
        f'<span class="k0">{date(number + each)}</span></div><div class="k9"><p>{reply}</p></div></li>'
        for each, reply in enumerate(replies)
    )
    body = f'<h1>{title}</h1><p class="q1">Asked on {date(number)}</p><div class="q2"><p>{first}</p></div>'
    html = framed(title, f'<div class="q0">{body}<ol>{items}</ol></div>')
    return {"id": f"question-{number}", "html": html, "title": title, "text": "\n\n".join([first, *replies])}


def product(number, weight_label="Weight"):
    """Every fourth has no weight, every fifth an empty colour, and every seventh no price."""
    values = {
        "name": f"{prose((number, 'n'), 2).title()} {number}",
        "price": f"${10 + number}.{number % 10}0" * (number % 7 != 6),
        "weight": f"{number + 1} kg" * (number % 4 != 3),
        "colour": prose((number, "k"), 1) * (number % 5 != 4),
        "maker": prose((number, "m"), 2).title(),
        "code": f"A-{1000 + number}",
    }
    rows = [(weight_label, values["weight"])] * bool(values["weight"])
    rows += [("Colour", values["colour"]), ("Height", f"{number + 5} cm")]
    price = f'<span class="p3">Now {values["price"]} with tax</span>' * bool(values["price"])
    others = "".join(
        f'<li><a href="/o">other</a><span class="p3">Now ${each}.99 with tax</span></li>' for each in (1, 2)
    )
    body = (
        f'<div class="p1"><h1 itemprop="name">{values["name"]}</h1><div class="p2">{price}</div>'
        f"<table>{''.join(f'<tr><th>{label}</th><td>{value}</td></tr>' for label, value in rows)}</table>"
        f'<p class="p4"><b>Maker:</b> {values["maker"]}<br>Code: {values["code"]}</p></div>'
        f'<ul class="p5">{others}</ul>'
    )
    return {
        "id": f"product-{number}",
        "url": f"https://shop.example/p/{number}",
        "html": framed(values["name"], body, "Shop"),
        "values": values,
    }


def listing(number):
    items = [(f"{prose((number, each), 3)}", f"${number}.{each}5") for each in range(3 + number % 3)]
    cards = "".join(
        f'<article class="card{" first" * (not each)}"><h3 class="caption">'
        f'<a href="/p/{number}-{each}">{name}</a></h3>'
        f'<span class="cost">{cost}</span></article>'
        for each, (name, cost) in enumerate(items)
    )
    return {
        "id": f"listing-{number}",
        "html": f"<title>Page {number}</title><main>{cards}</main>",
        "items": items,
    }


def records(pages):
    return [{key: page.get(key) for key in ("id", "url", "html")} for page in pages]
