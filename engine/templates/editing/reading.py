"""Pages, encoded with all that saved templates learn from."""

from collections.abc import Iterable
from typing import Any

from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus, open_inputs
from pagekin.engine.templates.saved.census import FEATURES


def load_examples(inputs: Any, options: Options, fields: Iterable[str] = ()) -> tuple[Corpus, Options]:
    """Also gives the options, with the version of layout that the pages have."""
    pages, options = open_inputs(inputs, options)
    return load_corpus(pages, example_features(options), options, fields), options


def example_features(options: Options) -> tuple[str, ...]:
    return (*features_of(options), *FEATURES, *LAYOUT_COMPANIONS)
