"""Seeded tag soup."""

import random

TAGS = """a address b big body br caption center col colgroup dd dir div dl dt embed fieldset font foo form
    frameset h1 h2 head hr html i legend li listing menu meta ol optgroup option p pre s script small span
    strike table tbody td textarea tfoot th thead title tr tt u ul wbr"""
ATTRIBUTES = (
    "",
    "",
    " class=a",
    ' class="b  a"',
    " CLASS='a&#32;c' class=b",
    " id=x1",
    " id='x2' role=main",
    " class=ab/",
)


def soup(seed, count, longest=30):
    chance, tags = random.Random(seed), TAGS.split()

    def piece(own):
        tag = chance.choice(own)
        start = f"<{tag}{chance.choice(ATTRIBUTES)}>"
        return chance.choice(
            [start, start, start, f"</{tag}>", f"</{tag}>", f"<{tag}/>", "x", " ", "<!--c-->", "< "]
        )

    pages = (
        [piece(own) for _ in range(chance.randint(1, longest))]
        for own in (chance.sample(tags, 7) for _ in range(count))
    )
    return ["".join(page).encode() for page in pages]
