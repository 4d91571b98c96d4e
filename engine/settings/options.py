"""The options that the Python API and the command line share."""

import dataclasses
import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pagekin.engine.settings import keywords
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import names_of
from pagekin.engine.settings.measures import DEFAULT_MEASURE, MEASURES
from pagekin.engine.settings.signatures import refuse_unknown

CHOICES = {
    "measure": tuple(MEASURES),
    "algorithm": get_args(keywords.Algorithm),
    "solver": get_args(keywords.Solver),
    "backend": get_args(keywords.Backend),
    "linkage": get_args(keywords.Linkage),
    "compressor": get_args(keywords.Compressor),
    "content": get_args(keywords.Content),
}
SNN_THRESHOLD = 0.7

READING = names_of(keywords.ReadingOptions)
SCORING = names_of(keywords.ScoringOptions)
CLUSTERING = names_of(keywords.MethodOptions)
# A call that gives one of these gets the clusters that it names. Any other gets page types.
NAMING_A_METHOD = ("measure", "threshold", "algorithm")

# The options that only some measures or algorithms read.
READERS = {
    "weight": ("measure", tuple(name for name, measure in MEASURES.items() if measure.takes_weight)),
    "compressor": ("measure", ("ncd",)),
    "content": ("measure", ("ncd",)),
    "boilerplate": ("measure", ("vector",)),
    "shared": ("algorithm", ("snn",)),
    "linkage": ("algorithm", ("hierarchical",)),
    "clusters": ("algorithm", ("hierarchical",)),
    "min_samples": ("algorithm", ("dbscan",)),
    "solver": ("algorithm", ("dbscan",)),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked on creation. `None` means the default that belongs to the measure or the machine."""

    html_field: str | None = None
    url_field: str | None = None
    id_field: str | None = None
    keep: tuple[str, ...] = ()
    max_page_size: int = 64 << 20
    strict: bool = False
    jobs: int | None = None

    measure: str = DEFAULT_MEASURE
    weight: float | None = None
    compressor: str = "zstd"
    content: str = "html"
    boilerplate: tuple[str, ...] | None = None
    backend: str = "auto"
    devices: tuple[int, ...] | None = None
    memory: int | None = None

    threshold: float | str | None = None
    min_samples: int = 2
    algorithm: str = "dbscan"
    shared: float = 0.8
    linkage: str = "average"
    clusters: int | None = None
    solver: str = "auto"
    group_by: str | None = None

    scheduler: Any = None  # A Dask scheduler's address, or a Client.

    # No keyword sets these.
    holds_text: bool = False  # Whether `html_field` holds plain text, which only tables can.
    layout_version: int | None = None  # That of the stored pages with which new ones are compared.
    page_types: bool = False  # Whether clustering goes on from families to the types in them.

    @classmethod
    def of(cls, given: Mapping[str, Any], allowed: Collection[str]) -> "Options":
        """Rejects an option that is not among `allowed`, or that would have no effect."""
        refuse_unknown(given, allowed)
        chosen = {name: value for name, value in given.items() if value is not None}
        options = cls(**chosen, page_types=chosen.keys().isdisjoint(NAMING_A_METHOD))
        # With no measure to choose, the keywords go straight to PageToVec.
        options._check_read([name for name in chosen if name != "boilerplate" or "measure" in allowed])
        return options

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(name, value))
        for name, choices in CHOICES.items():
            if not isinstance(value := getattr(self, name), str) or value not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        self._check_combination()

    def _check_read(self, names: Iterable[str]) -> None:
        for name in filter(READERS.__contains__, names):
            kind, readers = READERS[name]
            if getattr(self, kind) not in readers:
                owners = f"{kind}{'s' * (len(readers) > 1)} {' and '.join(readers)}"
                raise UsageError(f"{name} applies to the {owners}, not to {getattr(self, kind)}")

    def _check_combination(self) -> None:
        if not MEASURES[self.measure].on_gpu and (self.backend == "cuda" or self.devices is not None):
            raise UsageError(f"the measure {self.measure} has no GPU kernel; leave out backend and devices")
        changed = (name for name in READERS if getattr(self, name) != getattr(Options, name))
        self._check_read(name for name in changed if name != "boilerplate")
        if self.clusters is not None and self.threshold is not None:
            raise UsageError("give either clusters or threshold, not both")
        if self.devices is not None and self.backend == "cpu":
            raise UsageError("devices names GPUs, so it does not go with the cpu back end")

    def replace(self, **changes: Any) -> "Options":
        return dataclasses.replace(self, **changes)

    @property
    def threads(self) -> int:
        from pagekin.kernels.threads import usable_cores

        return min(self.jobs or usable_cores(), 4096)  # Stages size their arrays by it.

    @property
    def memory_limit(self) -> int:
        """Bytes of working memory on the host: what was asked for, else most of what is free."""
        if self.memory is not None:
            return self.memory
        import psutil

        free = int(psutil.virtual_memory().available)
        for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
            if os.access(path, os.R_OK):  # A container's cap does not show in the machine's figures.
                with open(path) as file:
                    cap = file.read().strip()
                free = min(free, int(cap)) if cap.isdigit() else free
        return free * 4 // 5

    @property
    def sequence_weight(self) -> float:
        return MEASURES[self.measure].weight if self.weight is None else float(self.weight)

    @property
    def cut(self) -> float:
        """The threshold as a number."""
        if isinstance(self.threshold, str):
            raise UsageError("threshold 'auto' applies to clustering only; give a number from 0 to 1")
        if self.threshold is not None:
            return float(self.threshold)
        return SNN_THRESHOLD if self.algorithm == "snn" else MEASURES[self.measure].threshold


def check_count(name: str, value: object, least: int = 1) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise UsageError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_share(name: str, value: object) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise UsageError(f"{name} must be a number from 0 to 1, not {value!r}")


def as_share(name: str, value: Any) -> float:
    """NumPy's float32(0.8) means 0.8, though it is enough above that to part two pages that score it."""
    check_share(name, value)
    return float(str(value) if hasattr(value, "dtype") else value)


def as_seed(value: Any) -> int:
    check_count("seed", value, 0)
    if value is not None and int(value) >= 2**32:
        raise UsageError(f"seed must be under 2**32, not {value}")
    return int(value or 0)


def _as_count(name: str, value: Any, least: int = 1) -> int:
    check_count(name, value, least)
    return min(int(value), 2**63 - 1)  # Kernels hold 64 bits, and no input tells larger counts apart.


def _as_size(name: str, value: Any) -> int:
    return _as_count(name, parse_size(name, value) if isinstance(value, str) else value)


def _as_switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise UsageError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _as_text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{name} takes names as text, not {value!r}")
    return str(value)


def _several(value: Any) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else (value,)


# Each gives a plain Python value, which can go into JSON and into a kernel.
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("html_field", "url_field", "id_field", "group_by"), _as_text),
    **dict.fromkeys(("jobs", "min_samples", "clusters"), _as_count),
    **dict.fromkeys(("max_page_size", "memory"), _as_size),
    **dict.fromkeys(("weight", "shared"), as_share),
    **dict.fromkeys(("keep", "boilerplate"), lambda name, v: tuple(_as_text(name, w) for w in _several(v))),
    "devices": lambda name, value: tuple(_as_count("a device", each, 0) for each in _several(value)),
    "threshold": lambda name, v: v if isinstance(v, str) and v == "auto" else as_share(name, v),
    "strict": _as_switch,
}


def parse_size(name: str, text: str) -> int:
    """Bytes in a size such as `512M` or `2 GiB`. Every unit is a power of 1,024."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?\s*", text.lower())
    if not match:
        raise UsageError(f"{name} must be a size such as 512M or 2G, not {text!r}")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} {unit}" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"
