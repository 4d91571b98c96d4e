"""Opening a stored corpus, and running encode again with nothing to do, against encoding it."""

import shutil
import tempfile
from pathlib import Path

import orjson

import pagekin
from bench.crawls import pages
from bench.harness import Report, best_seconds, page_sets, parser
from pagekin.engine.settings.options import Options
from pagekin.engine.store import planning
from pagekin.engine.store.loading import load_corpus
from pagekin.engine.store.manifest import USUAL_FEATURES

FILE_PAGES = 1000


def made_files(folder: Path, total: int) -> list[Path]:
    """Small pages, uncompressed: the quickest to encode, so the hardest case."""
    paths = {folder / f"{start}.jsonl": start for start in range(0, total, FILE_PAGES)}
    for path, start in paths.items():
        records = pages("zipf", total, range(start, start + FILE_PAGES))
        path.write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in records))
    return list(paths)


def measure(report: Report, name: str, inputs: list[Path], store: Path, repeats: int) -> None:
    def encode() -> float:
        shutil.rmtree(store, ignore_errors=True)
        return best_seconds(lambda: pagekin.encode(inputs, store), 1)

    encoding = min(encode() for _ in range(repeats))
    again = best_seconds(lambda: pagekin.encode(inputs, store))
    stored, shards = pagekin.encode(inputs, store), len(list(store.glob("*.shard")))
    sizes = {"pages": stored.pages, "shards": shards, "bytes_a_page": stored.size // stored.pages}
    report.figure(f"{name}: encode", encoding, " s", **sizes)
    report.figure(f"{name}: encode again, nothing changed", 100 * again / encoding, "% of that")
    for what, features in (("the default measure", ("layout",)), ("every feature", USUAL_FEATURES)):
        opening = best_seconds(lambda features=features: load_corpus(store, features, Options()))
        report.figure(f"{name}: open for {what}", 100 * opening / encoding, "%", at_most=5, seconds=opening)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report = Report("store")
    if quick:  # Several shards all the same, since joining them is most of the cost of opening.
        planning.PART_BYTES //= 4
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        made = made_files(folder, 6000 if quick else 50_000)
        load_corpus(pagekin.encode(made[0], folder / "warm"), USUAL_FEATURES, Options())
        measure(report, "real pages", page_sets(), folder / "real", 1 if quick else 3)
        measure(report, "generated pages", made, folder / "made", 1 if quick else 3)


if __name__ == "__main__":
    main()
