"""Plain hubs and articles in several common dresses."""

import random

WORDS = ("council", "river", "budget", "winter", "harbour", "school", "market", "bridge", "garden", "museum")
ITEMS = {
    "bare": '<a href="/story/{n}">{text}</a>',
    "lines": '<a href="/story/{n}">{text}</a><br>',
    "list": '<li><a href="/story/{n}">{text}</a></li>',
    "paragraphs": '<p><a href="/story/{n}">{text}</a></p>',
    "headings": '<h2><a href="/story/{n}">{text}</a></h2>',
    "cards": '<div><a href="/story/{n}"><img src="{n}.jpg"><h3>{text}</h3></a><p>{text} {text}</p></div>',
    "table": '<table><tr><td><a href="/story/{n}">{text}</a></td><td>2024-01-02</td></tr></table>',
}
_SECTIONS = "".join(f'<li><a href="/{word}">{word.title()} news</a></li>' for word in WORDS[:8])
MENUS = {
    "none": "",
    "nav": f"<nav><ul>{_SECTIONS}</ul></nav>",
    "unmarked": f"<div><ul>{_SECTIONS}</ul></div>",
}


def sentence(rng, words, chinese=False):
    if chinese:
        return "".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(2 * words))
    return " ".join(rng.choices(WORDS, k=words)).capitalize()


def _page(rng, body, menu, titled, chinese):
    heading = sentence(rng, rng.randint(2, 7), chinese)
    head = f"<head><title>{heading}</title></head>" if titled else ""
    return f"<html>{head}<body>{MENUS[menu]}<h1>{heading}</h1>{body}</body></html>"


def hub(seed=0, item="list", menu="nav", titled=True, chinese=False):
    rng = random.Random(seed)
    links = "".join(ITEMS[item].format(n=n, text=sentence(rng, 7, chinese)) for n in range(30))
    return _page(rng, f"<ul>{links}</ul>" if item == "list" else links, menu, titled, chinese)


def article(seed=0, menu="nav", titled=True, chinese=False, words=70):
    rng = random.Random(seed)
    return _page(
        rng, "".join(f"<p>{sentence(rng, words, chinese)}.</p>" for _ in range(5)), menu, titled, chinese
    )


def labelled(sites=6, each=3):
    """Records of both kinds from each site."""
    return [
        {
            "id": f"{kind}-{site}-{n}",
            "url": f"https://s{site}.example/{kind}/{n}",
            "kind": kind,
            "html": make(seed),
        }
        for site in range(sites)
        for kind, make in (("hub", hub), ("content", article))
        for n, seed in enumerate(range(site * each, (site + 1) * each))
    ]
