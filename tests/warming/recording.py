"""Writes engine/warming/kernel_list.json from the kernels that ever larger jobs call. Run it as a module."""

import json
import sys
import tempfile
from pathlib import Path

from numba import types

import pagekin
from pagekin._kernel_cache import cache_root
from pagekin._kernel_compiler import Kernel
from pagekin.engine.api import cluster, extract
from pagekin.engine.clustering import labels, page_types
from pagekin.engine.document.tree import Document
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.engine.warming.kernel_list import PATH

CRAWL = Path(__file__).parents[2] / "examples" / "crawl.jsonl"


def jobs(folder):
    pages, options = list(map(json.loads, CRAWL.read_text().splitlines())), {"backend": "cpu", "jobs": 1}
    yield "scanning", lambda: load_corpus(pages, ["layout"], Options())
    yield "json", lambda: load_corpus(CRAWL, ["layout"], Options())
    yield "scoring", lambda: pagekin.cluster(pages, measure="layout", describe=False, **options).summary()
    yield "page-types", lambda: pagekin.cluster(pages, describe=False, **options).summary()
    yield "describing", lambda: pagekin.cluster(pages, **options).report(Path(folder, "report.html"))
    yield "document", lambda: Document(pages[0]["html"].encode()).blocks
    yield "text", lambda: pagekin.extract(pages, **options)
    labels.FEW_PAGES, page_types.FIRST_SAMPLE = 0, 4  # As for a large crawl.
    yield "search", lambda: pagekin.cluster(pages, describe=False, **options)


def described(kind, table):
    if isinstance(kind, types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}.{kind.instance_class.__name__}"
        parts = [described(part, table) for part in kind]
        assert table.setdefault(name, parts) == parts, f"{name} is called with two sets of types"
        return name
    if isinstance(kind, types.BaseTuple):
        return [described(part, table) for part in kind]
    if not isinstance(kind, types.Array):
        return str(kind)
    element = str(kind.dtype)
    if isinstance(kind.dtype, types.Record):
        dtype, element = kind.dtype.dtype, ",".join(kind.dtype.dtype.names)
        formats = [f"{dtype[name].shape or ''}{dtype[name].base.name}" for name in dtype.names]
        table[element] = {"names": list(dtype.names), "formats": formats, "aligned": dtype.isalignedstruct}
    return f"{element} {kind.ndim}d" + " readonly" * (not kind.mutable)


def called():
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith("pagekin.")]
    kernels = dict.fromkeys(
        each for module in modules for each in vars(module).values() if type(each) is Kernel
    )
    return [(kernel, signature) for kernel in kernels for signature in kernel.signatures]


def cost_of(kernel, signature):
    """The size of its code stands for the time to compile it."""
    return (
        cache_root() / kernel._cache._entry_name(signature, kernel.targetctx.codegen())
    ).stat().st_size >> 12


def record():
    parts, table, seen = {}, {}, []
    with tempfile.TemporaryDirectory() as folder:
        for part, job in jobs(folder):
            job()
            parts[part] = [
                [
                    kernel.__module__,
                    kernel.__name__,
                    cost_of(kernel, signature),
                    [described(kind, table) for kind in signature],
                ]
                for kernel, signature in called()
                if (kernel, signature) not in seen
            ]
            seen = called()
    return {"parts": parts, "types": table}


def as_text(document):
    """A line for each kernel and each type."""
    parts = (
        f' "{part}": [\n'
        + ",\n".join(f"  {json.dumps(entry)}" for entry in sorted(entries, key=str))
        + "\n ]"
        for part, entries in document["parts"].items()
    )
    table = (f' "{name}": {json.dumps(value)}' for name, value in sorted(document["types"].items()))
    return '{"parts": {\n' + ",\n".join(parts) + '\n}, "types": {\n' + ",\n".join(table) + "\n}}\n"


if __name__ == "__main__":
    cluster.warm_up = extract.warm_up = lambda *_: None  # The list may be out of date.
    Path(sys.argv[1] if sys.argv[1:] else PATH).write_text(as_text(record()))
