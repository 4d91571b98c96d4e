"""A site whose page types share a heavy frame, so that layout alone finds them to be one."""

import random

import pagekin

WORDS = [first + second for first in "bcdfghjklm" for second in ("ao", "eo", "io", "oo", "uo")]


def boxes(prefix, count, text=""):
    return "".join(f'<div class="{prefix}-{word}">{text}</div>' for word in WORDS[:count])


def framed(kind, rng, site="site", size=4):
    """A page of one type, with optional parts after its content and a box that few others have."""
    optional = "".join(
        f'<section class="{name}">{boxes(name, 3, "More. " * rng.randrange(30))}</section>'
        for name in ("replies", "gallery", "sources")
        if rng.random() < 0.4
    )
    odd = "".join(f'<b class="odd-{word}"></b>' for word in rng.sample(WORDS, 2))
    content = (
        f'<div class="{kind}"><h1>A {kind}</h1>{boxes(kind, size, "Words. " * rng.randint(5, 50))}</div>'
    )
    return (
        f'<html><head><title>{kind}</title></head><body><div class="{site}">'
        f'<div class="content">{content}{optional}{odd}</div><div class="frame">{boxes(site, 50, "x")}</div>'
        "</div></body></html>"
    )


def framed_site(seed, site="site", **counts):
    """The pages in random order, and the type of each."""
    rng = random.Random(seed)
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    rng.shuffle(kinds)
    return [framed(kind, rng, site) for kind in kinds], kinds


def doubtful_site():
    """Notes, memos with so many boxes of their own that they are barely taken for notes, and a third type."""
    kinds, frame = ["note"] * 20 + ["memo"] * 20, f'<div class="frame">{boxes("site", 50, "x")}</div>'
    others, other_kinds = framed_site(0, "other", login=10)

    def pages(own):
        ends = {"note": boxes("note", 3), "memo": boxes("memo", own)}
        return [f"<body>{frame}<h1>A page</h1><p>Some words.</p>{ends[kind]}</body>" for kind in kinds]

    own = next(n for n in range(1, 20) if pagekin.cluster(pages(n)).templates["confidence"][0] < 0.65)
    return pages(own) + others, kinds + other_kinds
