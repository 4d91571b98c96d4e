"""`pagekin.extract_groups`: extracting from a crawl that no one process can hold.

Workers shuffle the pages by group, extract a bucket at a time, and then put the rows back in input order. The
client only numbers the templates and settles the columns.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from pagekin.engine.api.cluster_groups import count_buckets, shuffle_pages, workplace
from pagekin.engine.api.extract import OPTIONS
from pagekin.engine.api.extract_arguments import split_request
from pagekin.engine.api.extract_buckets import Answer, Lesson, Plan, extract_bucket, teach_groups
from pagekin.engine.api.load import Templates, load
from pagekin.engine.distributed.answers import Columns, Share, gathered, starts_of
from pagekin.engine.distributed.dataset import names_dataset, write_part
from pagekin.engine.distributed.search import choose_crew
from pagekin.engine.distributed.shuffle import Sheet, Shuffle
from pagekin.engine.distributed.workers import Workers, connected
from pagekin.engine.extraction.book import NO_RULES, RuleBook
from pagekin.engine.extraction.choosing import extractor_for
from pagekin.engine.extraction.fields.given import Given, places_of_examples, read_examples, rows_of
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.saving import parse_rules
from pagekin.engine.extraction.tables import FIELDS, NO_RULE, Pages, check_wide, style_of
from pagekin.engine.extraction.typed.table import Tally, columns_for, has_own_columns, properties_in
from pagekin.engine.files.output import PathLike, as_path
from pagekin.engine.files.tables import arrow_table, common_schema, with_schema, write_chunks
from pagekin.engine.measures.distinct import features_of, group_names
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import TableOptions
from pagekin.engine.settings.options import READING, Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.inputs import listed
from pagekin.engine.store.loading import Inputs
from pagekin.engine.templates.assigning import Assigner, for_saved, refuse_templates
from pagekin.engine.templates.grouping import method_features
from pagekin.engine.templates.page_table import kept_columns
from pagekin.kernels.arrays import Int32s, offsets_of


@dataclass(frozen=True)
class GroupExtraction:
    """What is known of an extraction whose rows are in the output."""

    pages: int  #: How many were read.
    kind: str  #: As that of `Extraction`.
    counts: Counter[str]  #: How many rows had each method, note and status.


@with_options
def extract_groups(
    inputs: Any, output: PathLike, *, scheduler: Any, **options: Unpack[TableOptions]
) -> GroupExtraction:
    """Extract on Dask workers, and write the rows that `extract` would give to `output`.

    No process holds the whole crawl. It needs either `group_by` or `templates`.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        output: A table's file, or a folder for a Parquet dataset. The workers also write beside it.
        scheduler: A Dask scheduler's address, or a `Client`.
    """
    refuse_templates(inputs)
    asked, others = split_request(options)
    (kind, new_kind), examples, wide, output = asked.kinds(), asked.examples, asked.wide, as_path(output)
    loaded = None if asked.templates is None else load(asked.templates)
    is_saved = loaded is not None
    settings = (
        Assigner(loaded._saved, for_saved(others)).options
        if loaded is not None
        else Options.of(others, OPTIONS)
    )
    _check(scheduler, settings, loaded, examples)
    book = (
        parse_rules(loaded._rules, loaded._folder) if loaded is not None and not new_kind else None
    ) or NO_RULES
    own_kind = new_kind or book.kind_for(kind, asked.format)
    style = style_of(asked.format, own_kind, asked.links, asked.images)
    given = [] if examples is None else read_examples(examples)
    check_wide(wide, own_kind)
    place = workplace(output, inputs, examples, replace=asked.replace)
    with connected(scheduler) as workers, place as folder:
        assert workers
        pages, crew = listed(inputs), choose_crew(workers, settings)
        settings = Inputs(pages).with_stored_rules(settings) if isinstance(pages, list) else settings
        shuffle = Shuffle(folder, settings.group_by, count_buckets(pages, workers), has_markup=True)
        shuffle.check_shared(workers, output)
        keys = (
            partial(_keys, loaded, others, book, own_kind)
            if loaded is not None and not settings.group_by
            else None
        )
        features = *features_of(settings), *(() if is_saved else method_features(settings)), "html"
        sheets, notes = shuffle_pages(
            workers, shuffle, pages, features, settings, partial(_note, given, own_kind, settings), keys
        )
        keywords = {name: value for name, value in others.items() if name not in READING}
        keywords |= {"backend": crew.options.backend, "jobs": settings.jobs, "templates": loaded}
        keywords |= style._asdict() | {"fields": asked.fields, "kind": kind, "wide": wide}
        keywords["examples"] = _as_table(given) if given else None
        tallies = (note.properties for note in notes)
        typed = columns_for(tallies, book.of(own_kind).values()) if has_own_columns(own_kind) else None
        plan = workers.hold(Plan(shuffle, sheets, settings.layout_version, keywords, typed))
        places = crew.addresses if len(crew.addresses) < len(workers.alive()) else ()
        lesson = _teach(workers, shuffle, plan, given, notes) if given else None
        tasks = [partial(extract_bucket, bucket) for bucket in range(shuffle.buckets)]
        answers: list[Answer] = []
        with stage("extract", len(tasks)) as advance:
            for answer in workers.run(tasks, plan, workers.hold(lesson), places=places):
                answers += [answer] if answer else []
                advance(1)
        labels = None if is_saved else _numbered(answers)
        rules = {**book.of(own_kind), **(lesson.rules if lesson else _learned(answers, labels))}
        extractor = extractor_for(
            own_kind, rules, style, list(given[0].values) if given else None, wide, typed
        )
        blank: Columns = {
            "id": [""],
            "url": [None],
            "cluster": [-1],
            **({"template_name": [None]} if is_saved else {}),
        }
        blank |= extractor.extract(Pages([b""], [-1], [None], [NO_RULE], [None])).columns
        table = _Table(shuffle, {name: values[0] for name, values in blank.items()}, settings.keep)
        _write(workers, table, _parts(sheets, answers, labels), _schema(table, answers, notes), output)
    counts = sum(
        (answer.counts for answer in answers), sum((note.unusable for note in notes), Counter[str]())
    )
    return GroupExtraction(sum(sheet.size for sheet in sheets), own_kind, counts)


def _check(scheduler: Any, settings: Options, templates: Templates | None, examples: Any) -> None:
    if scheduler is None or (templates is None and settings.group_by is None):
        raise UsageError(
            "extracting on Dask needs a scheduler, and either group_by, such as site, or templates"
        )
    if settings.threshold == "auto":
        raise UsageError("threshold 'auto' needs all pages in one process; give a number from 0 to 1")
    if templates is not None and examples is not None:
        raise UsageError(
            "on Dask, examples do not go with saved templates; save their rules on one machine first"
        )


def _keys(
    templates: Templates, options: dict[str, Any], book: RuleBook, kind: str, shard: Corpus
) -> list[str]:
    """Without groups, a template's pages meet only if its rule may have to be learned from them."""
    saved, rules = templates._saved, book.of(kind)
    found = Assigner(saved, options).finder.find(shard)

    def may_learn(variant: int, label: int) -> bool:
        return label >= 0 and (variant not in rules or saved.templates[label].previous is not None)

    pages = zip(found.variants.tolist(), found.labels.tolist(), shard.rows.ids, strict=True)
    return [
        str(variant) if kind != FIELDS and may_learn(variant, label) else id for variant, label, id in pages
    ]


