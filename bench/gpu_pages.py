"""Seeded pages made straight as arrays: about 1,000 tags and 200 classes each, and no two alike."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search.page_arrays import as_tokens, page_arrays
from pagekin.kernels.arrays import offsets_of
from pagekin.kernels.threads import usable_cores

SHAPES = ("giant", "sites", "zipf", "near-miss")
SYMBOLS = 300
FRAMEWORK_CLASSES, OWN_CLASSES = 60, 140
CHUNK = 4096


def tag_pool(random, size):
    """A few tags make up most of any page; about one in a thousand is outside the commonest 70."""
    shares = np.exp(-np.arange(SYMBOLS) / 6) + 3e-5
    return random.choice(SYMBOLS, size, p=shares / shares.sum()).astype(np.uint16)


def templates_of(shape, count, random):
    if shape == "sites":
        return random.integers(count // 12 + 1, size=count)
    if shape == "zipf":
        return (max(2, count // 5) ** random.random(count)).astype(np.int64) - 1
    return random.integers({"giant": 1, "near-miss": 4}[shape], size=count)


def made_pages(shape, count, tags=1000, noise=0.05):
    """The sequences and the sets. A template is a stretch of a pool of tags, and a range of classes; near
    misses are stretches and ranges that overlap. A page drops up to twice `noise` of each at random."""
    random = np.random.default_rng(0)
    template = templates_of(shape, count, random)
    kinds = np.arange(template.max() + 1)
    if shape in ("giant", "near-miss"):
        lengths, starts, first_class = np.full(len(kinds), tags), kinds * (tags // 4), kinds * 45
    else:
        lengths = (tags * random.lognormal(-0.2, 0.65, len(kinds))).astype(np.int64) + 1
        starts, first_class = random.integers(4000 * tags, size=len(kinds)), kinds * OWN_CLASSES
    framework = kinds % (1 if shape == "near-miss" else 3) * FRAMEWORK_CLASSES
    pool, first_lone = tag_pool(random, (starts + lengths).max()), first_class.max() + 1000

    def chunk(start):
        random, kind = np.random.default_rng(start), template[start : start + CHUNK]
        dropped, offsets = 2 * noise * random.random(len(kind), np.float32), offsets_of(lengths[kind])
        places = np.arange(offsets[-1]) + np.repeat(starts[kind] - offsets[:-1], lengths[kind])
        kept = random.random(len(places), np.float32) > np.repeat(dropped, lengths[kind])
        own = 3 * FRAMEWORK_CLASSES + first_class[kind, None] + np.arange(OWN_CLASSES)
        lone = first_lone + start + np.arange(len(kind))[:, None]
        classes = np.hstack([framework[kind, None] + np.arange(FRAMEWORK_CLASSES), own, lone]).astype(
            np.uint32
        )
        held = random.random(classes.shape, np.float32) > dropped[:, None]
        return np.add.reduceat(kept, offsets[:-1]), pool[places[kept]], held.sum(axis=1), classes[held]

    with ThreadPoolExecutor(usable_cores()) as threads:
        parts = [
            np.concatenate(part) for part in zip(*threads.map(chunk, range(0, count, CHUNK)), strict=True)
        ]
    return as_tokens(offsets_of(parts[0]), parts[1]), as_tokens(offsets_of(parts[2]), parts[3])


def arrays_for(weight, sequences, sets):
    rows = np.arange(len((sets or sequences).offsets) - 1, dtype=np.int32)
    return page_arrays(
        sequences if weight > 0 else None, PackedSets.of(sets) if weight < 1 else None, rows, usable_cores()
    )


def made_planes(count):
    random = np.random.default_rng(0)
    cells = random.integers(-1, 2, (8, 512))[random.integers(8, size=count)]
    changed = random.random(cells.shape) < 0.4 * random.random((count, 1))
    cells[changed] = random.integers(-1, 2, changed.sum())
    return np.packbits(np.hstack([cells > 0, cells < 0]), axis=1, bitorder="little").view(np.uint64)
