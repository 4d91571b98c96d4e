"""Seeded pages made of the pieces that tokenizers and tree builders get wrong."""

import random


def words(text):
    return text.split()


NAMES = words(
    "div div p p a a b span li li ul ol dd dt dl table tbody thead tr td th caption h1 h2 h3 form "
    "button select option optgroup svg math path br img main nav header footer article template pre "
    "noscript dialog section x-card blockquote figcaption longer-than-two-words é "
    "html head body meta link DIV Li"
)
RAW_NAMES = words("script script SCRIPT style title textarea xmp iframe noembed noframes")
CLASSES = words(
    "post post-12 active odd is-open mt-2 md:flex col sidebar site-header BVReviewList css-1x2y3z "
    "sc-bdVaJa kXyZab Card_title__x-Kq3 card__title a1b2c3 é 中文 &amp;x &amp &ampx &amp= &#x41; &#65 "
    "&#128; &#0; &#32; &#xD800; &#9999999999999999999999; &#x; &notin; &notit; &nGt; &nbsp; & "
    "A__B-sc-pbpr6zv-0 a-module--b--qwert a-module__qwerty__b a__b___qwert _a_qwert_12 A_b__qwert a_bY9V "
    "a_b__hiof570 e1qwerty0 abc123 framer-qwert _23_aKvs-b8bW2Vg3fwHozO wm-ipp chat cookie-bar privacy"
)
DEBRIS = [
    *words("""< > </ / /> <! <? <!-- --> --!> -- - <!--> <!---> = " ' text <![CDATA[ ]]>"""),
    *(" ", "\n", "\r", "\t", "\f", "<!DOCTYPE html>", "<script", "</script", "&", "<a"),
]


def attributes(rng):
    made = ""
    for _ in range(rng.choice((0, 1, 1, 2, 3))):
        name = rng.choice(
            (
                "class",
                "class",
                "class",
                "CLASS",
                "id",
                "href",
                "name",
                "rel",
                "property",
                "classy",
                "role",
                "style",
            )
        )
        value = rng.choice((" ", " ", "\n", "\t ")).join(rng.choices(CLASSES, k=rng.randrange(4)))
        value = rng.choice((value, value, value, "#top", "a>b", "x" * rng.randrange(70)))
        if name in ("role", "style"):
            value = rng.choice(("dialog", "AlertDialog", "position:fixed", "z-index:99999", "z-index:9"))
        quote = rng.choice(('"', '"', '"', "'", ""))
        equals = rng.choice(("=", "=", "=", " = "))
        made += rng.choice((" ", " ", " ", "\n", "/")) + rng.choice(
            (f"{name}{equals}{quote}{value}{quote}",) * 9 + (name,)
        )
    return made


def piece(rng, debris):
    if rng.random() < debris:
        return rng.choice(DEBRIS)
    name = rng.choice(RAW_NAMES if rng.random() < debris / 4 else NAMES)
    if rng.random() < 0.4:
        return f"</{name}{rng.choice(('', '', '', ' ', attributes(rng)))}>"
    return f"<{name}{attributes(rng)}{rng.choice(('',) * 6 + ('/', ' /'))}>"


def pages(seed, count):
    rng = random.Random(seed)
    made = []
    for _ in range(count):
        debris = rng.choice((0, 0.1, 0.6))
        page = "<p>" + "".join(piece(rng, debris) for _ in range(rng.randrange(80)))
        made.append(page[: rng.randint(3, len(page))] if rng.random() < 0.3 else page)
    return made


def scripts(seed, count):
    """Scripts that hold comments and other scripts, whose end is hard to find."""
    rng = random.Random(seed)
    pieces = words(
        "<!-- <!-- --> - > < <script> <SCRIPT/ <scripts> </script> </script </script/> <b> <i> <!- --!>"
    )
    return ["<p><script>" + "".join(rng.choices(pieces, k=rng.randrange(12))) + "<u>" for _ in range(count)]


def blocks(seed, count):
    """Well-formed pages of several small blocks, of which many look as if others had added them."""
    rng = random.Random(seed)
    names = words("div div div div section dialog button x-card a a p h1 form footer nav main")

    def block(depth):
        name = rng.choice(names)
        own = rng.choice(
            (
                "",
                "",
                " id=x",
                " id=chat",
                " id=wm-ipp",
                " role=dialog",
                " class=cookie-bar",
                " style=position:fixed",
            )
        )
        inner = "".join(block(depth + 1) for _ in range(rng.randrange(3 - depth)))
        return f"<{name}{own}>{rng.choice(('', '', ' ', 'text'))}{inner}</{name}>"

    return ["".join(block(0) for _ in range(rng.randint(1, 6))) for _ in range(count)]