class _Note(NamedTuple):
    """What the client learns of a sheet."""

    schema: Any  # Of its kept fields.
    unusable: Counter[str]
    examples: Rows  # Its first page, and those that may be examples, with their groups.
    properties: Tally  # Those that its pages declare, if they decide the columns.


def _note(given: Sequence[Given], kind: str, options: Options, shard: Corpus) -> _Note:
    rows, named = shard.rows, Rows()
    if given and len(shard):
        chosen = sorted({0, *places_of_examples(given, rows).values()})
        lists: list[list[Any]] = [
            rows.ids,
            rows.urls,
            rows.statuses,
            group_names(shard, str(options.group_by)),
        ]
        ids, urls, statuses, groups = ([values[row] for row in chosen] for values in lists)
        named = Rows(ids, urls, statuses, {"group": groups})
    schema = arrow_table({name: shard.field(name) for name in options.keep}).schema
    pages = ((shard.ragged("html").row(row).tobytes(), rows.urls[row]) for row in shard.usable.tolist())
    properties = properties_in(pages, kind) if has_own_columns(kind) else Tally()
    return _Note(schema, Counter(filter(OK.__ne__, rows.statuses)), named, properties)


def _as_table(given: Sequence[Given]) -> Any:
    """The workers may not see the user's file."""
    import pandas as pd

    return pd.DataFrame([{"id": each.id, "url": each.url, **each.values} for each in given])


