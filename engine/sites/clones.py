"""Pairs of sites that share templates or text, found without comparing all pairs."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.encoding.table import with_summaries
from pagekin.engine.measures.distinct import distinct_pages, make_scorer
from pagekin.engine.measures.ncd import NcdScorer
from pagekin.engine.pages.batch import PageBatch, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.joined_sets import places_by_value
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.sites.gather import Site, SiteKey, gather_sites, site_keys
from pagekin.engine.sites.shared_text import passages_of, shared_text, text_candidates
from pagekin.engine.store.loading import Inputs
from pagekin.engine.templates.grouping import group_pages, method_features
from pagekin.engine.templates.notes import note_of_page
from pagekin.kernels.arrays import Array, Int32s, Int64s

COLUMNS = ("site", "other_site", "verdict", "shared_templates", "shared_text", "ncd")
COPY, SAME_THEME = "copy", "same_theme"
LEAST_COPIED = 0.3  # Of the smaller site's text. Two partial crawls of one site overlap only in part.
ALIKE = 0.35  # The least layout score of a shared template. Each site sets a theme's options its own way.
ALIKE_ALONE = 0.5  # Where there is just one, as a plugin's block can make it.
MOST_TEMPLATES = 8  # A site's largest, which stand for it.
NEAREST = 10  # Sites that each site is compared with, by templates and again by text.
_FEWEST_PARTS = 8  # A template with fewer, such as a server's folder listing, says nothing of a theme.
_PAIRS_AT_ONCE = 4096


class Clones(NamedTuple):
    rows: list[tuple[Any, ...]]  # Of `COLUMNS`.
    sites: int
    compared: int  # Pairs.
    unusable: dict[str, str]


def find_clones(inputs: Any, pages: int, options: Options) -> Clones:
    layout = Options(
        group_by="site", page_types=True, jobs=options.jobs, memory=options.memory, backend="cpu"
    )
    sites, unusable, corpus, passages = _read(inputs, pages, options, layout)
    with stage("find candidates"):
        rows, owners = _templates(corpus, layout)
        scorer = make_scorer(corpus, rows, layout, choose_backend(layout))
        pairs = np.vstack([_template_candidates(scorer, owners), text_candidates(passages, NEAREST)])
        pairs = np.unique(np.sort(pairs, axis=1), axis=0)
        templates = _shared_templates(scorer, owners, pairs)
        texts = np.array([shared_text(passages[a], passages[b]) for a, b in pairs.tolist()])
    kept = (templates > 0) | (texts >= LEAST_COPIED)
    names = [site.name for site in sites]
    distances = _distances(sites, pairs[kept], options)
    found = [
        (
            names[a],
            names[b],
            COPY if text >= LEAST_COPIED else SAME_THEME,
            shared,
            round(text, 4),
            round(ncd, 4),
        )
        for (a, b), shared, text, ncd in zip(
            pairs[kept].tolist(), templates[kept].tolist(), texts[kept].tolist(), distances, strict=True
        )
    ]
    return Clones(sorted(found, key=lambda row: (row[2] != COPY, row[5])), len(sites), len(pairs), unusable)


def _read(
    inputs: Any, pages: int, options: Options, layout: Options
) -> tuple[list[Site], dict[str, str], Corpus, list[Int64s]]:
    """One pass. Only a site's first pages keep their markup; the corpus's field `site` is a site's place."""
    features, field = ("layout", *method_features(layout)), options.group_by or "host"
    shards: list[Corpus] = []
    passages: dict[SiteKey | None, list[Int64s]] = defaultdict(list)

    def encode(part: Corpus) -> tuple[Corpus, Corpus]:
        offsets, markup = part.ragged("html")
        markup = markup.view()
        markup.flags.writeable = False
        rows = Rows(
            part.rows.ids, [None] * len(part), list(part.rows.statuses), {"site": site_keys(part, field)}
        )
        rows.http_statuses = list(part.rows.http_statuses)
        batch = PageBatch(rows, markup, offsets[:-1].copy(), offsets[1:].copy(), "", list(range(len(part))))
        return part, encode_batch(batch, (*features, "pieces"), layout)

    def note(encoded: tuple[Corpus, Corpus]) -> Corpus:
        part, shard = encoded
        keys, pieces = shard.rows.fields["site"], shard.ragged("pieces")
        for row in shard.usable[~shard.error_pages[shard.usable]].tolist():
            passages[keys[row]].append(passages_of(pieces.row(row)))
        shards.append(shard.only(with_summaries(features)))
        return part

    parts = (
        [encode(inputs)]
        if isinstance(inputs, Corpus)
        else Inputs(inputs).each_shard(["html"], options, ["host"], encode)
    )
    sites, unusable = gather_sites(map(note, parts), pages, options, feature="html")
    if not sites:
        raise PagekinError("no site can be used")
    corpus, places = merge_corpora(shards), {site.key: place for place, site in enumerate(sites)}
    owners = [places.get(key, -1) for key in corpus.rows.fields["site"]]
    corpus = Corpus(replace(corpus.rows, fields={"site": owners}), corpus.features)
    texts = [
        np.unique(np.concatenate([np.empty(0, np.int64), *passages.pop(site.key, [])])) for site in sites
    ]
    return sites, unusable, corpus, texts


