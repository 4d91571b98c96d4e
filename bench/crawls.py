"""The generated crawls of `pagekin bench`, as files."""

import hashlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import orjson
import zstandard

from pagekin.engine.benchmark import crawls
from pagekin.engine.benchmark.crawls import SECTIONS, SHAPES, pages

__all__ = ["SHAPES", "pages", "sections_to_just_miss", "write_crawl"]

SHARD_PAGES = 10_000


def sections_to_just_miss(measure: str, seed: int = 0) -> tuple[int, float]:
    """The fewest changed sections that keep a sample's templates apart, and the best score across them."""
    import numpy as np

    import pagekin
    from pagekin.engine.settings.measures import MEASURES

    for changed in range(2, SECTIONS + 1):
        sample = list(pages("near-miss", 400, range(400), seed, changed))
        labels = np.array([record["label"] for record in sample])
        best = pagekin.matrix(sample, measure=measure).to_numpy()[labels[:, None] != labels].max()
        if best < MEASURES[measure].threshold - 0.02:  # A larger crawl has closer pairs than the sample.
            return changed, float(best)
    raise SystemExit(f"no near miss for {measure}")


def _write_shard(path: Path, shape: str, total: int, numbers: range, seed: int, changed: int) -> None:
    partial = path.with_suffix(".partial")
    with zstandard.open(partial, "wb", zstandard.ZstdCompressor(level=3)) as file:
        for record in pages(shape, total, numbers, seed, changed):
            file.write(orjson.dumps(record) + b"\n")
    partial.rename(path)


def write_crawl(root: Path, shape: str, total: int, seed: int = 0, changed: int = 0) -> list[Path]:
    """Shards of zstd JSON Lines under `root`, which are kept for the next run."""
    version = hashlib.sha256(Path(crawls.__file__).read_bytes()).hexdigest()[:8]
    folder = root / f"{shape}-{total}-{seed}-{changed}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    shards = {folder / f"{start:08}.jsonl.zst": start for start in range(0, total, SHARD_PAGES)}
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(
                _write_shard, path, shape, total, range(start, min(total, start + SHARD_PAGES)), seed, changed
            )
            for path, start in shards.items()
            if not path.exists()
        ]
        for job in jobs:
            job.result()
    return list(shards)
