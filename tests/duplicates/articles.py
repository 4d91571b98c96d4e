"""Two small news sites, which have some articles in common."""

import random
from itertools import product

WHO = [
    "The harbour council",
    "A local baker",
    "The night ferry's crew",
    "Our oldest reader",
    "The school board",
]
DID = ["agreed to repair", "wrote a long letter about", "spent the winter studying", "refused to pay for"]
WHAT = [
    "the stone bridge",
    "a flooded orchard",
    "the library's roof",
    "two new tram lines",
    "the fish market",
]
WHEN = ["after the storm", "before the election", "on a quiet Sunday", "despite the cost", "at long last"]
SENTENCES = [f"{who} {did} {what} {when}." for who, did, what, when in product(WHO, DID, WHAT, WHEN)]


def article(seed, paragraphs=5):
    chance = random.Random(seed)
    return [" ".join(chance.sample(SENTENCES, 4)) for _ in range(paragraphs)]


def framed(site, number, paragraphs):
    """The frame has more words than the article."""
    links = "".join(f'<li><a href="/{site}/{n}">Section {n} of the {site} news</a></li>' for n in range(60))
    body = "".join(f"<p>{text}</p>" for text in paragraphs)
    story = f"<h1>Report {number}</h1>{body}"
    inside = {
        "coast": f'<nav><ul class="menu">{links}</ul></nav><main><article>{story}</article></main>',
        "valley": f'<div id="content"><div class="post">{story}</div></div><footer><ol>{links}</ol></footer>',
    }[site]
    html = f"<!DOCTYPE html><html><head><title>Report {number}</title></head><body>{inside}</body></html>"
    return {"id": f"{site}-{number}", "url": f"https://{site}.example/news/{number}", "html": html}


def crawl():
    """valley-6 has all of coast-0 and a sentence more, and coast-7 equals coast-2."""
    pages = [framed(site, n, article(f"{site}{n}")) for site in ("coast", "valley") for n in range(6)]
    longer = article("coast0")
    longer[-1] += " Nobody was hurt, and the road has opened again."
    again = {**pages[2], "id": "coast-7", "url": "https://coast.example/news/7"}
    return [*pages, framed("valley", 6, longer), again]


DUPLICATE_OF = {"coast-0": "valley-6", "coast-7": "coast-2"}
