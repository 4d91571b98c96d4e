"""Labelled URLs of made-up sites."""

import random


def labelled(count=90, seed=0):
    rng = random.Random(seed)
    forms = {
        "article": lambda: f"news/{rng.randrange(2000, 2030)}/{word()}-{word()}.html",
        "product": lambda: f"shop/item.php?id={rng.randrange(9999)}",
        "profile": lambda: f"~{word()}/",
    }

    def word():
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyzé", k=6))

    labels = [list(forms)[row % 3] for row in range(count)]
    return [(f"http://site{rng.randrange(4)}.example/{forms[label]()}", label) for label in labels]
