"""A large clustering made straight from arrays, so that what follows clustering can be timed alone."""

import numpy as np

from pagekin.engine.api.result import Clustering
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Tokens
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.grouping import Grouping
from pagekin.kernels.arrays import offsets_of

TEMPLATES_A_SITE = 5
SITES_A_THEME = 20
# A page's parts: some that every page has, then its theme's, its site's, its template's, and optional ones.
SHARED, THEME, SITE, OWN, OPTIONAL = 40, 80, 80, 80, 20  # 300, as real pages have.


def _tokens(values, names, rng):
    text = [name.encode() for name in names]
    return Tokens(
        np.arange(len(values) + 1) * values.shape[1],
        values.ravel(),
        rng.integers(1 << 64, size=len(text), dtype=np.uint64),
        offsets_of(np.fromiter(map(len, text), np.int64)),
        np.frombuffer(b"".join(text), np.uint8).copy(),
    )


def _parts(labels, templates, rng, scale):
    """Each page's items, and how many kinds there are."""
    owners = np.arange(templates) // np.array(
        [[templates], [TEMPLATES_A_SITE * SITES_A_THEME], [TEMPLATES_A_SITE], [1]]
    )
    columns, kinds = [], 0
    for owner, count in zip(owners, (SHARED, THEME, SITE, OWN), strict=True):
        columns.append(kinds + owner[:, None] * (count // scale) + np.arange(count // scale))
        kinds = columns[-1].max() + 1
    slots = OPTIONAL // scale
    values = np.hstack([*columns, np.zeros((templates, slots))]).astype(np.uint32)[labels]
    values[:, -slots:] = kinds + 8 * np.arange(slots) + rng.integers(8, size=(len(labels), slots))
    return values, kinds + 8 * slots


def made_clustering(pages, templates, unclustered=0):
    """Sizes follow Zipf's law, and nearly every page is distinct. The unclustered come from the largest."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, templates + 1)
    sizes = 2 + ((pages - 2 * templates) * shares / shares.sum()).astype(int)
    sizes[0] += pages - sizes.sum()
    labels = rng.permutation(np.repeat(np.arange(templates, dtype=np.int32), sizes))
    parts, kinds = _parts(labels, templates, rng, 1)
    layout = _tokens(parts, (f"div.part-{item // 4} > div.part-{item}" for item in range(kinds)), rng)
    parts, kinds = _parts(labels, templates, rng, 4)
    classes = _tokens(parts, (f"part-{item}" for item in range(kinds)), rng)
    sequences = rng.geometric(0.15, size=(templates, 300)).clip(1, 99).astype(np.uint16)[labels]
    tags = _tokens(sequences, (f"tag{item}" for item in range(100)), rng)
    words = ["".join(rng.choice(list("abcdefghiklmnoprstu"), 7)) for _ in range(1009)]
    urls = [
        f"https://site{label // TEMPLATES_A_SITE}.example/{words[label % 1009]}/{row}/"
        f"{words[row % 1009]}-{words[row % 997]}{'?page=2' * (row % 7 == 0)}"
        for row, label in enumerate(labels.tolist())
    ]
    rows = Rows([f"page-{row}" for row in range(pages)], urls, [OK] * pages)
    corpus = Corpus(rows, {"layout": layout, "classes": classes, "tags": tags})
    options = Options(measure="layout", backend="cpu")
    backend = CpuBackend(options)
    distinct = distinct_pages(corpus, options, backend)
    labels[np.flatnonzero(labels < templates // 100)[:unclustered]] = -1
    return lambda: Clustering(Grouping(corpus, distinct, labels, options), backend, "made", {})