def _teach(workers: Workers, shuffle: Shuffle, plan: Any, given: list[Given], notes: list[_Note]) -> Lesson:
    """One task has all the groups with examples, as a rule must not fit another template's examples."""
    named = Rows()
    for note in notes:
        named.extend(note.examples)
    groups = [named.fields["group"][row] for row in rows_of(given, named)]
    with stage("learn"):
        buckets = dict(zip(groups, shuffle.buckets_of(groups).tolist(), strict=True))
        (lesson,) = workers.run([partial(teach_groups, buckets)], plan)
    return lesson


def _numbered(answers: Sequence[Answer]) -> list[Int32s]:
    """For each bucket, the final label of each of its own, and then -1."""
    sizes, firsts = (
        np.concatenate(each) for each in zip(*((a.sizes, a.firsts) for a in answers), strict=True)
    )
    labels = np.argsort(np.lexsort((firsts, -sizes))).astype(np.int32)
    cuts = offsets_of(np.array([len(answer.sizes) for answer in answers]))[1:-1]
    return [np.append(own, np.int32(-1)) for own in np.split(labels, cuts)]


def _learned(answers: Sequence[Answer], labels: list[Int32s] | None) -> Mapping[int, Rule]:
    rules = {
        int(labels[bucket][own]) if labels else own: rule
        for bucket, answer in enumerate(answers)
        for own, rule in answer.learned.items()
    }
    return dict(sorted(rules.items()))


class _Part(NamedTuple):
    """What a sheet's rows need to become a part of the output."""

    number: int
    sheet: Sheet
    start: int
    shares: list[Share]


def _parts(sheets: Sequence[Sheet], answers: Sequence[Answer], labels: list[Int32s] | None) -> list[_Part]:
    starts = starts_of(sheets).tolist()
    parts = [_Part(number, sheet, starts[number], []) for number, sheet in enumerate(sheets)]
    for bucket, answer in enumerate(answers):
        for part, own in zip(parts, answer.labels, strict=True):
            if len(own):
                block = answer.blocks._replace(offsets=answer.blocks.offsets[part.number : part.number + 2])
                part.shares.append(Share(block, own, labels[bucket][own] if labels else own))
    return parts


class _Table(NamedTuple):
    shuffle: Shuffle
    blank: dict[str, Any]  # Every column but the kept ones, with its value for a page that gave nothing.
    keep: tuple[str, ...]

    def columns(self, part: _Part) -> Columns:
        rows = self.shuffle.read_rows(part.sheet)
        pages, columns = gathered(self.shuffle, rows, part.start, part.shares, self.blank)
        kept = kept_columns(Corpus(rows, {}), self.keep, self.blank)
        return columns | {name: [values[page] for page in pages.tolist()] for name, values in kept.items()}


def _schema(table: _Table, answers: Sequence[Answer], notes: Sequence[_Note]) -> Any:
    import pyarrow as pa

    own = common_schema(list(dict.fromkeys(schema for answer in answers for schema in answer.schemas)))
    kept = common_schema(list(dict.fromkeys(note.schema for note in notes)))
    kinds = (kept.field(name).type for name in dict.fromkeys(table.keep) if name not in ("id", "url"))
    names = kept_columns(Corpus(Rows(), {}), table.keep, table.blank)
    return pa.schema([*map(own.field, table.blank), *zip(names, kinds, strict=True)])


def _write(workers: Workers, table: _Table, parts: list[_Part], schema: Any, output: str) -> None:
    with stage("write", len(parts)) as advance:
        if not names_dataset(output):
            return write_chunks(map(table.columns, parts), output)
        for _ in workers.run([partial(_write_part, table, schema, part) for part in parts]):
            advance(1)


def _write_part(table: _Table, schema: Any, part: _Part) -> None:
    write_part(table.shuffle.folder, part.number, with_schema(arrow_table(table.columns(part)), schema))
