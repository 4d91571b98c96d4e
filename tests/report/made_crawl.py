"""A crawl with all that a report shows: families, a template on many hosts, odd URLs, and pages in none."""

WORDS = "oak elm ash fir yew box bay fig gum ivy nut pea rye tea yam cob".split()  # noqa: SIM905
ODD_URLS = [
    "https://www.shop.example/item/caf%C3%A9",
    "https://www.shop.example/item/茶?b=2&a=1",
    "https://www.shop.example/item/with a space",
    "https://www.shop.example/item/100%",
    "https://www.shop.example/#/route/1",
    "https://user:word@www.shop.example:8443/Item/",
    "https://bücher.example/item/1",
    "http://[::1]:8000/item/1",
    "shop.example/item/bare",
]


def boxes(prefix, count):
    return "".join(f'<div class="{prefix}-{word}"><span>x</span></div>' for word in WORDS[:count])


def page(site, main, title="A page"):
    frame = f'<header class="top">{boxes(site, 16)}</header>', f"<footer>{boxes(site + '-end', 16)}</footer>"
    body = f'<div class="{site}">{boxes(site + "-wide", 16)}</div>{frame[0]}<main>{main}</main>{frame[1]}'
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


def item(row, price="price"):
    story = f"<p>Item {row} is {WORDS[row % 16]} all through. {'It is made with care. ' * (200 + row)}</p>"
    main = f'<h1 class="name">Item {row}</h1><b class="{price}">${row}.50</b><div class="story">{story}</div>'
    return page("shop", main, f"Item {row} for sale")


def shelf(row):
    goods = '<li class="good"><img class="thumb"><a class="to-item" href="/">An item</a></li>' * (3 + row)
    return page("shop", f'<h2 class="aisle">Shelf</h2><ul class="goods">{goods}</ul>', "Shelves")


def own_layout(name):
    return f'<section class="{name}">{boxes(name, 8)}</section>'


def records():
    pages = [(f"https://www.shop.example/item/{row}", item(row)) for row in range(20)]
    pages += [(url, item(row)) for row, url in enumerate(ODD_URLS)]
    pages += [(f"http://www.shop.example/shelf/{row}", shelf(row)) for row in range(12)]
    pages += [(f"http://www.shop.example/shelf/1?{word}=1", shelf(1)) for word in WORDS[:8]]
    pages += [("http://www.shop.example/item/0", shelf(0))]
    # The commonest pattern is not one of the commonest host's.
    pages += [(f"https://help.alpha.example/t/{row}", own_layout("board")) for row in range(3)]
    pages += [(f"https://{word}.example/topics/7", own_layout("board")) for word in WORDS[:8]]
    pages += [
        (f"https://lost.example/{row or ''}", "<title>404 Not Found</title><h1>Sorry</h1>")
        for row in range(5)
    ]
    pages += [(None, own_layout("filed"))] * 4
    for site in (first + second for first in WORDS[:5] for second in WORDS[:10]):
        pages += [(f"https://{site}.example/{row}", own_layout(site)) for row in range(2)]
    for name in (first + "lone" + second for first in WORDS[:6] for second in WORDS[:10]):
        pages.append((f"https://lone.example/{name}", own_layout(name) + boxes("board", 1)))
    pages[-1] = ("https://oak.example/", pages[-1][1])  # A home page, on a host that has a template.
    pages += [
        (
            "https://lone.example/near",
            f'<section class="board">{boxes("board", 6)}{boxes("near", 6)}</section>',
        )
    ]
    pages += [("https://bad.example/empty", " "), ("https://bad.example/text", "plain words")]
    moved = {"url": "https://bad.example/moved", "html": "<p>", "status": 301}
    return [*({"url": url, "html": html} for url, html in pages), moved]
