"""Writes crawl.jsonl and pages/: three invented sites, the same on each run.

Pages of one template differ as real ones do, in the lengths of lists and articles and in optional parts.
"""

import json
import random
from pathlib import Path

HERE = Path(__file__).parent
dice = random.Random(7)

WORDS = """copper kettle morning garden linen harbour slow roast cedar window market river stone quiet
bread winter lamp orchard paper salt walnut journey bright table wool simple north field clay honey"""
PEOPLE = ("ada", "bram", "chen", "dara", "emeka", "farah", "gus", "hana", "ivo", "june")


def words(least, most):
    return " ".join(dice.sample(WORDS.split(), dice.randint(least, most)))


def title():
    return words(2, 3).title()


def slug():
    return words(2, 3).replace(" ", "-")


def sentence():
    return words(5, 10).capitalize() + "."


def several(least, most, make):
    return "".join(make() for _ in range(dice.randint(least, most)))


def sometimes(markup):
    return markup if dice.random() < 0.5 else ""


def number():
    return dice.randint(100, 9999)


def day():
    return f"2024/{dice.randint(1, 12):02}/{dice.randint(1, 28):02}"


def links(*names):
    return "".join(f'<li><a href="/{name.lower()}">{name}</a></li>' for name in names)


def document(body):
    head = f'<meta charset="utf-8"><title>{title()}</title><link rel="stylesheet" href="/site.css">'
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body>\n{body}\n</body></html>\n'


def shop(main):
    return document(f"""<header class="shop-header"><a class="logo" href="/">Copper &amp; Cedar</a>
<nav class="departments"><ul>{links("Kitchen", "Garden", "Linen")}</ul></nav></header>
{main}
<footer class="shop-footer"><p class="legal">Free returns within thirty days.</p></footer>""")


def product():
    def review():
        return f'<li class="review"><span class="stars">4/5</span><p class="verdict">{sentence()}</p></li>'

    return shop(f"""<main class="product"><ol class="breadcrumbs">{links("Home", "Kitchen")}</ol>
<div class="gallery"><img class="hero" src="/img/{number()}.jpg" alt="">
{several(1, 4, lambda: f'<img class="thumb" src="/img/{number()}.jpg" alt="">')}</div>
<div class="buy-box"><h1 class="product-name">{title()}</h1>
<p class="price">${dice.randint(8, 90)}.00 {sometimes('<del class="was">$99.00</del>')}</p>
<form class="add-to-cart" action="/cart"><input class="quantity" name="n" value="1">
<button class="buy">Add to cart</button></form>{sometimes('<p class="low-stock">Only a few left</p>')}</div>
<section class="description"><h2>Details</h2>{several(1, 4, lambda: f"<p>{sentence()}</p>")}
<table class="specs">{several(2, 5, lambda: f"<tr><th>{words(1, 1)}</th><td>{number()}</td></tr>")}</table>
</section><section class="reviews"><h2>Reviews</h2><ul>{several(1, 9, review)}</ul></section></main>""")


def category():
    def tile():
        return f"""<li class="tile"><a class="tile-link" href="/product/{number()}">
<img src="/img/{number()}.jpg" alt=""><h3>{title()}</h3></a><span class="price">$19.00</span></li>"""

    def facet():
        return f'<label class="facet"><input type="checkbox">{words(1, 1)}</label>'

    return shop(f"""<main class="catalog"><ol class="breadcrumbs">{links("Home")}</ol><h1>{title()}</h1>
<aside class="filters"><form><fieldset><legend>Material</legend>{several(2, 5, facet)}</fieldset></form>
</aside><ul class="tiles">{several(3, 18, tile)}</ul>
{sometimes('<a class="load-more" href="?page=2">More</a>')}</main>""")


def checkout():
    fields = "".join(f'<label>{name}<input name="{name}"></label>' for name in ("name", "street", "city"))
    return shop(f"""<main class="checkout"><ol class="steps"><li class="done">Cart</li><li>Address</li></ol>
<form class="address"><h1>Delivery</h1>{fields}<select><option>Post</option><option>Courier</option></select>
<button class="pay">Pay</button></form><dl class="totals"><dt>Total</dt><dd>$38.00</dd></dl></main>""")


def blog(main):
    return document(f"""<header class="masthead">
<h2 class="blog-name"><a href="/">Slow Mornings</a></h2></header>
{main}
<footer class="colophon"><small>Written by the window.</small></footer>""")


def article():
    def comment():
        return f'<li class="comment"><cite>{dice.choice(PEOPLE)}</cite><p>{sentence()}</p></li>'

    return blog(f"""<article class="post post-{number()}"><header class="post-header"><h1>{title()}</h1>
<p class="byline"><a class="author" href="/about">June</a> <time>{day()}</time></p></header>
<figure class="cover"><img src="/img/{number()}.jpg" alt=""><figcaption>{title()}</figcaption></figure>
<div class="post-body">{several(2, 40, lambda: f"<p>{sentence()} {sentence()}</p>")}
{sometimes(f"<blockquote>{sentence()}</blockquote>")}</div><ul class="tags">{links("Bread", "Winter")}</ul>
</article><section class="comments"><h3>Comments</h3><ol>{several(1, 6, comment)}</ol>
<form class="reply"><textarea name="text"></textarea><button>Send</button></form></section>""")


