"""Sites of two families: those of a family share a theme, and each has a frame and words of its own."""

import random

import pandas as pd

NAMES = ["a1.test", "a2.test", "a3.test", "b1.test", "b2.test", "b3.test"]


def noise(size, seed):
    return random.Random(str(seed)).randbytes(size // 2).hex()


def site(name, pages=3):
    frame = f"<style>{noise(4000, name[0])}</style><style>{noise(1000, name)}</style>"
    paths = ["", *(f"p{number:02}" for number in range(1, pages))]
    return [{"url": f"https://{name}/{p}", "html": f"{frame}<p>{noise(400, name + p)}"} for p in paths]


def crawl(pages=3):
    return [page for name in NAMES for page in site(name, pages)]


def on_a_line(**places):
    """The matrix of sites that stand at these places."""
    rows = [[abs(a - b) for b in places.values()] for a in places.values()]
    return pd.DataFrame(rows, index=list(places), columns=list(places))
