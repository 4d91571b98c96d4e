"""Seeded crawls of any size, in four shapes.

A page has about 1,000 tags and 200 classes. It is built from components, some from a framework that many
sites share and some of its site's own. Lists vary in length with a long tail, optional parts come and go,
and every page has a class and a choice of widgets of its own, so that pages do not collapse into each other.
"""

import itertools
import random
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

SHAPES = ("giant", "sites", "zipf", "near-miss")
PAGES_A_SITE = 12  # On average, in the shape "sites".
SECTIONS = 40
NEAR_MISS_TEMPLATES = 4

_WORDS = """card item title meta list nav menu price media body text link icon image row column panel label
badge button form field header footer author date tag share rating summary detail inner outer wrap box grid
cell primary muted small large active dark light left right center top bottom main side promo brand""".split()  # noqa: SIM905
_BLOCKS = ("div",) * 8 + ("section", "article", "figure", "ul")
_LEAVES = (
    ("a",) * 5 + ("span",) * 4 + ("p", "p", "img", "img", "i", "b", "h3", "h4", "time", "button", "small")
)
_OWN = "\0"  # Stands for the site's prefix in a class name.


class Section(NamedTuple):
    markup: str
    repeats: int
    optional: bool


def _word(number: int) -> str:
    """A pronounceable name, as a name with digits would pass for a generated one."""
    syllables: list[str] = []
    while number or not syllables:
        number, rest = divmod(number, 70)
        syllables.append("bdfgklmnprstvz"[rest // 5] + "aeiou"[rest % 5])
    return "".join(syllables)


def _element(rng: random.Random, classes: list[str], depth: int, tag: str | None = None) -> str:
    tag = tag or rng.choice(_BLOCKS if depth else _LEAVES)
    names = rng.sample(classes, rng.choice((0, 1, 1, 1, 2)))
    attributes = f' class="{" ".join(names)}"' if names else ""
    text = " ".join(rng.choices(_WORDS, k=rng.randint(10, 40) if tag == "p" else rng.randint(1, 4)))
    if tag == "img":
        return f'<img{attributes} src="/media/{rng.getrandbits(48):x}.jpg" alt="{text}">'
    if not depth:
        link = f' href="/{text.replace(" ", "/")}"' if tag == "a" else ""
        return f"<{tag}{attributes}{link}>{text}</{tag}>"
    inner = "li" if tag == "ul" else None
    children = [_element(rng, classes, rng.randrange(depth), inner) for _ in range(rng.randint(2, 4))]
    return f"<{tag}{attributes}>\n{''.join(children)}</{tag}>\n"


@cache
def _components(kind: str) -> list[str]:
    """A framework's components, or with "own" the patterns from which sites make theirs."""
    rng = random.Random(kind)
    prefix = _OWN if kind == "own" else kind
    pool = [f"{prefix}-{a}-{b}" for a, b in rng.sample(list(itertools.permutations(_WORDS, 2)), 900)]
    weights = [1 / (rank + 30) for rank in range(len(pool))]
    depth = 1 if kind == "widget" else 2
    count = 3000 if kind == "own" else 300
    return [_element(rng, rng.choices(pool, weights, k=12), depth) for _ in range(count)]


def _section(rng: random.Random, site: int, own_share: float) -> Section:
    if rng.random() < own_share:
        markup = rng.choice(_components("own")).replace(_OWN, _word(site))
    else:
        markup = rng.choice(_components(("ui", "bs", "mx")[site % 3]))
    repeats = (
        int(rng.paretovariate(1.5) * 40) if rng.random() < 0.004 else rng.choice((1, 1, 1, 1, 2, 3, 5, 7))
    )
    return Section(markup, min(repeats, 3000), rng.random() < 0.08)


def template(seed: int, site: int, kind: int) -> list[Section]:
    """A site's templates share its header and footer."""
    frame, body = random.Random(f"{seed} {site}"), random.Random(f"{seed} {site} {kind}")
    own_share = frame.uniform(0.15, 0.7)
    edges = [_section(frame, site, own_share) for _ in range(12)]
    return edges[:6] + [_section(body, site, own_share) for _ in range(SECTIONS - 12)] + edges[6:]


def near_miss_template(seed: int, kind: int, changed: int) -> list[Section]:
    """One site's template with `changed` of its sections, the same ones for each kind, made anew."""
    sections = template(seed, 1, 0)
    places, rng = random.Random(seed).sample(range(SECTIONS), SECTIONS), random.Random(f"{seed} {kind}")
    for place in places[:changed]:
        sections[place] = sections[place]._replace(markup=_section(rng, 1, 0.5).markup)
    return sections


def page(rng: random.Random, sections: list[Section], number: int) -> str:
    parts = [
        f'<!doctype html><html><head><title>Page {number}</title></head><body class="page-{_word(number)}">'
    ]
    for markup, repeats, optional in sections:
        if not optional or rng.random() < 0.7:
            parts.append(markup * (repeats if repeats < 3 else repeats + rng.randint(-1, 1)))
        if len(parts) == SECTIONS // 2:  # A thread of comments: mostly short, now and then very long.
            parts.append(sections[SECTIONS // 2].markup * int(rng.lognormvariate(0.5, 1.6)))
    parts += ["<aside>", *rng.sample(_components("widget"), 3), "</aside></body></html>"]
    return "".join(parts)


def pages(
    shape: str, total: int, numbers: range, seed: int = 0, changed: int = 0
) -> Iterator[dict[str, str]]:
    """Some pages of a crawl of `total`. Sites are interleaved, as in a broad crawl."""
    rng = random.Random(f"{seed} {shape} {numbers.start}")
    made = cache(near_miss_template if shape == "near-miss" else template)
    for number in numbers:
        site, kind = 1, 0
        if shape == "sites":
            site, kind = 1 + rng.randrange(max(1, total // PAGES_A_SITE)), rng.choice((0, 0, 0, 1))
        elif shape == "zipf":
            site, kind = int(max(2, total // 5) ** rng.random()), rng.choice((0, 0, 0, 0, 1, 1, 2))
        elif shape == "near-miss":
            kind = rng.randrange(NEAR_MISS_TEMPLATES)
        sections = made(seed, kind, changed) if shape == "near-miss" else made(seed, site, kind)
        url = f"https://{_word(site)}.example/{_WORDS[kind]}/{number}"
        yield {"id": str(number), "url": url, "label": f"{site}/{kind}", "html": page(rng, sections, number)}
