"""Made listings and product pages, with the right answers."""

from tests.extraction.sites import LATIN, framed, prose

LAYOUTS = {
    "cards": (
        '<ul class="g1">{}</ul>',
        '<li class="g2{first}"><a href="{link}">{image}<h3>{name}</h3></a>{note}'
        '<p class="g3">{price}</p></li>',
    ),
    "bare": ("<div>{}</div>", '<div>{image}<div><a href="{link}">{name}</a></div>{note}<b>{price}</b></div>'),
    "table": (
        "<table><tr><th>Name</th><th>Note</th><th>Price</th></tr>{}</table>",
        '<tr><td>{image}<a href="{link}">{name}</a></td><td>{note}</td><td>{price}</td></tr>',
    ),
    "grid": (
        '<div class="g4">{}</div>',
        '<div class="g5">{image}<h4><a href="{link}">{name}</a></h4>{note}'
        '<span class="g3">{price}</span></div>',
    ),
    "terms": ("<dl>{}</dl>", '<dt>{image}<a href="{link}">{name}</a></dt><dd>{note}<b>{price}</b></dd>'),
}


def item(page, place):
    """Every third has no note."""
    number = 100 * page + place
    return {
        "name": f"Acme {prose(number, 2).title()} {number}",
        "price": f"Rs. {10 + number % 7}",
        "note": prose((number, "n"), 3) * (place % 3 != 1),
        "link": f"https://shop.example/p/{number}",
        "image": f"https://shop.example/i/{number}.jpg",
    }


def listing(page, layout="cards"):
    """Every fourth item is on sale, and images after the second load late."""
    items, (outer, inner), cards = [item(page, place) for place in range(5 + page % 4)], LAYOUTS[layout], []
    for place, each in enumerate(items):
        image = each["image"].removeprefix("https://shop.example")
        shown = {
            "first": " first" * (not place),
            "link": each["link"].replace("https://shop.example", ".."),
            "image": f'<img src="{image}">' if place < 2 else f'<img src="data:," data-src="{image}">',
            "note": f'<em class="g6">{each["note"]}</em>' * bool(each["note"]),
            "price": "<del>Rs. 99</del> " * (place % 4 == 3) + each["price"],
        }
        cards.append(inner.format(**each | shown))
    if layout == "grid":
        cards = [f'<div class="g7">{"".join(cards[at : at + 3])}</div>' for at in range(0, len(cards), 3)]
    filters = "".join(
        f'<li><a href="?c={word}">{word} ({page + len(word)})</a></li>' for word in LATIN[page : page + 4]
    )
    pager = "".join(f'<a href="?page={each}">{each}</a>' for each in range(page, page + 4))
    body = (
        f'<h1>Shelf {LATIN[page]}</h1><ul class="g8">{filters}</ul>'
        f"<main>{outer.format(''.join(cards))}</main>"
        f'<div class="g9">{pager}</div>'
    )
    url = f"https://shop.example/shelf/{page}"
    return {"id": f"shelf-{page}", "url": url, "html": framed(f"Shelf {page}", body), "items": items}


def product(number):
    """Every third is on sale, and each has a hidden price for members before its own."""
    values = {
        "price": f"${40 + number}.50",
        "was": f"${60 + number}.50" * (number % 3 == 2),
        "sizes": [f"{size}{number}" for size in "SMLX"[: 2 + number % 3]],
        "makers": [prose((number, each), 2).title() for each in range(1 + number % 3)],
        "colours": [LATIN[(number + each) % 15] for each in range(2 + number % 2)],
        "photo": f"https://shop.example/i/{number}.jpg",
    }
    amount = '<span class="a1">{}</span>'.format
    price = (
        f"<del>{amount(values['was'])}</del> <ins>{amount(values['price'])}</ins>"
        if values["was"]
        else amount(values["price"])
    )
    body = (
        f'<h1>Lamp {number}</h1><img class="a2" src="../i/{number}.jpg">'
        f'<p class="a3"><span class="a1" hidden>$1.{number}0</span>{price}</p>'
        f"<ul class=a4>{''.join(f'<li>{each}</li>' for each in values['sizes'])}</ul>"
        f"<p><b>Makers:</b> {', '.join(f'<a href=/m>{each}</a>' for each in values['makers'])}</p>"
        f"<p>Colours: {', '.join(values['colours'])}</p>"
    )
    url = f"https://shop.example/p/{number}"
    return {"id": f"lamp-{number}", "url": url, "html": framed(f"Lamp {number}", body), "values": values}
