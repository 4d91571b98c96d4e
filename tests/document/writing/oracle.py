"""What a reader gets from our HTML, and from our Markdown as markdown-it renders it; and random pages."""

import random
import re
from html.parser import HTMLParser
from urllib.parse import unquote

from markdown_it import MarkdownIt

SAFE_TAGS = """a blockquote br caption code dd del dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr img ins
    li ol p pre strong sub sup table td th tr ul"""
SAFE_ATTRIBUTES = {"href", "src", "alt", "class", "start", "type", "colspan", "rowspan"}
STRUCTURE = {"blockquote", "ul", "ol", "li", "table", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
INLINE = {"a", "strong", "em", "del", "s", "ins", "code", "sub", "sup", "img", "br"}
BODY = r"(?:\\.|[^$\\])"
TEX = re.compile(
    rf"\$\${BODY}+\$\$|\$(?:(?! )(?:(?!\n){BODY})+(?<! )|(?=[^$\n]*\\[a-zA-Z])(?:(?!\n){BODY})+)\$(?![0-9])"
    r"|\\\((?:\\[^)]|[^\\])*\\\)|\\\[(?=[^\]\n]*(?:\\[a-z]|[=^]))(?:\\[^\]]|[^\\\n])*\\\]"
    r"|\\begin\{(.*?)\}.*?\\end\{\1\}",
    re.S,
)


def renderer(with_tex=False):
    """It takes any HTML and any link as they are, so that none that we let through can hide."""
    made = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    made.validateLink = lambda _: True
    made.normalizeLink = lambda address: address
    if with_tex:
        made.inline.ruler.before("escape", "tex", _tex)
    return made


def _tex(state, silent):
    found = TEX.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


class Reading(HTMLParser):
    """`items` has each character or image with its place in the structure, its link and its marks."""

    def __init__(self, markup):
        super().__init__()
        self.items, self.open, self.tags, self.attributes = [], [], set(), set()
        self.gap, self.rows, self.taken, self.column, self.count = "\n", 0, {}, 0, {}
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attributes):
        given, note = dict(attributes), None
        self.tags.add(tag)
        self.attributes |= set(given)
        if tag in STRUCTURE:
            self.count[tag] = self.count.get(tag, 0) + 1
            note = (self.count[tag], given.get("start"))
        elif tag == "tr":
            self.rows, self.column = self.rows + 1, 0
        elif tag in ("td", "th"):
            while self.taken.get((self.count["table"], self.column), 0) > self.rows:
                self.column += 1
            note = (self.rows, self.column)
            for _ in range(int(given.get("colspan", 1))):
                key = (self.count["table"], self.column)
                self.taken[key] = max(self.taken.get(key, 0), self.rows + int(given.get("rowspan", 1)))
                self.column += 1
            self.column = note[1] + 1
        elif tag == "a":
            note = unquote(given["href"])
        elif tag == "code" and "class" in given:
            note = given["class"]
        if tag == "img":
            self.add(("image", unquote(given["src"])))
        elif tag == "br":
            self.gap = self.gap if self.gap == "\n" else " "
        elif tag == "hr":
            self.add("<hr>")
        else:
            self.open.append(("td" if tag == "th" else "del" if tag == "s" else tag, note))
        self.edge(tag)

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag):
        opened = self.open.pop()[0]
        assert opened == {"th": "td", "s": "del"}.get(tag, tag)
        self.edge(tag)

    def edge(self, tag):
        if tag not in INLINE:
            self.gap = "\n"
        elif tag in ("sup", "sub"):
            self.items.append(None)

    def handle_data(self, text):
        is_listing = any(tag == "pre" for tag, _ in self.open)
        surroundings = self.surroundings()
        for character in text.removesuffix("\n") if is_listing else text:
            if character in " \n\xa0\u3000\u200b" and not is_listing:
                self.gap = self.gap or " "
            else:
                self.items.append((character, self.gap, *surroundings))
                self.gap = ""

    def add(self, content):
        self.items.append((content, self.gap, *self.surroundings()))
        self.gap = ""

    def surroundings(self):
        names = [tag for tag, _ in self.open]
        place = [each for each in self.open if each[0] in STRUCTURE or each[0] in ("td", "a") or each[1]]
        place = [each for each in place if each[0] != "table" or "caption" not in names]
        marks = {name for name in names if name in ("strong", "em", "del", "code")}
        return place, marks


