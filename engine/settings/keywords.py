"""The keywords that several public functions take, each with its type and its meaning.

A function names a set of them as `**options: Unpack[...]`, which editors and type checkers read, and
`with_options` spells that out for `help` and `inspect`. Every keyword also takes None, for its default.
All the sets are in this file, as their meanings are read from its source.
"""

import os
from collections.abc import Collection
from typing import Any, Literal, TypedDict

Measure = Literal["layout", "blend", "structure", "style", "tree", "ncd", "vector"]
Algorithm = Literal["dbscan", "snn", "hierarchical"]
Solver = Literal["auto", "stream", "matrix"]
Backend = Literal["auto", "cpu", "cuda"]
Linkage = Literal["average", "single", "complete"]
Compressor = Literal["zstd", "lzma", "bzip2", "zlib"]
Content = Literal["html", "text"]


def names_of(keywords: type) -> tuple[str, ...]:
    return tuple(keywords.__annotations__)


class OpeningOptions(TypedDict, total=False):
    html_field: str | None
    """The field of a record that holds the markup. By default it is found by its name."""
    url_field: str | None
    """The field of a record that holds the URL. By default it is found by its name."""
    max_page_size: int | str | None
    """A larger page gets the status `too_large`. It is bytes, or a size such as the default, "64M"."""
    jobs: int | None
    """The number of threads. By default there is one for each core."""


class NamingOptions(OpeningOptions, total=False):
    id_field: str | None
    """The field of a record that holds its id. By default it is found by its name."""


class LoadingOptions(NamingOptions, total=False):
    strict: bool | None
    """Raise `PagekinError` at the first unusable page. By default such a page gets a status."""


class ReadingOptions(LoadingOptions, total=False):
    keep: str | Collection[str] | None
    """Fields of the input to copy to the result."""


class MeasureOption(TypedDict, total=False):
    measure: Measure | None
    """How two pages are scored. The default is "layout"."""


class WeightOption(TypedDict, total=False):
    weight: float | None
    """The share of structure in the measure `blend` (0.5 by default) or `tree` (1), from 0 to 1."""


class CompressionOptions(TypedDict, total=False):
    compressor: Compressor | None
    """The compressor of the measure `ncd`. The default is "zstd"."""
    content: Content | None
    """What `ncd` compresses: the markup ("html", the default) or the visible "text"."""


class BoilerplateOption(TypedDict, total=False):
    boilerplate: str | Collection[str] | None
    """The ids and classes of the elements that PageToVec skips, in place of the built-in list."""


class BackendOption(TypedDict, total=False):
    backend: Backend | None
    """Where pages are scored. The default, "auto", uses a GPU for the stages that gain by it."""


class DevicesOption(TypedDict, total=False):
    devices: int | Collection[int] | None
    """The numbers of the GPUs to use. The default is 0."""


class MemoryOption(TypedDict, total=False):
    memory: int | str | None
    """Working memory, as bytes or a size such as "2G". The default is 80% of what is free."""


class ComputingOptions(BackendOption, DevicesOption, MemoryOption):
    pass


class TuningOptions(WeightOption, CompressionOptions, BoilerplateOption, ComputingOptions):
    pass


class ScoringOptions(MeasureOption, TuningOptions):
    pass


class ThresholdOption(TypedDict, total=False):
    threshold: float | None
    """The least score, from 0 to 1, at which two pages are neighbours. Each measure has its own default."""


class CutOptions(TypedDict, total=False):
    threshold: float | Literal["auto"] | None
    """The least score of neighbours, from 0 to 1, or "auto" to choose it. Each measure has a default."""
    clusters: int | None
    """Cut the hierarchy into this many clusters, in place of a threshold."""


class MinSamplesOption(TypedDict, total=False):
    min_samples: int | None
    """How many neighbours, itself included, make a page the core of a cluster in DBSCAN. The default is 2."""


