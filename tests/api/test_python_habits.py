"""The values and imports that people bring from other Python code."""

import importlib
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pagekin
from pagekin.engine.api.cluster import OPTIONS

CRAWL = Path(__file__).parents[2] / "examples" / "crawl.jsonl"


@pytest.mark.parametrize("group", ["hubs", "sites", "urls"])
def test_a_group_is_a_module_that_shows_only_its_own_names(group):
    module = importlib.import_module(f"pagekin.{group}")
    assert module is getattr(pagekin, group)
    assert [name for name in dir(module) if not name.startswith("_")] == sorted(module.__all__)
    assert all(callable(getattr(module, name)) for name in module.__all__)


def test_results_have_public_types(tmp_path):
    assert isinstance(pagekin.encode(CRAWL, tmp_path / "corpus"), pagekin.StoredCorpus)
    assert isinstance(pagekin.compare("<p>", "<b>", measure="style").tags, pagekin.Parts)


@pytest.mark.parametrize("shape", [lambda t: t, lambda t: t["html"], lambda t: (page for page in t["html"])])
def test_tables_and_generators_give_what_the_file_does(shape):
    table = pd.read_json(CRAWL, lines=True)
    assert np.array_equal(pagekin.cluster(shape(table)).labels, pagekin.cluster(CRAWL).labels)
    assert np.array_equal(pagekin.matrix(shape(table)), pagekin.matrix(CRAWL))
    same = CRAWL if shape(table) is table else list(table["html"])  # URLs tell `hubs` which pages are a site.
    assert pagekin.hubs.detect(shape(table))["score"].equals(pagekin.hubs.detect(same)["score"])


@pytest.mark.parametrize(
    "call",
    [
        lambda pages, saved: pagekin.extract(pages),
        lambda pages, saved: pagekin.extract(pages, templates=saved),
        lambda pages, saved: pagekin.assign(saved, pages),
        lambda pages, saved: pagekin.update(saved, pages, dry_run=True).pages,
        lambda pages, saved: pagekin.neighbors(pages, top=1),
        lambda pages, saved: pagekin.hubs.detect(pages),
        lambda pages, saved: pagekin.sweep(pages, thresholds=[0.7]),
        lambda pages, saved: pagekin.sites.matrix(pages),
        lambda pages, saved: (
            pagekin.filter(pages, out := saved.with_name("out.jsonl"), max_per_template=99, replace=True),
            pd.read_json(out, lines=True),
        )[1],
    ],
)
def test_no_function_loses_a_page_of_a_generator(call, tmp_path):
    pages = pd.read_json(CRAWL, lines=True).to_dict("records")[:20]
    pagekin.cluster(pages).save(tmp_path / "saved")
    assert call((page for page in pages), tmp_path / "saved").equals(call(pages, tmp_path / "saved"))


def test_numpy_values_are_options_like_any_other(tmp_path):
    plain = {"threshold": 0.8, "weight": 0.3, "min_samples": 3, "jobs": 2, "keep": ["label"], "strict": True}
    numpy = {name: np.array(value)[()] for name, value in plain.items()} | {"weight": np.float32(0.3)}
    result = pagekin.cluster(CRAWL, measure=np.str_("blend"), **numpy)
    assert result.sample(np.int8(2)).equals(pagekin.cluster(CRAWL, measure="blend", **plain).sample(2))
    result.save(tmp_path / "saved")
    assert '"weight": 0.3,' in (tmp_path / "saved" / "templates.json").read_text()
    assert len(pagekin.neighbors(CRAWL, top=np.int8(2))) == 200
    assert pagekin.encode(CRAWL, tmp_path / "corpus", max_page_size=np.int64(1 << 20)).pages == 100


def test_a_float32_threshold_means_the_number_that_it_shows():
    pair = ['<p class="a b c d">', '<p class="a b c d e">']
    assert pagekin.cluster(pair, measure="style", threshold=np.float32(0.8)).labels.tolist() == [0, 0]


@pytest.mark.parametrize(
    "options", [{"keep": 3}, {"group_by": ["host"]}, {"devices": "0"}, {"strict": "no"}, {"measure": ["ncd"]}]
)
def test_a_value_of_the_wrong_type_is_a_usage_error(options):
    with pytest.raises(pagekin.UsageError):
        pagekin.cluster(CRAWL, **options)


def test_the_estimator_takes_every_option_of_cluster():
    estimator = pagekin.TemplateClusterer(algorithm="snn")
    assert set(estimator.get_params()) == set(OPTIONS)
    assert np.array_equal(estimator.fit_predict(CRAWL), pagekin.cluster(CRAWL, algorithm="snn").labels)
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).labels_, estimator.labels_)


def test_a_row_of_a_table_is_one_page():
    table = pd.read_json(CRAWL, lines=True)
    assert pagekin.cluster(table.iloc[3]).pages[["id", "status"]].to_numpy().tolist() == [
        [table["id"][3], "ok"]
    ]


def test_a_function_does_not_write_over_its_input(tmp_path):
    crawl = tmp_path / "crawl.jsonl"
    crawl.write_bytes(CRAWL.read_bytes())
    with pytest.raises(pagekin.UsageError, match="also an input"):
        pagekin.hubs.detect([crawl], seeds=crawl)
    with pytest.raises(pagekin.UsageError, match="also an input"):
        pagekin.hubs.train(crawl, output=crawl)


def test_assign_takes_a_clustering_in_place_of_its_folder():
    result = pagekin.cluster(CRAWL)
    assert pagekin.assign(result, CRAWL)["cluster"].tolist() == result.labels.tolist()


@pytest.mark.parametrize("flag", ["save", "report"])
def test_a_flag_that_is_a_method_of_the_result(flag):
    with pytest.raises(pagekin.UsageError, match=rf"{flag}\(path\)"):
        pagekin.cluster(["<p>"], **{flag: "out"})
