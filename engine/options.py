"""The options that the Python API and the command line share."""

import dataclasses
import difflib
import numbers
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pagekin.engine.errors import UsageError
from pagekin.engine.measures.table import DEFAULT_MEASURE, MEASURES

CHOICES = {
    "measure": tuple(MEASURES),
    "algorithm": ("dbscan", "snn", "hierarchical"),
    "solver": ("auto", "stream", "matrix"),
    "backend": ("auto", "cpu", "cuda"),
    "linkage": ("average", "single", "complete"),
    "compressor": ("zstd", "lzma", "bzip2", "zlib"),
    "content": ("html", "text"),
}
SNN_THRESHOLD = 0.7

READING = ("html_field", "url_field", "id_field", "keep", "max_page_size", "strict", "jobs")
SCORING = ("measure", "weight", "compressor", "content", "boilerplate", "backend", "devices", "memory")
CLUSTERING = ("threshold", "min_samples", "algorithm", "shared", "linkage", "clusters", "solver", "group_by")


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

    @classmethod
    def of(cls, given: Mapping[str, Any], allowed: Collection[str]) -> "Options":
        """Options from a function's keywords, of which it takes only `allowed`."""
        for name in given:
            if name not in allowed:
                close = difflib.get_close_matches(name, list(allowed), n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(allowed)}"
                raise UsageError(f"unknown option {name!r}; {hint}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("keep", "boilerplate", "devices"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, (value,) if isinstance(value, str | int) else tuple(value))
        for name in ("max_page_size", "memory"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, parse_size(name, value))
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        for name in ("max_page_size", "jobs", "memory", "min_samples", "clusters"):
            check_count(name, getattr(self, name))
        for name in ("weight", "shared", *(() if self.threshold == "auto" else ("threshold",))):
            check_share(name, getattr(self, name))
        self._check_combination()

    def _check_combination(self) -> None:
        if self.weight is not None and not MEASURES[self.measure].takes_weight:
            takers = " and ".join(name for name, measure in MEASURES.items() if measure.takes_weight)
            raise UsageError(f"weight applies to the measures {takers}, not to {self.measure}")
        owners = {
            "compressor": ("measure", "ncd"),
            "content": ("measure", "ncd"),
            "shared": ("algorithm", "snn"),
            "linkage": ("algorithm", "hierarchical"),
            "clusters": ("algorithm", "hierarchical"),
            "min_samples": ("algorithm", "dbscan"),
            "solver": ("algorithm", "dbscan"),
        }
        for name, (owner, needed) in owners.items():
            if getattr(self, name) != getattr(Options, name) and getattr(self, owner) != needed:
                raise UsageError(f"{name} applies to the {owner} {needed}, not to {getattr(self, owner)}")
        if self.clusters is not None and self.threshold is not None:
            raise UsageError("give either clusters or threshold, not both")
        if self.devices is not None and self.backend == "cpu":
            raise UsageError("devices names GPUs, so it does not go with the cpu back end")

    def replace(self, **changes: Any) -> "Options":
        return dataclasses.replace(self, **changes)

    @property
    def threads(self) -> int:
        from pagekin.kernels.threads import usable_cores

        return self.jobs or usable_cores()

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


def check_count(name: str, value: object) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < 1:
        raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")


def check_share(name: str, value: object) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise UsageError(f"{name} must be a number from 0 to 1, not {value!r}")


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
