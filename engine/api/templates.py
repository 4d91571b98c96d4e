"""`pagekin.templates`: listing, correcting and teaching saved templates."""

import builtins
import logging
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import saved_in
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.saving import parse_rules, rules_json
from pagekin.engine.extraction.upkeep import handed_down
from pagekin.engine.files.cells import cell_text, id_text
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import RunningOptions, TeachOptions, names_of
from pagekin.engine.settings.options import Options, check_count
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.assigning import assigned_columns, options_for
from pagekin.engine.templates.describe import LISTED
from pagekin.engine.templates.editing import corrections, splitting
from pagekin.engine.templates.editing.changes import census_of
from pagekin.engine.templates.editing.moving import Parents
from pagekin.engine.templates.editing.reading import load_examples
from pagekin.engine.templates.editing.teaching import taught
from pagekin.engine.templates.finding import Finder
from pagekin.engine.templates.naming import as_name
from pagekin.engine.templates.saved.contents import SCORING_OPTIONS, Saved
from pagekin.engine.templates.saved.folder import Contents, editing
from pagekin.engine.templates.saved.making import no_templates
from pagekin.engine.templates.url_patterns import url_patterns

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("pagekin")


def list(templates: Any) -> "pd.DataFrame":
    """A row for each saved template: its id, name and note, its pages, and where they were.

    Args:
        templates: Saved templates: their folder, what `load` gives, or a `Clustering`.
    """
    return data_frame(template_columns(saved_in(templates))).astype({"previous": "Int64"})


def template_columns(saved: Saved) -> dict[str, Any]:
    templates = saved.templates.values()
    fields = [
        "cluster",
        "name",
        "note",
        "family",
        *["group"] * bool(saved.options["group_by"]),
        "size",
        "latest",
    ]
    fields += ["previous", "representative", "representative_url"]
    columns = {field: [getattr(template, field) for template in templates] for field in fields}
    addresses = [census_of(saved, each.cluster).addresses if each.census else [] for each in templates]
    sites = (Counter(site for site, _ in each).most_common(LISTED) for each in addresses)
    patterns = (url_patterns(f"//{site}{path}" for site, path in each)[:LISTED] for each in addresses)
    return columns | {
        "sites": [[site for site, _ in each] for each in sites],
        "url_patterns": [[pattern for pattern, _ in each] for each in patterns],
    }


def name(templates: PathLike, template: int | str, name: str | None) -> None:
    """Name a template.

    Args:
        templates: The folder of saved templates.
        template: The template's id, or its present name.
        name: The new name. None takes the name away.
    """
    with editing(templates) as edit:
        edit.saved = corrections.named(edit.saved, template, name)


def merge(templates: PathLike, *which: Any) -> int:
    """Make one template of several. Returns the first one's id, which the new template keeps.

    Args:
        templates: The folder of saved templates.
        *which: The ids or names of the templates to merge, or one list of them.
    """
    words = (
        which[0]
        if len(which) == 1 and hasattr(which[0], "__len__") and not isinstance(which[0], str)
        else which
    )
    with editing(templates) as edit:
        ids = corrections.ids_of(edit.saved, words)
        edit.saved = corrections.merged(edit.saved, ids)
    return ids[0]


@with_options
def split(
    templates: PathLike,
    template: int | str,
    inputs: Any = None,
    *,
    into: int | None = None,
    **options: Unpack[RunningOptions],
) -> builtins.list[int]:
    """Split a template, and return the ids of its parts. The largest part keeps the old id.

    With neither `inputs` nor `into`, a merge is undone, and each part has its name again. Pages keep the
    rules that they had.

    Args:
        templates: The folder of saved templates.
        template: The template's id or name.
        inputs: Pages, of which those of the template decide the split. By default its saved exemplars do.
        into: The number of parts. The default is two.
    """
    check_count("into", into, 2)
    asked = Options.of(options, names_of(RunningOptions))
    with editing(templates) as edit:
        cluster, settings = corrections.one_id(edit.saved, template), options_for(edit.saved, asked)
        book, backend, pages = parse_rules(edit.rules, templates), choose_backend(settings), None
        if inputs is not None:
            pages, settings = load_examples(inputs, settings)
        saved, ids, parents = splitting.split(
            edit.saved, cluster, pages, into and int(into), settings, backend
        )
        _set_with_rules(edit, saved, book, parents)
    return ids


def _set_with_rules(edit: Contents, saved: Saved, book: RuleBook | None, parents: Parents) -> None:
    if book and (changed := handed_down(book, edit.saved, saved, parents)) != book:
        edit.rules = rules_json(changed)
    edit.saved = saved


@with_options
def teach(
    templates: PathLike, inputs: Any, *, label_field: str, **options: Unpack[TeachOptions]
) -> "pd.DataFrame":
    """Make or extend saved templates from labelled pages.

    Returns the pages as `assign` then labels them. A folder that exists keeps its measure, its threshold and
    its grouping.

    Args:
        templates: The folder of saved templates, which is made if there is none.
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        label_field: The field that holds the name of each page's template.
    """
    if not isinstance(label_field, str) or not label_field:
        raise UsageError(f"label_field names the field that holds each page's template, not {label_field!r}")
    settings = Options.of(options, names_of(TeachOptions))
    with editing(templates, create=True) as edit:
        if edit.saved:
            _check_same_method(edit.saved, settings, options)
            settings = options_for(edit.saved, settings)
        settings = settings.replace(threshold=settings.cut)
        book, backend = parse_rules(edit.rules, templates), choose_backend(settings)
        corpus, settings = load_examples(inputs, settings, [label_field])
        names = _names(corpus, label_field)
        saved = edit.saved or no_templates(
            corpus, settings, settings.page_types and "salience" in corpus.features
        )
        saved, parents = taught(saved, corpus, names, settings, backend)
        _set_with_rules(edit, saved, book, parents)
        columns = assigned_columns(saved, corpus, Finder(saved, settings).find(corpus), settings.keep)
    missed = [row for row, name in enumerate(names) if name and name != columns["name"][row]]
    if missed:
        example = (
            f"{corpus.rows.ids[missed[0]]} is {names[missed[0]]!r} and gets {columns['name'][missed[0]]!r}"
        )
        _log.warning("the markup of %s does not show the label: %s", counted(len(missed), "example"), example)
    return page_frame(columns, input_index(inputs, len(corpus), settings))


def _check_same_method(saved: Saved, asked: Options, given: Mapping[str, Any]) -> None:
    stored = Options(**saved.options)
    for option in SCORING_OPTIONS:
        if given.get(option) is not None and getattr(asked, option) != getattr(stored, option):
            raise UsageError(
                f"these templates were saved with {option} {getattr(stored, option)}; "
                "leave it out, or use a new folder"
            )


def _names(corpus: Corpus, field: str) -> builtins.list[str | None]:
    """For each row, the name that it teaches, if any."""
    names: builtins.list[str | None] = []
    for page, status, label in zip(corpus.rows.ids, corpus.rows.statuses, corpus.field(field), strict=True):
        label = label[0] if isinstance(label, builtins.list) and len(label) == 1 else label
        if isinstance(label, builtins.list | dict):
            raise UsageError(
                f"page {page} has several values of {field!r}, and a page has one template; keep one"
            )
        text = id_text(cell_text(label).strip())
        names.append(as_name(text) if text and status == OK else None)
    if not any(names):
        raise UsageError(
            f"no usable page has a value of {field!r}; fill it in on a few pages of each template"
        )
    if unlabelled := len(corpus.usable) - sum(map(bool, names)):
        _log.info("Passed over %s with no %r", counted(unlabelled, "page"), field)
    return names
