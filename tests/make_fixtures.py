"""`python -m tests.make_fixtures` stores each format that has no fixture yet, for later releases to open.

It never makes one again.
"""

import contextlib
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import pagekin
from pagekin.engine.encoding.table import ENCODERS
from pagekin.engine.encoding.versions import VERSIONS
from pagekin.engine.extraction.saving import FORMAT as RULES
from pagekin.engine.extraction.text import knowledge
from pagekin.engine.hubs.model import FORMAT as HUB_MODEL
from pagekin.engine.hubs.model import SHIPPED
from pagekin.engine.store.manifest import EXTRA_FEATURES, FORMAT
from pagekin.engine.templates.saved.packing import FORMAT as TEMPLATES
from pagekin.engine.urls.model_file import FORMAT as URL_MODEL
from tests.extraction import sites
from tests.store.crawls import loaded
from tests.urls.made_urls import labelled

HERE = Path(__file__).resolve().parent
PRODUCTS = [sites.product(number) for number in range(8)]
EXTRACTIONS = {
    "text": ([*map(sites.article, range(4)), *map(sites.thread, range(4))], {}),
    "fields": (PRODUCTS, {"examples": [{"id": page["id"], **page["values"]} for page in PRODUCTS[:3]]}),
    "records": ([*map(sites.listing, range(6))], {"fields": "auto"}),
}


def digests(values):
    return {
        name: hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16] for name, value in values.items()
    }


def make_corpus(folder):
    # A manifest holds real paths, which must not be those of a checkout.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(HERE.parent / "examples" / "pages", "pages")
        pagekin.encode("pages", "corpus", features=EXTRA_FEATURES, keep="file")
        shutil.copytree("corpus", folder)
        # From the pages, so that the test does not compare the store's reader with itself.
        expected = digests(loaded("pages", ENCODERS, keep="file"))
    folder.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


def make_rules(folder):
    """All three kinds in one folder, whose first two templates are merged."""
    pages = sites.records(page for pages, _ in EXTRACTIONS.values() for page in pages)
    pagekin.extract(pages, save=folder)
    for _, options in (EXTRACTIONS["fields"], EXTRACTIONS["records"]):
        pagekin.extract(pages, templates=folder, save=folder, **options)
    pagekin.templates.merge(folder, 0, 1)


def make_evidence(folder):
    pagekin.extract(sites.records(EXTRACTIONS["text"][0]), save=folder)


def make_merged_templates(folder):
    pagekin.cluster(sites.records(EXTRACTIONS["text"][0])).save(folder)
    for cluster, name in enumerate(("article", "thread")):
        pagekin.templates.name(folder, cluster, name)
    pagekin.templates.merge(folder, 0, 1)


def make_url_model(path):
    pagekin.urls.train(labelled(24), method=path.name.partition("-")[0], output=path)


MAKERS = {
    f"store/version_{FORMAT.version}_layout_{VERSIONS['layout']}": make_corpus,
    f"store/marks_{VERSIONS['marks']}": make_corpus,
    f"templates/version_{TEMPLATES.version}_merged": make_merged_templates,
    f"extraction/version_{RULES.version}": make_rules,
    f"extraction/evidence_{knowledge.VERSION}": make_evidence,
    f"hubs/model-v{HUB_MODEL.version}.npz": lambda path: shutil.copy(SHIPPED, path),
    f"urls/linear-{URL_MODEL.version}.model": make_url_model,
    f"urls/ngram-{URL_MODEL.version}.model": make_url_model,
}

if __name__ == "__main__":
    for name, make in MAKERS.items():
        if not (HERE / name).exists():
            make(HERE / name)
            print(f"made tests/{name}; test it in tests/test_fixtures.py")