def difference(html, markdown, made):
    """Where the two disagree, or None.

    Markdown spells what HTML raises or lowers, and may lack a mark that it has no way to write.
    """
    ours, rendered = Reading(html), Reading(made.render(markdown))
    assert ours.tags <= set(SAFE_TAGS.split()) and ours.attributes <= SAFE_ATTRIBUTES
    wanted, found = ours.items, rendered.items
    if wanted == found:
        return None
    reached, is_at_edge = {0}, False
    for number, item in enumerate([*wanted, "end"]):
        if item is None:
            is_at_edge = True
            for _ in range(2):
                reached |= {at + 1 for at in reached if at < len(found) and found[at][0] in [*"^_[]()."]}
        elif item == "end":
            return None if len(found) in reached else ("more", found[max(reached) :][:3])
        else:
            after = {at + 1 for at in reached if at < len(found) and _same(item, found[at], is_at_edge)}
            if not after:
                context = "".join(str(each[0]) for each in wanted[max(0, number - 40) : number + 40] if each)
                return context, item, found[max(reached) :][:1]
            reached, is_at_edge = after, False


def _same(wanted, found, is_at_edge):
    has_gap = is_at_edge or wanted[1] == found[1]
    return wanted[0] == found[0] and has_gap and wanted[2] == found[2] and found[3] <= wanted[3]


TEXTS = [
    *"*_`~#>-+=|[]()!<&;:.\\\"'1aé漢「」€😀",
    *(
        "**",
        "__",
        "```",
        "~~",
        "---",
        "1.",
        "2)",
        "# ",
        " #",
        "- ",
        "> ",
        "a_b",
        "amp;",
        "#35;",
        "img src=x>",
    ),
    *(
        " ",
        " ",
        " ",
        "\n",
        "\t",
        "&nbsp;",
        "\u3000",
        "\u200b",
        "\x1b",
        "\0",
        "word",
        "x",
        "42",
        "](u)",
        "a@b.c>",
    ),
]
MARKS = ["b", "strong", "i", "em", "del", "s", "ins", "code", "span", "sup", "sub", "q", "span hidden"]
LINKS = ['a href="/a(b) c"', 'a href="x?a&amp;copy;b|c"', "a href=#", 'a href="javascript:a()"', "a"]
BLOCKS = (
    """p p div h1 h3 ul ol li li li blockquote pre table tr td th dl dt dd figure figcaption caption button"""
)
SINGLES = [
    "<br>",
    "<br>",
    "<hr>",
    '<img src="/i).png" alt="a]*`b">',
    "<img src=j.png>",
    "<ol start=7>",
    "<li value=3>",
]


def inline(chance, depth):
    if depth and chance.random() < 0.5:
        tag = chance.choice(MARKS if chance.random() < 0.8 else LINKS)
        if tag in ("sup", "sub"):  # What is raised twice is spelled by what comes before it.
            return f"<{tag}>{inline(chance, 0)}<b>{inline(chance, 0)}</b></{tag}>"
        inner = "".join(inline(chance, depth - 1) for _ in range(chance.randrange(1, 4)))
        return f"<{tag}>{inner}</{tag.split()[0]}>"
    return chance.choice(TEXTS).replace("<", "&lt;") if chance.random() < 0.93 else chance.choice(SINGLES[:5])


def block(chance, depth):
    def some(make, most=3):
        return "".join(make() for _ in range(chance.randrange(1, most + 1)))

    def cell():
        span = chance.choice(["", "", "", " colspan=2", " rowspan=2"])
        inner = some(lambda: inline(chance, 1)) if chance.random() < 0.9 else block(chance, depth - 1)
        return f"<td{span}>{inner}"

    kind = chance.random()
    if not depth or kind < 0.35:
        return some(lambda: inline(chance, 3), 5)
    if kind < 0.45:
        return f"<table>{some(lambda: '<tr>' + some(cell), 4)}</table>"
    if kind < 0.6:
        tag = chance.choice(["ul", "ol", "ol start=0", "ol reversed"])
        items = some(lambda: chance.choice(["<li>", "<li>", ""]) + block(chance, depth - 1))
        return f"<{tag}>{items}</{tag[:2]}>"
    if kind < 0.68:
        return chance.choice(SINGLES) + block(chance, depth - 1)
    tag = chance.choice(BLOCKS.split() + MARKS[:8] + LINKS[:1])
    return f"<{tag}>{some(lambda: block(chance, depth - 1))}" + f"</{tag.split()[0]}>" * (
        chance.random() < 0.9
    )


def pages(seed, count):
    chance = random.Random(seed)
    return [
        "".join(block(chance, chance.randrange(5)) for _ in range(chance.randrange(1, 4)))
        for _ in range(count)
    ]
