"""Names, signatures, flags and columns are promises. Run this file to record additions."""

import argparse
import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import pagekin
from pagekin.cli.main import COMMANDS, build_parser
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import Options

PINNED = Path(__file__).with_name("public_surface.json")
CRAWL = Path(__file__).parents[1] / "examples" / "crawl.jsonl"


def signature(function):
    plain = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(plain))


def members(kind):
    """Without the `set_*` methods that scikit-learn adds."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("pagekin")]
    names = {name for base in own for name in (*vars(base), *getattr(base, "__annotations__", ()))}
    found = {name: getattr(kind, name, None) for name in sorted(names) if not name.startswith(("_", "set_"))}
    return [name + signature(value) if inspect.isfunction(value) else name for name, value in found.items()]


def names(module, prefix):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from names(value, f"{prefix}.{name}")
        elif inspect.isclass(value):
            yield f"{prefix}.{name}", ([signature(value)] if hasattr(value, "fit") else []) + members(value)
        else:
            yield f"{prefix}.{name}", signature(value)


def flags(parser):
    found = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from flags(command)
        elif action.dest != "help":
            choices = f"={'|'.join(action.choices)}" if action.choices else ""
            found.append(("/".join(action.option_strings) or action.metavar or action.dest) + choices)
    yield parser.prog, " ".join(found)


def columns():
    result = pagekin.cluster(CRAWL)
    labelled = result.pages.assign(label=result.pages["url"].str.len() % 2)
    with tempfile.TemporaryDirectory() as folder:
        result.save(Path(folder, "saved"))
        tables = {
            "cluster": result.pages,
            "templates": result.templates,
            "assign": pagekin.assign(Path(folder, "saved"), CRAWL),
            "update": pagekin.update(Path(folder, "saved"), CRAWL).changes,
            "templates list": pagekin.templates.list(Path(folder, "saved")),
            "filter": pagekin.filter(CRAWL, Path(folder, "kept.jsonl")).pages,
            "extract": pagekin.extract(CRAWL),
            "extract auto": pagekin.extract(CRAWL, fields="auto"),
            "neighbors": pagekin.neighbors(CRAWL),
            "sweep": pagekin.sweep(CRAWL, label_field="label", thresholds=[0.7]),
            "compare": pagekin.compare("<p>", "<p>", measure="style").to_dict(),
            "hubs detect": pagekin.hubs.detect(CRAWL),
            "hubs evaluate": pagekin.hubs.evaluate(CRAWL, label_field="label", hub_label="blog-archive"),
            "urls evaluate": pagekin.urls.evaluate(labelled, method="ngram").classes,
            "urls classify": pagekin.urls.classify(pagekin.urls.train(labelled), labelled),
            "sites cluster": pagekin.sites.cluster(CRAWL),
            "sites depth": pagekin.sites.depth(CRAWL),
            "sites screen": pagekin.sites.screen(CRAWL, target=["shop.example"], unlike=["blog.example"]),
        }
    return {name: ",".join(table) for name, table in tables.items()}


def surface():
    return {
        "python": dict(names(pagekin, "pagekin")),
        "options": {
            field.name: repr(field.default)
            for field in dataclasses.fields(Options)
            if field.name not in ("layout_version", "page_types")
        },
        "measures": {name: [measure.threshold, measure.weight] for name, measure in MEASURES.items()},
        "flags": dict(flags(build_parser(list(COMMANDS)))),
        "columns": columns(),
    }


def test_the_surface_is_the_pinned_one():
    assert surface() == json.loads(PINNED.read_text())


if __name__ == "__main__":
    PINNED.write_text(json.dumps(surface(), indent=1) + "\n")
