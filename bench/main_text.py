"""How right the main text is, beside trafilatura, rs-trafilatura and Resiliparse on the same pages.

Each page is scored by a model that has not seen its site, which is trained first if it is missing.
"""

import hashlib
import json
import random
import re
import string
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from unittest import mock

import pagekin
from bench import text_peers
from bench.harness import DATA, RESULTS, ROOT, Report, parser, read_pages
from bench.text_model import answers
from bench.text_model.answers import Answered, f1, fold_of, model_path, without_digits, words_of
from pagekin.engine.extraction.scorer import model

TARGETS = {
    "wcxb": 0.88,
    "fundus-tests": 0.965,
    "fundus-eval": 0.965,
    "harvest-forums": 0.92,
    "magic-forums": 0.92,
}
SETS = ("wcxb", "fundus-tests", "fundus-eval", "magic-articles", "magic-forums", "harvest-forums")
_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_NAME = re.compile(r"""(\s(?:class|id)\s*=\s*)("[^"]*"|'[^']*'|[^\s"'>]+)""", re.IGNORECASE)
_HEADLINE = re.compile(r"<h1\b[^>]*>(.*?)</h1", re.IGNORECASE | re.DOTALL)


@contextmanager
def model_without(left_out: int | str) -> Iterator[None]:
    if not model_path(left_out).exists():
        command = [sys.executable, "-m", "bench.text_model", "--output", RESULTS / "text-model.npz"]
        subprocess.run(command, check=True, cwd=ROOT)
    with mock.patch.object(model, "SHIPPED", model_path(left_out)):
        model.shipped_model.cache_clear()
        yield
    model.shipped_model.cache_clear()


def ours(pages: Sequence[Answered], as_crawl: bool, change: Callable[[str], str] = str) -> list[str]:
    texts = [""] * len(pages)
    for fold in range(answers.FOLDS):
        numbers = [number for number, page in enumerate(pages) if fold_of(page.site) == fold]
        rows = [{"url": pages[each].url, "html": change(pages[each].html)} for each in numbers]
        with model_without(fold):
            alone = not (as_crawl and rows)
            found = (
                [pagekin.extract_page(**row)["text"] for row in rows]
                if alone
                else pagekin.extract(rows)["text"]
            )
        for number, text in zip(numbers, found, strict=True):
            texts[number] = text
    return texts