def _templates(corpus: Corpus, layout: Options) -> tuple[Int32s, Int64s]:
    """A row for each of each site's largest templates, and its site. A page in none is a template of one."""
    backend = choose_backend(layout)
    grouping, _ = group_pages(corpus, distinct_pages(corpus, layout, backend), layout, backend)
    sites = np.array(corpus.field("site"))
    rows = np.concatenate([grouping.representative_rows, corpus.usable[grouping.labels[corpus.usable] < 0]])
    chosen: list[int] = []
    for site, places in places_by_value(sites[rows]).items():
        telling = (row for row in rows[places].tolist() if site >= 0 and _tells_a_theme(corpus, row))
        chosen += [row for row, _ in zip(telling, range(MOST_TEMPLATES), strict=False)]
    return np.array(chosen, np.int32), sites[chosen].astype(np.int64)


def _tells_a_theme(corpus: Corpus, row: int) -> bool:
    return not note_of_page(corpus, row) and len(set(corpus.tokens("layout").names(row))) >= _FEWEST_PARTS


def _template_candidates(scorer: Scorer, owners: Int64s) -> Int64s:
    """Each site with those whose templates are nearest to its own."""
    every = np.arange(len(owners), dtype=np.int32)
    if not len(every):
        return np.empty((0, 2), np.int64)
    found, scores = scorer.nearest(every, every, min(len(every), MOST_TEMPLATES * (1 + NEAREST // 2)), ALIKE)
    pairs = []
    for site, places in places_by_value(owners).items():
        best_first = found[places].ravel()[np.argsort(-scores[places].ravel(), kind="stable")]
        others = dict.fromkeys(owners[best_first[best_first >= 0]].tolist())
        others.pop(site, None)
        pairs += [(site, other) for other in list(others)[:NEAREST]]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _shared_templates(scorer: Scorer, owners: Int64s, pairs: Int64s) -> Array:
    """For each pair, how many of one site's templates the other has; the lesser of the two counts."""
    counts = np.zeros(len(pairs), np.int64)
    slots = np.arange(MOST_TEMPLATES)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        firsts = np.searchsorted(owners, some)
        held = slots < (np.searchsorted(owners, some, "right") - firsts)[..., None]
        scores = np.zeros((len(some), MOST_TEMPLATES, MOST_TEMPLATES))
        pair, left, right = np.nonzero(held[:, 0, :, None] & held[:, 1, None, :])
        sides = (firsts[pair, 0] + left).astype(np.int32), (firsts[pair, 1] + right).astype(np.int32)
        scores[pair, left, right] = scorer.pairs(*sides)
        shared = np.minimum(*((scores.max(axis=side) >= ALIKE).sum(axis=1) for side in (1, 2)))
        counts[start : start + len(some)] = shared * ((shared > 1) | (scores.max(axis=(1, 2)) >= ALIKE_ALONE))
    return counts


def _distances(sites: list[Site], pairs: Int64s, options: Options) -> list[float]:
    involved, places = np.unique(pairs, return_inverse=True)
    if not len(involved):
        return []
    contents = []
    for place in involved.tolist():
        contents.append(sites[place].joined())
        sites[place].pages.clear()  # So that no site is held twice.
    with stage("compress"):
        scorer = NcdScorer(contents, [sites[place].name for place in involved], options, "sites")
        return list(scorer.distances(*places.reshape(-1, 2).T).tolist())
