"""The measures made of a set and a sequence: layout, style, structure and blend."""

from pagekin.engine.backends.base import Backend
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Int32s


def features(options: Options) -> tuple[str, ...]:
    if options.measure == "layout":
        return ("layout",)
    weight = options.sequence_weight
    return ("tags",) * (weight > 0) + ("classes",) * (weight < 1)


def build(corpus: Corpus, rows: Int32s, options: Options, backend: Backend) -> Scorer:
    tags = counts = sets = None
    for name in features(options):
        if name == "tags":
            tags, counts = corpus.tokens(name), corpus.array("tag_counts")
        else:
            sets = corpus.sets(name)
    pages = page_arrays(tags, sets, rows, options.threads, counts=counts)
    return backend.blend_scorer(pages, options.sequence_weight)