def theirs(name: str, pages: Sequence[Answered], reuse: bool) -> list[str]:
    """rs-trafilatura has wheels only for Python 3.12, so it gets an environment of its own."""
    given = json.dumps([[page.url, page.html.encode(errors="replace").decode()] for page in pages])
    kept = RESULTS / f"{name}-{hashlib.sha256(given.encode()).hexdigest()[:12]}.json"
    if not (reuse and kept.exists()):
        uv = [
            Path(sys.executable).with_name("uv"),
            "run",
            "-q",
            "--no-project",
            "--no-python-downloads",
            "-p",
            "3.12",
            "--with",
            name,
            "python",
        ]
        command = [*(uv if name == "rs-trafilatura" else [sys.executable]), "-P", text_peers.__file__, name]
        kept.write_text(
            subprocess.run(command, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout
        )
    return json.loads(kept.read_text())[0]


def word_scores(pages: Sequence[Answered], texts: Sequence[str]) -> list[float]:
    """With the title's words, or with them left out of both sides: whichever is better on the whole set."""
    plain, untitled = [], []
    for page, text in zip(pages, texts, strict=True):
        title = words_of(page.title or re.sub("<[^>]*>", "", next(iter(_HEADLINE.findall(page.html)), "")))
        found, wanted = words_of(text), words_of(page.text)
        plain.append(f1(Counter(found), Counter(wanted)))
        untitled.append(f1(_without(title, found), _without(title, wanted)))
    return max(plain, untitled, key=sum)


def _without(title: list[str], words: list[str]) -> Counter[str]:
    opens_with_it = " ".join(title) in " ".join(words[: len(title) + 30])
    return Counter(words) - Counter(title * opens_with_it)


def snippet_scores(pages: Sequence[Answered], texts: Sequence[str]) -> list[float]:
    counts = Counter[tuple[bool, bool]]()
    for page, text in zip(pages, (" ".join(text.split()) for text in texts), strict=True):
        for is_wanted, snippets in ((True, page.wanted), (False, page.unwanted)):
            counts.update((is_wanted, " ".join(snippet.split()) in text) for snippet in snippets)
    return [2 * counts[True, True] / (2 * counts[True, True] + counts[True, False] + counts[False, True])]


def template_scores(pages: Sequence[Answered], texts: Sequence[str]) -> list[float]:
    scores = defaultdict(list)
    for page, text in zip(pages, texts, strict=True):
        scores[page.kind].append(f1(without_digits(words_of(text)), without_digits(words_of(page.text))))
    return list(map(mean, scores.values()))


def scrambled(markup: str) -> str:
    letters = "".join(random.Random(0).sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    return _TAG.sub(lambda tag: _NAME.sub(lambda name: name[1] + name[2].translate(cipher), tag[0]), markup)


def public_sets(report: Report, peers: Sequence[str], reuse: bool) -> None:
    for name in (*SETS, "trafilatura-eval"):
        pages, score = list(answers.answered(name)), word_scores if name in SETS else snippet_scores
        found = {"pagekin": ours(pages, True), "alone": ours(pages, False)}
        if model_path(source := answers.SOURCES[name]).exists():
            with model_without(source):
                found["set_left_out"] = [pagekin.extract_page(page.html, page.url)["text"] for page in pages]
        asked = [each for each in peers if "comments" not in each or name == "wcxb" or "forums" in name]
        scores = {
            who: score(pages, texts)
            for who, texts in (found | {each: theirs(each, pages, reuse) for each in asked}).items()
        }
        means = {who: round(mean(own), 3) for who, own in scores.items()}
        report.figure(f"F1 on {name}", mean(scores["pagekin"]), at_least=TARGETS.get(name), **means)
        for kind in sorted({page.kind for page in pages} - {""}):
            is_own = [page.kind == kind for page in pages]
            means = {
                who: mean(each for each, own in zip(some, is_own, strict=True) if own)
                for who, some in scores.items()
            }
            report.figure(f"  {kind}", means.pop("pagekin"), **means)


def templates(report: Report, peers: Sequence[str], reuse: bool) -> None:
    pages = list(answers.answered("templates"))
    others = {
        name: mean(template_scores(pages, theirs(name, pages, reuse)))
        for name in peers
        if "comments" not in name
    }
    scores, alone = (template_scores(pages, ours(pages, as_crawl)) for as_crawl in (True, False))
    worst = sorted(zip(scores, dict.fromkeys(page.kind for page in pages), strict=True))[:8]
    shown = " ".join(f"{kind} {score:.2f}" for score, kind in worst)
    report.figure("F1 on templates", mean(scores), at_least=0.975, alone=mean(alone), **others, worst=shown)
    blind = template_scores(pages, ours(pages, True, scrambled))
    report.figure("F1 on templates, with classes and ids scrambled", mean(blind), at_least=0.96)


def crawled_twice(report: Report) -> None:
    pages = [
        page for name in ("wcxb", "fundus-tests") for page in read_pages(DATA / f"{name}.jsonl.zst")[::4]
    ]

    def capture(page: dict[str, str], number: int) -> dict[str, str]:
        line = f"<p>This page was generated in 0.{number}31 seconds by server {'ab'[number]}.</p></body"
        return {"url": page["url"], "html": page["html"].replace("</body", line, 1)}

    once = pagekin.extract([capture(page, 0) for page in pages])["text"]
    twice = pagekin.extract([capture(page, number) for number in (0, 1) for page in pages])["text"]
    scores = [
        f1(*(Counter(words_of(text)) for text in pair)) for pair in zip([*once, *once], twice, strict=True)
    ]
    report.figure(
        "Each page crawled twice: agreement with one crawl", mean(scores), at_least=0.97, least=min(scores)
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", choices=("sets", "templates", "twice"))
    options.add_argument("--reuse", action="store_true", help="take the peers' texts from an earlier run")
    arguments, report = options.parse_args(), Report("main_text")
    peers = ["resiliparse"] if arguments.quick else list(text_peers.PEERS)
    if arguments.only in (None, "sets"):
        public_sets(report, peers, arguments.reuse)
    if arguments.only in (None, "templates"):
        templates(report, peers, arguments.reuse)
    if arguments.only in (None, "twice"):
        crawled_twice(report)
