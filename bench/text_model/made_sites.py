"""Generated sites, which state what counts as main text where the public sets are silent or disagree.

Notes, warnings, footnotes, tables, listings, a record's details and a thread's posts are main text.
Advertisements, sign-up boxes, bylines and the comments on an article are not. A site draws its style once,
so its pages share a template.
"""

import random
import re
import string
from collections.abc import Callable, Sequence
from html import escape, unescape

MAIN = re.compile("\x02(.*?)\x03", re.DOTALL)  # Around main text, until the page is whole.
NAMES = {
    "head": "header top masthead site-header",
    "menu": "menu nav navbar main-nav",
    "foot": "footer foot site-footer bottom",
    "side": "sidebar side right-col widgets",
    "main": "main container page wrapper",
    "body": "entry-content post-body body content text prose entry story",
    "part": "section block row band elementor-widget-container wp-block-group module widget text-widget",
    "byline": "byline meta post-meta info date",
    "note": "note warning admonition callout alert tip notice caution important",
    "footnotes": "footnotes footnotes footnotes endnotes footnote notes footnote-list references",
    "advert": "ad advert rail slot banner sponsor",
    "promo": "promo newsletter signup subscribe cta",
    "share": "share social tools",
    "related": "related more recommended",
    "comments": "comments comment-list responses",
    "comment": "comment response",
    "posts": "posts thread replies comments answers",
    "post": "post message reply comment answer",
    "author": "author user profile poster",
    "signature": "signature sig",
    "details": "details specs info facts fields summary properties",
    "remarks": "comments comment-list remarks",
}
LABELS = {
    "advert": "Advertisement|Sponsored|Ad|Anzeige|Publicité|Story continues below advertisement|广告|Реклама",
    "promo": "Sign up for our newsletter.|Get the best stories in your inbox every week, for free.|"
    "Subscribe today and never miss a thing.|Join our mailing list, it costs nothing.|Support our work.",
    "foot": "All rights reserved.|© 2019 {0}|Copyright {0}|Made by {0}. Terms apply.|Powered by {0}",
    "shell": "Loading...|Loading…|Please wait|Please enable JavaScript to continue.| ",
}
ROWS = (  # What is around a record's details, and a row of them.
    "<dl>{}</dl>|<dt>{}</dt><dd>{}</dd>",
    "<table>{}</table>|<tr><th>{}</th><td>{}</td></tr>",
    "<ul>{}</ul>|<li><b>{}</b> {}</li>",
    "{}|<h3>{}</h3><p>{}</p>",
    "{}|<div><div>{}</div><div>{}</div></div>",
    "{}|<p><strong>{}</strong> {}</p>",
)


def main(text: object) -> str:
    return f"\x02{text}\x03"


