"""`pagekin.encode`."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from pagekin.engine.distributed.encoding import store_parts
from pagekin.engine.distributed.workers import connected
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import EncodeOptions, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.tally import count_rows
from pagekin.engine.store.folder import folder_at
from pagekin.engine.store.manifest import EXTRA_FEATURES, USUAL_FEATURES
from pagekin.engine.store.updating import Crew, Update, count_reasons

OPTIONS = names_of(EncodeOptions)


@dataclass(frozen=True)
class StoredCorpus:
    """What a folder holds after `encode`. It is a path too, so it can be the input of any function."""

    path: str
    pages: int
    reused: int  #: Pages that were there already.
    unusable: Counter[str]  #: Pages, by status.
    skipped: Counter[str]  #: Records that are not pages, by reason.
    features: tuple[str, ...]
    fields: tuple[str, ...]
    size: int  #: In bytes.
    replaced: int = 0  #: Stored pages that made way for those of their changed files.

    def __fspath__(self) -> str:
        return self.path


@with_options
def encode(
    inputs: Any,
    output: PathLike,
    *,
    features: str | Iterable[str] = (),
    replace: bool = False,
    **options: Unpack[EncodeOptions],
) -> StoredCorpus:
    """Store pages, encoded, in a folder that is then an input like any other.

    Calling it again resumes, adds what is new and encodes what has changed.

    Args:
        inputs: The pages: a path, markup, records, a table, or a list of those.
        output: The folder, or an fsspec URL.
        features: What to store besides tags, classes and layout: any of "vectors", "trees", "html" and
            "text".
        replace: Start afresh. Otherwise the corpus keeps its pages, features and fields, even if their files
            are gone.
        keep: Fields of the input to store with the pages.
    """
    settings, wanted = Options.of(options, OPTIONS), _features(features)
    if not isinstance(output, str | os.PathLike) or os.fspath(output) in ("", "-"):
        raise UsageError(f"output must name a folder, not {output!r}")
    given = {name: getattr(settings, name) for name, value in options.items() if value is not None}
    given.pop("scheduler", None)
    update = Update(folder_at(os.fspath(output)), wanted, given, replace)
    with connected(settings.scheduler) as workers:
        crew = Crew(workers.threads, partial(store_parts, workers)) if workers else None
        manifest = update.run(inputs, crew)
    unusable, skipped = count_reasons(manifest.parts)
    count_rows(unusable.elements(), skipped)
    extras = (extra for extra, names in EXTRA_FEATURES.items() if names[0] in manifest.recipe.features)
    return StoredCorpus(
        os.fspath(output),
        sum(part.pages for part in manifest.parts),
        update.reused,
        unusable,
        skipped,
        (*USUAL_FEATURES, *extras),
        tuple(manifest.recipe.fields),
        sum(shard.size for shard in manifest.shards),
        update.replaced,
    )


def _features(asked: str | Iterable[str]) -> list[str]:
    names: list[str] = []
    for word in asked.split(",") if isinstance(asked, str) else asked:
        # The measures `vector` and `tree` name their features too.
        extra = EXTRA_FEATURES.get(word) or EXTRA_FEATURES.get(f"{word}s")
        if extra is None and word not in USUAL_FEATURES:
            raise UsageError(f"features must be among {', '.join(EXTRA_FEATURES)}, not {word!r}")
        names += extra or ()
    return names