def archive():
    def teaser():
        return f"""<article class="teaser"><h2><a href="/{day()}/{slug()}">{title()}</a></h2>
<time>{day()}</time><p class="excerpt">{sentence()}</p></article>"""

    return blog(f"""<main class="archive"><h1 class="archive-title">{title()}</h1>{several(2, 12, teaser)}
<nav class="pager"><a class="older" href="?page=2">Older</a>{sometimes('<a class="newer" href="/">Newer</a>')}
</nav></main>
<aside class="sidebar"><h3>Topics</h3><ul class="topics">{links("Bread", "Wool")}</ul></aside>""")


def not_found():
    return blog("""<div class="error-page"><h1>Nothing here</h1><p class="hint">Try a <em>search</em>.</p>
<form class="search"><input type="search" name="q"></form></div>""")


def directory():
    """Every page of the forum has this, so by layout alone its page types look alike."""
    names = WORDS.split()

    def entry(name):
        link = f'<a class="to-{name}" href="/{name}"><b class="name-{name}">{name.title()}</b></a>'
        return f'<div class="tile-{name}"><div class="icon-{name}">{link}</div></div>'

    shelves = (names[start : start + 5] for start in range(0, 30, 5))
    return "".join(f'<div class="shelf-{shelf[0]}">{"".join(map(entry, shelf))}</div>' for shelf in shelves)


def forum(main):
    return document(f"""<div class="topbar"><a class="brand" href="/">Workbench</a>
<a class="sign-in" href="/login">Sign in</a></div>
{main}
<div class="directory">{directory()}</div>
<div class="bottombar"><span class="clock">All times are UTC.</span></div>""")


def member_link():
    name = dice.choice(PEOPLE)
    return f'<a class="username" href="/member/{name}">{name}</a>'


def thread():
    def message():
        return f"""<div class="message"><div class="poster"><img class="avatar" src="/a.png" alt="">
{member_link()}</div><div class="message-text">{several(1, 2, lambda: f"<p>{sentence()}</p>")}</div></div>"""

    return forum(f"""<div class="thread"><div class="thread-head"><h1 class="subject">{title()}</h1>
{sometimes('<span class="solved">Solved</span>')}<span class="views">{number()} views</span></div>
{several(1, 14, message)}<div class="page-links"><b>1</b>{sometimes('<a href="?page=2">2</a>')}</div>
<form class="quick-reply"><textarea name="text"></textarea><input type="submit"></form></div>""")


def board():
    def topic():
        return f"""<tr class="topic"><td class="subject"><a href="/thread/{number()}">{title()}</a></td>
<td class="replies">{dice.randint(0, 40)}</td><td class="latest">{member_link()}</td></tr>"""

    return forum(f"""<div class="board"><h1 class="board-name">{title()}</h1>
<a class="new-topic" href="/new">New topic</a><table class="topic-list">
<thead><tr><th>Topic</th><th>Replies</th><th>Latest</th></tr></thead><tbody>{several(4, 20, topic)}</tbody>
</table><div class="page-links"><b>1</b>{sometimes('<a href="?page=2">2</a>')}</div></div>""")


def profile():
    def activity():
        return f'<li class="event"><a href="/thread/{number()}">{title()}</a><time>{day()}</time></li>'

    return forum(f"""<div class="profile"><div class="profile-card"><img class="avatar" src="/a.png" alt="">
<h1 class="member-name">{title()}</h1>{sometimes(f'<p class="bio">{sentence()}</p>')}
<dl class="stats"><dt>Posts</dt><dd>{number()}</dd><dt>Joined</dt><dd>{day()}</dd></dl></div>
<div class="activity"><h2>Recent activity</h2><ul>{several(1, 10, activity)}</ul></div></div>""")


def crawl():
    departments = ("kitchen", "garden", "linen", "lamps", "tables", "paper", "wool", "clay", "gifts")
    plan = {
        ("shop", product): [f"product/{number()}/{slug()}" for _ in range(26)],
        ("shop", category): [f"category/{name}" for name in departments],
        ("shop", checkout): ["checkout"],
        ("blog", article): [f"{day()}/{slug()}" for _ in range(21)],
        ("blog", archive): [f"page/{page}" for page in range(1, 6)] + ["tag/bread", "tag/wool", "tag/winter"],
        ("blog", not_found): ["old-recipes"],
        ("forum", thread): [f"thread/{number()}" + sometimes("?page=2") for _ in range(17)],
        ("forum", board): [f"board.php?id={board_id}" for board_id in range(1, 8)],
        ("forum", profile): [f"member/{name}" for name in PEOPLE],
    }
    pages = [
        {"url": f"https://{site}.example/{path}", "label": f"{site}-{template.__name__}", "html": template()}
        for (site, template), paths in plan.items()
        for path in paths
    ]
    dice.shuffle(pages)
    return [{"id": f"page-{row:03}", **page} for row, page in enumerate(pages)]


def main(folder=HERE):
    files = {
        "crawl.jsonl": "".join(json.dumps(page) + "\n" for page in crawl()),
        "pages/product-1.html": product(),
        "pages/product-2.html": product(),
        "pages/article.html": article(),
    }
    (folder / "pages").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