class MadeSite:
    def __init__(self, seed: int, sentences: Sequence[str]) -> None:
        """`sentences` are of one language."""
        style = self._style = random.Random(seed)
        self._page, self._sentences, self._choices = style, sentences, dict[object, float]()
        if style.random() < 0.35:  # Words that no model has seen, and perhaps no punctuation.
            letters = style.choice([string.ascii_lowercase, "абвгдеиклмнопрст", "αβγδεικλμνοπρστ"])
            words = [
                "".join(style.choices(letters, k=style.randint(2, 9))) for _ in range(style.choice([12, 300]))
            ]
            made = [" ".join(style.choices(words, k=style.randint(6, 24))) for _ in range(300)]
            self._sentences = [each.capitalize() + "." for each in made] if style.random() < 0.6 else made
        self._naming = style.choice(["telling", "telling", "random", "none"])
        self._is_old, self.name = style.random() < 0.35, self._words(2)
        self.kind = style.choices(["article", "thread", "record", "shell"], [11, 7, 3, 1])[0]
        self._frame = self._framing()

    def page(self, number: int) -> tuple[str, str, str]:
        """Its markup, main text and title."""
        self._page = random.Random(f"{self.name} {number}")
        title = self._words(self._page.randint(3, 9))
        inner = getattr(self, f"_{self.kind}")(title)
        head = f"<title>{title} | {self.name}</title>" * self._has("title", 0.9)
        markup = f"<html><head>{head}</head><body>{self._frame.replace('{}', inner)}</body></html>"
        return MAIN.sub(r"\1", markup), unescape("\n".join(MAIN.findall(markup))), title

    def _draw(self, what: object) -> float:
        """The same for all of the site's pages."""
        return self._choices.setdefault(what, self._style.random())

    def _has(self, what: str, chance: float) -> bool:
        return self._draw(what) < chance

    def _one(self, what: object, options: Sequence[str]) -> str:
        return options[int(self._draw(what) * len(options))]

    def _label(self, role: str) -> str:
        return self._one((role, "label"), LABELS[role].split("|")).format(self.name)

    def _box(self, role: str, inner: str, tags: str = "div") -> str:
        tag = self._one((role, "tag"), tags.split())
        tag = (
            "div"
            if self._is_old and tag in ["article", "aside", "footer", "header", "main", "nav", "section"]
            else tag
        )
        name = self._one(role, NAMES[role].split())
        if self._naming == "random":
            name = "".join(random.Random(self._draw(role)).choices(string.ascii_lowercase, k=4))
        return (
            f"<{tag}>{inner}</{tag}>" if self._naming == "none" else f'<{tag} class="{name}">{inner}</{tag}>'
        )

    def _words(self, count: int) -> str:
        sentence = self._page.choice(self._sentences)
        return escape(
            " ".join(sentence.split()[:count])[: 9 * count if " " in sentence else 2 * count].strip(".,。 ")
        )

    def _fixed(self, what: object, count: int) -> str:
        """Words that are the same on all of the site's pages."""
        own, self._page = self._page, random.Random(self._draw(what))
        words, self._page = self._words(count), own
        return words

    def _prose(self, most: int = 5) -> str:
        return escape(" ".join(self._page.choices(self._sentences, k=self._page.randint(1, most))))

    def _some(self, make: Callable[[], str], least: int, most: int) -> str:
        return "".join(make() for _ in range(self._page.randint(least, most)))

    def _links(self, role: str, words: int, least: int, most: int) -> str:
        item = self._one((role, "item"), ["<li>{}</li>", "<li>{}</li>", "{} ", "{}<br>"])
        items = self._some(lambda: item.format(f'<a href="/x">{self._words(words)}</a>'), least, most)
        return self._box(role, f"<ul>{items}</ul>" if "li" in item else items, "div nav")

    def _date(self) -> str:
        return self._one("date", ["{} May {}", "March {}, {}", "{}.04.{} 10:32"]).format(
            self._page.randint(1, 28), self._page.randint(2001, 2026)
        )

    def _framing(self) -> str:
        if self._has("bare", 0.12):
            return "{}"
        head = self._box(
            "head",
            f"<b>{self.name}</b>" * self._has("name", 0.5) + self._links("menu", 2, 2, 8),
            "div header",
        )
        about = f"<h3>{self._words(2)}</h3><p>{self._prose(2)}</p>" * self._has("about", 0.4)
        side = self._box("side", about + self._links("related", 3, 3, 12), "div aside") * self._has(
            "side", 0.45
        )
        small_print = self._prose(1) if self._has("small print", 0.3) else self._label("foot")
        foot = self._box("foot", f"<p>{small_print}</p>" + self._links("menu", 1, 0, 4), "div footer")
        if self._is_old and self._has("table", 0.5):
            return f"<table><tr><td colspan=2>{head}<tr><td>{side}<td>{{}}</td></tr><tr><td>{foot}</table>"
        middle = self._box("main", "{}", "div main")
        return head + (side + middle if self._has("side first", 0.3) else middle + side) + foot

    def _paragraph(self, most: int = 5) -> str:
        return self._one("paragraph", ["<p>{}</p>"] * 5 + ["{}<br><br>", "<div>{}</div>"]).format(
            main(self._prose(most))
        )

    def _part(self) -> str:
        def short(template: str, words: int) -> Callable[[], str]:
            return lambda: template.format(main(self._words(self._page.randint(1, words))))

        kind = self._page.choices(
            ["paragraph", "heading", "list", "table", "code", "note", "quote", "link"],
            [14, 2, 1, 1, 1, 1, 1, 1],
        )[0]
        if kind == "heading":
            heading = self._one("subheading", ["<h2>{}</h2>", "<h3>{}</h3>", "<h2><a href=#a>{}</a></h2>"])
            return short(heading, 6)() + self._paragraph()
        if kind == "list":
            inner = self._some(lambda: f"<ul>{self._some(short('<li>{}</li>', 4), 1, 3)}</ul>", 0, 1)
            return f"<ul>{self._some(short('<li>{}</li>', 8), 1, 5)}{inner}{short('<li>{}</li>', 4)()}</ul>"
        if kind == "table":
            rows = self._some(
                lambda: f"<tr>{short('<td>{}', 3)()}<td>{main(self._page.randint(1, 999))}</tr>", 2, 6
            )
            return f"<table><tr>{self._some(short('<th>{}', 2), 2, 2)}</tr>{rows}</table>"
        if kind == "code":
            listing = "<pre><code>" + self._some(short("{}(x);\n", 2), 1, 6) + "</code></pre>"
            return self._one("listing", ["{}", "<div><table><tr><td>{}</table></div>"]).format(listing)
        if kind == "note":
            return self._box(
                "note", self._some(short("<p>{}</p>", 2), 0, 1) + short("<p>{}.</p>", 14)(), "div aside"
            )
        if kind == "link":
            return f"<p>{short('{} ', 4)()}<a href=/y>{short('{}', 4)()}</a></p>"
        return f"<blockquote>{self._paragraph(2)}</blockquote>" if kind == "quote" else self._paragraph()

    def _interruption(self) -> str:
        advert = self._box("advert", self._label("advert"), "div aside") * self._has("advert", 0.7)
        promo = f"<p>{self._label('promo')}</p>" + self._one(
            "join", ["<a href=/j>Sign up</a>", "<input><button>Go</button>"]
        )
        return advert + self._box("promo", promo, "div aside") * self._has("promo", 0.6)

    def _article(self, title: str) -> str:
        most = int(self._one("length", ["1", "3", "6", "12", "30"] * 8 + ["600"]))
        parts = [
            self._some(self._part, 0, 1) + self._paragraph() + self._some(self._part, 0, most)
            for _ in range(3 if self._has("parts", 0.25) else 1)
        ]
        if self._has("outline", 0.25):  # Each page has the same headings.
            sections = (
                f"<h2>{main(self._fixed(('section', each), 2))}</h2>{self._paragraph(3)}" for each in range(3)
            )
            parts[0] = "".join(sections) + parts[0]
        if self._has("facts", 0.12):
            parts[0] = (
                self._details() + parts[0] if self._has("facts first", 0.5) else parts[0] + self._details()
            )
        inside = self._links("share", 1, 2, 4) * self._has("share", 0.4) + self._links(
            "related", 6, 2, 5
        ) * self._has("more", 0.4)
        inside, after = (inside, "") if self._has("inside", 0.4) else ("", inside)
        if len(parts) > 1:
            body = (
                self._interruption().join(self._box("part", self._box("body", part)) for part in parts)
                + inside
            )
        else:
            body = (
                parts[0] + inside
                if self._has("unwrapped", 0.25)
                else self._box("body", parts[0] + inside, "div section")
            )
        if self._has("footnotes", 0.4):
            back = self._one("back", ["", ' <a href="#r">↩</a>', f' <a href="#r">{main("Back")}</a>'])
            notes = self._some(
                lambda: f"<li><p>{main(self._words(self._page.randint(6, 25)))}.{back}</p></li>", 1, 3
            )
            box = self._box("footnotes", f"<ol>{notes}</ol>", "div section section aside")
            body += box.replace(">", ' role="doc-endnotes">', self._has("role", 0.3))
        byline = self._box("byline", f"By {self._words(2)} on {self._date()}", "p div") * self._has(
            "byline", 0.6
        )
        heading = self._one("heading", ["<h1>{}</h1>"] * 5 + ["<h2>{}</h2>"]).format(title)
        comments = ""
        if self._has("comments", 0.4) and len("".join(MAIN.findall(body))) > 8 * len(self._prose(2)):
            comments = self._posts("comments", "comment", lambda: f"<p>{self._prose(2)}</p>", 0, 14, title)
        story = heading + byline + body + after
        return (
            self._box("main", story + comments)
            if self._has("beside", 0.4)
            else self._box("post", story, "div article") + comments
        )

    def _details(self) -> str:
        """Labels that every page has, each with a value of its own."""
        around, row = self._one("details layout", ROWS).split("|")
        rows = []
        for number in range(3 + int(10 * self._draw("details count"))):
            label = self._fixed(("label", number), 1 + number % 2) + ":" * self._has("colon", 0.6)
            shape = self._one(("value", number), ["{}", "{}", "{}", '<a href="/v">{}</a>'])
            value = (
                self._page.randint(1, 10**6)
                if self._has(f"number {number}", 0.3)
                else self._words(self._page.randint(1, 5))
            )
            rows += [row.format(main(label), shape.format(main(value)))] * (self._page.random() < 0.85)
        return self._box("details", around.format("".join(rows)), "div section")

    def _record(self, title: str) -> str:
        """An entry of a directory or a catalogue: a short description, and its details."""
        heading = f"<h2>{main(self._fixed('details heading', 2))}</h2>" * self._has("details heading", 0.5)
        parts = [self._some(lambda: self._paragraph(2), 1, 2), heading + self._details()]
        entry = f"<h1>{title}</h1>" + "".join(parts[:: -1 if self._has("facts first", 0.3) else 1])
        return self._box("post", entry, "div article") + self._links("related", 4, 3, 6) * self._has(
            "more", 0.4
        )

    def _posts(
        self, outer: str, inner: str, say: Callable[[], str], least: int, most: int, topic: str
    ) -> str:
        def post() -> str:
            author = (
                f'<a href="/u">{self._words(1)}</a> '
                + f"<div>Posts: {self._page.randint(1, 999)}</div>" * self._has("count", 0.45)
            )
            date = self._one(
                "dating", ["<span>{}</span>", "<div>Posted on {}</div>", "<p>Reply, {}, 10:32</p>"]
            )
            date = date.format(self._date()) * self._has("dated", 0.75)
            head = self._box("author", author + date) * self._has("signed", 0.85)
            tail = self._box("signature", self._prose(1)) * (
                self._has("signature", 0.25) and self._page.random() < 0.5
            )
            body = (
                self._box("body", say())
                + tail * (self._naming == "telling")
                + '<a href="/q">Quote</a>' * self._has("quote", 0.5)
            )
            body += self._remarks()
            if layout == "flat":
                subject = self._one(
                    "subject", ["", "Re: {}<br>", "Title: Re: {}<br>", "<b>{}</b><br>"]
                ).format(topic)
                line = f"{subject}{self._fixed('by', 2)}: <b>{self._words(1)}</b> {self._date()}"
                return self._one("flat", ["<dt>{}</dt><dd>{}</dd>", "<div>{}</div><div>{}</div><hr>"]).format(
                    line, say()
                )
            if self._has("subject", 0.3):
                body = (
                    self._one("subject line", ["<h5><a href=/p>Re: {}</a></h5>", "<div>Re: {}</div>"]).format(
                        topic
                    )
                    + body
                )
            if layout == "table" and self._has("dated row", 0.5):
                return f"<table><tr><td>{date}</td></tr><tr><td>{author}</td><td>{body}</td></tr></table>"
            if layout == "table":
                return f"<table><tr><td>{head}</td><td>{body}</td></tr></table>"
            return self._box(inner, head + body, layout)

        layout = self._one("posts layout", ["div", "div", "li", "article", "table", "flat"])
        posts = self._some(post, least, most)
        return self._box(outer, posts, "ol" if layout == "li" else "div section")

    def _remarks(self) -> str:
        """On a site of questions and answers, a post may have comments of its own."""
        if self.kind != "thread" or not self._has("remarks", 0.15):
            return ""
        remarks = self._some(
            lambda: f'<div>{self._prose(1)} – <a href="/u">{self._words(1)}</a> {self._date()}</div>', 0, 2
        )
        return self._box("remarks", remarks + "<a href=/c>add a comment</a>")

    def _thread(self, title: str) -> str:
        def say() -> str:
            return self._some(lambda: self._paragraph(3), 1, 1 + self._has("long posts", 0.4))

        first = ""
        if self._has("question", 0.45):
            first = (
                self._box("byline", f"Asked on {self._date()}")
                + self._box(self._one("opening", ["part", "body"]), say())
                + self._remarks()
            )
        heading = self._one("heading", ["<h1>{}</h1>", "<h1>{}</h1>", "<h2>{}</h2>", ""]).format(title)
        thread = heading + first + self._posts("posts", "post", say, 1, 7, title)
        return self._box("main", thread) if self._has("boxed", 0.5) else thread

    def _shell(self, title: str) -> str:
        return f"<div>{self._label('shell')}</div>"
