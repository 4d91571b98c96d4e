"""Whole commands on crawls that are hard to search, and how their time grows with the pages."""

import json
import random
import tempfile
from pathlib import Path

from bench.harness import PAGEKIN, Report, best_process, page_sets, parser, read_pages, run_process

CONSONANTS = "bdfgklmnprstvz"
TAGS = ("div", "section", "span", "ul", "h2", "p")
# For each, the shape of the crawl and the command.
JOBS = {
    "snn": ("dense", ("cluster", "--measure", "layout", "--algorithm", "snn")),
    "same": ("same", ("neighbors", "--top", 2)),
    "optional": ("optional", ("cluster", "--measure", "layout")),
}
PARTS = (*JOBS, "assign", "growth")


def block(name):
    """A container with three children, all with classes of their own."""
    rng = random.Random(name)
    word = "".join(rng.choice(CONSONANTS) + rng.choice("aeiou") for _ in range(4))
    children = zip(rng.sample(TAGS, 3), ("head", "body", "foot"), strict=True)
    return (
        f'<div class="{word}">'
        + "".join(f'<{tag} class="{word}-{part}">text</{tag}>' for tag, part in children)
        + "</div>"
    )


def write_shape(path, shape, count, seed=0):
    """In `optional` most pairs just miss. `dense` is one template, and `tiny` has four pages a site."""
    rng, shared = random.Random(seed), [block(number) for number in range(400)]
    fixed, optional = {"optional": (8, 60), "dense": (20, 20), "same": (20, 0), "tiny": (4, 0)}[shape]
    with path.open("w") as file:
        for number in range(count):
            site = number // 4 if shape == "tiny" else 0
            parts = shared[:fixed] + [part for part in shared[fixed : fixed + optional] if rng.random() < 0.3]
            if shape == "tiny":
                parts += random.Random(site).sample(shared[fixed:], 8)
                parts += [*(block(f"{site} {own}") for own in range(4)), rng.choice(shared)]
            html = f"<!doctype html><html><body><main>{''.join(parts)}</main></body></html>"
            print(json.dumps({"url": f"https://site{site}.example/{number}", "html": html}), file=file)
    return path


def timed(report, folder, what, words):
    """The better of two runs, as the first may compile kernels."""
    run = best_process([*PAGEKIN, *words, "-o", folder / "rows.csv"], 2)
    report.figure(what, run.seconds, " s", peak_mb=round(run.peak_bytes / 1e6))


def growth(report, folder, what, crawls, words):
    small, large = (
        best_process([*PAGEKIN, "neighbors", *words, crawl, "-o", folder / "pairs.parquet"], 2)
        for crawl in crawls
    )
    what = f"neighbors {' '.join(words)} on {what}: time for ten times the pages"
    report.figure(what, large.seconds / small.seconds, "x", at_most=15, seconds=large.seconds)


def write_real(folder):
    """A tenth of the real pages, and all of them."""
    pages = [json.dumps(page) + "\n" for pages in map(read_pages, page_sets()) for page in pages]
    paths = folder / "tenth.jsonl", folder / "real.jsonl"
    for path, step in zip(paths, (10, 1), strict=True):
        with path.open("w") as file:
            file.writelines(pages[::step])
    return paths


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, action="append", help="may be repeated (default: all)")
    given = arguments.parse_args()
    report, count, parts = Report("search"), 8000 if given.quick else 40_000, given.only or PARTS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def made(shape, pages, seed=0):
            return write_shape(folder / f"{shape}-{pages}-{seed}.jsonl", shape, pages, seed)

        for part in filter(JOBS.__contains__, parts):
            shape, words = JOBS[part]
            what = f"{' '.join(map(str, words))} on {count:,} pages, {shape}"
            timed(report, folder, what, [*words, made(shape, count)])
        if "assign" in parts:
            saved, known = folder / "saved", made("tiny", count * 4 // 5)
            saving = "--measure", "blend", "--save", saved, "-o", folder / "known.csv"
            run_process([*PAGEKIN, "cluster", known, *saving])
            what = f"assign {count * 4 // 5:,} pages by blend, to {count // 5:,} templates"
            timed(report, folder, what, ["assign", saved, made("tiny", count * 4 // 5, 1)])
            strangers = folder / "strangers.jsonl"
            strangers.write_text("".join(made("tiny", count).read_text().splitlines(True)[-count // 20 :]))
            what = f"the same for {count // 20:,} pages that match none"
            timed(report, folder, what, ["assign", saved, strangers])
        if "growth" in parts:
            tiny, same = (
                [made(shape, pages) for pages in (count // 4, count * 10 // 4)] for shape in ("tiny", "same")
            )
            real = write_real(folder)
            growth(report, folder, "same", same, ("--top", "2"))
            for words in (("--top", "2"), ("--threshold", "0.7")):
                growth(report, folder, "tiny", tiny, words)
            growth(report, folder, "real pages", real, ("--top", "10"))


if __name__ == "__main__":
    main()
