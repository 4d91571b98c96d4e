"""Templates that are not a site's content: errors, redirect stubs, bot challenges and empty shells."""

import html
import re
from collections import Counter

import numpy as np

from pagekin.engine.clustering.members import Members
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.signs import REDIRECTS, SHELL, THIN
from pagekin.kernels.arrays import Array, Int32s

NOTES = ("error", "redirect", "challenge", "shell")
PAGES_JUDGED = 9  # Of a template, evenly spaced. A note needs over half of them.
LITTLE_TEXT = 600  # A form's labels and small print, in letters.

_CHALLENGE_TITLE = re.compile(
    r"""^(just.a.moment|one.moment,?.please|attention.required|checking.your.browser|please.wait\W*$)
    |ddos.guard|pardon.our.interruption|^(robot|bot|human).(check|verification)|^\w*.?captcha\W*$
    |(are.you|you.are|you.re)(.not)?.(a.)?(human|robot|bot)\W*$|security.check(point)?\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_CHALLENGE_PART = re.compile(r"captcha|challenge|turnstile|incapsula|perimeterx|datadome", re.IGNORECASE)
_ERROR_CODE = r"((http )?error|fehler|erreur|ошибка)?\W*(40[0-4]|410|429|50[0-4])(\W+(error|page))?"
_ERROR_WORDS = (
    "(page |file |site )?not found|forbidden|access denied|unauthorized|bad (request|gateway)"
    "|gateway time-?out|(internal )?server error|service (temporarily )?unavailable|too many requests"
    "|seite nicht gefunden|page (non trouvée|introuvable)|página no encontrada|страница не найдена"
    "|页面(不存在|未找到)|ページが見つかりません"
)
# The words stand alone between a title's separators, as they do not in "How to fix a 404 error".
_ERROR_TITLE = re.compile(
    rf"(^|[-|:·–—»] )\W*({_ERROR_CODE}|({_ERROR_CODE}\W*)?({_ERROR_WORDS}))\W*?($| ?[|:·–—»] | - )", re.I
)
_REDIRECT_TITLE = re.compile(r"^\W*(30[1278] |redirecting\b|(object |page )?moved( permanently)?\W*$)", re.I)
_PURPOSE_TITLE = re.compile(
    r"(?:^|[-|:·–—»•] )\W*(?:(?P<login>log ?[io]n|sign ?(?:in|up)|register|create (?:an |your )?account"
    r"|my account|(?:lost|forgot|reset)(?: your)? password|password reset"
    r"|anmelden|connexion|iniciar sesión|вход|登录|注册|ログイン|로그인)"
    r"|(?P<cart>(?:your |my )?(?:shopping )?(?:cart|basket)|shopping bag|checkout"
    r"|warenkorb|panier|carrito|carrinho|carrello|winkelwagen|koszyk|корзина|购物车|カート|장바구니)"
    r"|(?P<editor>edit|view source))\W*(?:$| [-|:·–—»•] )",
    re.IGNORECASE,
)


def title_of(corpus: Corpus, row: int) -> str:
    """Empty if the page has none, or comes from a corpus that stored none."""
    if "title" not in corpus.features:
        return ""
    return " ".join(html.unescape(corpus.ragged("title").row(row).tobytes().decode(errors="ignore")).split())


def spaced(rows: Array, count: int) -> list[int]:
    """At most `count` of the rows, evenly spaced."""
    return list((rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]).tolist())


def note_of_page(corpus: Corpus, row: int) -> str:
    signs, parts = int(corpus.array("signs")[row, 0]) if "signs" in corpus.features else 0, ""
    if signs & THIN:
        thin, layouts = corpus.thin_layouts
        parts = " ".join(layouts.names(int(np.searchsorted(thin, row))))
    return note_by_signs(signs, title_of(corpus, row), parts, bool(corpus.error_pages[row]))


def note_by_signs(signs: int, title: str, parts: str, is_error: bool) -> str:
    """One of `NOTES`, or nothing. `parts` has the classes and ids of a thin page."""
    if _CHALLENGE_PART.search(parts) or _CHALLENGE_TITLE.search(title):
        return "challenge"
    if is_error or _ERROR_TITLE.search(title):
        return "error"
    if signs & REDIRECTS or (signs & THIN and _REDIRECT_TITLE.search(title)):
        return "redirect"
    return "shell" if signs & SHELL else ""


def purpose_by_title(title: str) -> str:
    """`login`, `cart`, `editor` or nothing. It holds only for a page with `LITTLE_TEXT` of its own."""
    found = _PURPOSE_TITLE.search(title)
    return found.lastgroup or "" if found else ""


def notes_of_templates(corpus: Corpus, members: Members) -> list[str]:
    """One of `NOTES` for each template, or nothing."""
    notes = []
    for cluster in range(len(members.sizes)):
        rows, votes = spaced(members.of_cluster(cluster), PAGES_JUDGED), Counter[str]()
        for row in rows:
            votes[note_of_page(corpus, row)] += 1
            if 2 * votes[""] >= len(rows):
                break
        note, count = votes.most_common(1)[0]
        notes.append(note if 2 * count > len(rows) else "")
    return notes


def count_noted_pages(corpus: Corpus, labels: Int32s, notes: list[str]) -> Counter[str]:
    """The pages of templates that have a note, and the thin or failed pages in none that would have one."""
    counts = Counter[str]()
    for note, size in zip(notes, np.bincount(labels[labels >= 0]).tolist(), strict=True):
        counts[note] += size
    suspect = corpus.error_pages | (corpus.array("signs")[:, 0] > 0 if "signs" in corpus.features else False)
    strays = corpus.usable[(suspect & (labels < 0))[corpus.usable]]
    counts.update(note_of_page(corpus, row) for row in strays.tolist())
    del counts[""]
    return counts