class LinkageOption(TypedDict, total=False):
    linkage: Linkage | None
    """How hierarchical clustering scores two clusters. The default is "average"."""


class AlgorithmOptions(TypedDict, total=False):
    algorithm: Algorithm | None
    """How pages are clustered. The default is "dbscan"."""
    shared: float | None
    """The overlap of neighbourhoods at which the algorithm `snn` joins two pages. The default is 0.8."""
    solver: Solver | None
    """How DBSCAN runs. The labels are the same either way, and the default is "auto"."""


class GroupOption(TypedDict, total=False):
    group_by: str | None
    """A field, such as "site". Pages with different values of it never share a cluster."""


class MethodOptions(CutOptions, AlgorithmOptions, MinSamplesOption, LinkageOption, GroupOption):
    pass


class SchedulerOption(TypedDict, total=False):
    scheduler: Any
    """A Dask scheduler's address, or a `Client`. Its workers then do the work."""


class ClusteringOptions(ScoringOptions, MethodOptions, ReadingOptions):
    pass


class ClusterOptions(ClusteringOptions, SchedulerOption):
    pass


class RunningOptions(ComputingOptions, ReadingOptions):
    pass


class AssignOptions(ThresholdOption, RunningOptions):
    pass


class CompareOptions(TuningOptions, NamingOptions):
    pass


class MatrixOptions(ScoringOptions, LoadingOptions):
    pass


class NeighborsOptions(ThresholdOption, ScoringOptions, ReadingOptions):
    pass


class SweepOptions(MatrixOptions, AlgorithmOptions, MinSamplesOption, LinkageOption, GroupOption):
    pass


class VectorsOptions(BoilerplateOption, LoadingOptions):
    pass


class EncodeOptions(ReadingOptions, BoilerplateOption, SchedulerOption):
    pass


class UpdateOptions(MinSamplesOption, RunningOptions):
    pass


class TeachOptions(NeighborsOptions, GroupOption):
    pass


class SiteOption(TypedDict, total=False):
    group_by: str | None
    """The field that names each page's site. By default a site is a host, with its `www.` twin."""


class HubsOptions(VectorsOptions, SiteOption):
    pass


class HubsDetectOptions(HubsOptions, ReadingOptions):
    pass


class SitesOptions(CompressionOptions, SiteOption, MemoryOption, LoadingOptions):
    pass


class SitesScreenOptions(LinkageOption, SitesOptions):
    pass


class SitesClusterOptions(CutOptions, SitesScreenOptions):
    pass


class TableOptions(ClusteringOptions, total=False):
    format: Literal["text", "markdown", "html"] | None
    """The form of the main text. The default is "text"."""
    links: bool | None
    """False keeps only the text of links, in Markdown and HTML."""
    images: bool | None
    """True keeps images and their captions, in Markdown and HTML."""
    examples: Any
    """Asks for the fields that it shows: a table, or its file, of a few pages' `id` or `url` and values."""
    fields: Literal["auto"] | None
    """With "auto", fields are found without examples, and there is a row for each value."""
    type: str | None
    """Asks for a row for each "product", each "post", or each thing of a schema.org type such as "Recipe"."""
    templates: Any
    """Saved templates to apply, with their rules, in place of clustering: a folder, or what `load` gives."""
    kind: str | None
    """Which saved rules to apply, where `templates` holds several kinds: "text", "fields" or "auto"."""
    wide: bool | None
    """With automatic fields, gives a row for each page or record, and a column for each field."""
    replace: bool | None
    """Allows replacing what is otherwise protected: saved rules, or a file that holds pages."""


class ExtractOptions(TableOptions, total=False):
    unique: bool | None
    """Leaves out the pages whose main text is a copy of another's, as `duplicates` finds them."""
    save: str | os.PathLike[str] | None
    """A folder in which to store the templates and their rules."""
    report: str | os.PathLike[str] | None
    """An HTML file to write, which shows each rule with a few of its values."""
