import datetime
import decimal
import json
import shlex

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.encoding.table import ENCODERS
from pagekin.engine.encoding.versions import VERSIONS
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.engine.store.shard import arrays_of
from tests.store.crawls import USUAL, loaded, records, write_lines

EXTRAS = ("vectors", "trees", "html", "text")


def follow_advice(error):
    assert main(shlex.split(str(error.value).partition("run: pagekin ")[2])) == 0


def spoil(store, block):
    (shard,) = json.loads((store / "pagekin-corpus.json").read_text())["parts"][0]["shards"]
    data = bytearray((store / shard["file"]).read_bytes())
    index = json.loads(data[shard["index"] :])
    data[index[block]["start"] if block in index else -5] ^= 0x40
    (store / shard["file"]).write_bytes(data)


def test_every_feature_has_a_version():
    assert set(VERSIONS) == set(ENCODERS)


@pytest.mark.parametrize("divided", [False, True])
def test_a_store_holds_what_its_inputs_encode_to(crawl, tmp_path, request, divided):
    if divided:
        request.getfixturevalue("small_shards")
    stored = pagekin.encode(crawl, tmp_path / "store", features=EXTRAS, keep=["kind", "file"], jobs=8)
    assert (len(list((tmp_path / "store").glob("*.shard"))) > 1) == divided
    assert (stored.pages, stored.unusable, stored.skipped) == (103, {"bad_record": 1}, {"not_html": 1})
    options = {"keep": ["kind", "file"], "group_by": "host"}
    assert loaded(stored, ENCODERS, **options) == loaded(crawl, ENCODERS, **options)


def test_stores_and_raw_inputs_mix_in_order(tmp_path):
    a, b, c = (write_lines(tmp_path / f"{seed}.jsonl", records(seed, 9)) for seed in range(3))
    first, last = pagekin.encode(a, tmp_path / "a"), pagekin.encode(c, tmp_path / "c")
    assert loaded([first, b, last, first]) == loaded([a, b, c, a])
    assert loaded(iter([tmp_path / "c", tmp_path / "a"])) == loaded([c, a])


def test_tables_that_together_outgrow_sixteen_bits(tmp_path):
    pages = [{"id": a, "html": "".join(f"<{a}x{i}></{a}x{i}>" for i in range(40_000))} for a in "ab"]
    stores = [pagekin.encode([page], tmp_path / page["id"]) for page in pages]
    assert loaded(stores, ["tags"]) == loaded(pages, ["tags"])


def test_one_shard_stays_mapped_and_writes_do_not_reach_it(crawl, tmp_path):
    stored = pagekin.encode(crawl, tmp_path / "store")
    corpus = load_corpus(stored, ["layout"], Options())
    assert set(corpus.features) == {"layout"}
    for _, array in arrays_of(corpus):
        assert type(array) is np.ndarray and array.flags.aligned and not array.flags.owndata
        array[...] = 0
    assert loaded(stored) == loaded(crawl)


@pytest.mark.parametrize(
    "command",
    [
        "cluster --keep kind --group-by host --measure blend",
        "matrix",
        "neighbors --top 2",
        "sweep",
        "hubs detect",
        "sites matrix --as text",
        "sites matrix --as html",
        "assign TEMPLATES",
    ],
)
def test_commands_give_the_same_output(crawl, tmp_path, capsys, small_shards, command):
    features = [word for word in ("html", "text") if word in command] + ["vectors"] * ("hubs" in command)
    stored = pagekin.encode(crawl, tmp_path / "store", features=features, keep="kind")
    if "TEMPLATES" in command:
        pagekin.cluster(stored).save(tmp_path / "TEMPLATES")
    words = [str(tmp_path / word) if word == "TEMPLATES" else word for word in command.split()]
    outputs = []
    for given in (crawl, stored.path):
        assert main([*words, str(given)]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1] and outputs[0].count("\n") > 3


def test_a_page_that_has_no_tree_is_usable_for_the_rest(tmp_path):
    pages = ["<div>" * 3000, "<p>shallow</p>"]
    stored = pagekin.encode(pages, tmp_path / "store", features="trees,text,html")
    assert loaded(stored, ["tree"])["statuses"] == ["nested too deeply for lxml", "ok"]
    for features in (["tree"], ["text"], ["html"], USUAL):
        assert loaded(stored, features) == loaded(pages, features)


def test_fields_keep_their_types(tmp_path):
    values = [
        *(None, True, 2**80, 0.1, float("inf"), "caf\xe9 \ud800", b"\xff", [1, [b"x"]], (1, 2)),
        *({"bytes": "00", 3: {}}, decimal.Decimal("1.10"), datetime.date(2020, 1, 2), datetime.time(3, 4)),
        *(datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC), datetime.timedelta(1, 2, 3)),
    ]
    stored = pagekin.encode([{"html": "<p>", "x": value} for value in values], tmp_path / "store", keep="x")
    assert repr(loaded(stored, keep="x")["fields"]["x"]) == repr(values)


def test_what_is_missing_comes_with_the_command_that_adds_it(crawl, tmp_path):
    stored = pagekin.encode([crawl / "part-0.jsonl", crawl / "part-2.jsonl"], tmp_path / "my store")
    with pytest.raises(UsageError, match="holds no trees or field 'kind'") as error:
        loaded(stored, ["tree"], keep="kind")
    follow_advice(error)
    assert loaded(stored, ["tree"], keep="kind")["fields"]["kind"] == [i % 4 for i in range(30)] * 2


def test_vectors_need_the_boilerplate_that_made_them(crawl, tmp_path):
    stored = pagekin.encode(crawl, tmp_path / "store", features="vectors", boilerplate=["c1", "c2"])
    for other in (None, ["c1"]):
        with pytest.raises(UsageError, match="made with --boilerplate c1,c2"):
            loaded(stored, ["vector"], boilerplate=other)
    assert loaded(stored, ["vector"], boilerplate=["c2", "c1"]) == loaded(
        crawl, ["vector"], boilerplate=["c1", "c2"]
    )
    assert loaded(stored) == loaded(crawl)


def test_a_later_definition_of_a_feature_is_refused(crawl, tmp_path, monkeypatch):
    stored = pagekin.encode(crawl, tmp_path / "store")
    monkeypatch.setitem(VERSIONS, "classes", VERSIONS["classes"] - 1)
    assert loaded(stored, ["tags"]) == loaded(crawl, ["tags"])
    with pytest.raises(PagekinError, match=r"holds version \d+ of classes.*upgrade pagekin"):
        loaded(stored, ["classes"])
    with pytest.raises(PagekinError, match="needs a newer pagekin"):
        pagekin.encode(crawl, stored)


def test_reading_options_still_count(crawl, tmp_path, caplog):
    stored = pagekin.encode(crawl, tmp_path / "store")
    with pytest.raises(PagekinError, match="bad_record; --strict"):
        loaded(stored, strict=True)
    with pytest.raises(PagekinError, match="--strict"):
        pagekin.encode(crawl, stored, strict=True)
    with pytest.raises(UsageError, match="--id-field has no effect"):
        loaded(stored, id_field="url")


@pytest.mark.parametrize(
    "block", ["tags.values", "tags.offsets", "tags.name_offsets", "tag_counts", "id", "index"]
)
def test_a_changed_bit_is_caught_and_repaired(crawl, tmp_path, block):
    stored = pagekin.encode(crawl, tmp_path / "store")
    spoil(tmp_path / "store", block)
    if block.startswith("tag"):
        assert loaded(stored, ["layout"]) == loaded(crawl, ["layout"])
    with pytest.raises(PagekinError, match=rf"damaged \({block} in \w+.shard fails its checksum") as error:
        loaded(stored)
    follow_advice(error)
    assert loaded(stored) == loaded(crawl)


@pytest.mark.parametrize("size", [None, 0, 100])
def test_a_lost_or_cut_shard_is_caught_and_repaired(crawl, tmp_path, small_shards, size):
    stored = pagekin.encode(crawl, tmp_path / "store")
    shard = min((tmp_path / "store").glob("*.shard"))
    shard.unlink() if size is None else shard.write_bytes(shard.read_bytes()[:size])
    with pytest.raises(PagekinError, match=f"damaged .{shard.name}"):
        loaded(stored)
    assert pagekin.encode(crawl, stored).reused > 0
    assert loaded(stored) == loaded(crawl)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"version": 1', '"version": 99', "format version 99.*upgrade pagekin"),
        ('"pages": 103', '"pages": 104', "damaged .*checksum"),
        ("{", "", "damaged .*not JSON"),
        ("pagekin corpus", "other", "names the format 'other'"),
    ],
)
def test_a_bad_manifest(crawl, tmp_path, before, after, message):
    stored, manifest = pagekin.encode(crawl, tmp_path / "store"), tmp_path / "store/pagekin-corpus.json"
    manifest.write_text(manifest.read_text().replace(before, after, 1))
    for use in (lambda: loaded(stored), lambda: pagekin.encode(crawl, stored)):
        with pytest.raises(PagekinError, match=message):
            use()


def test_inputs_and_stores_may_be_urls(crawl, tmp_path, bucket, small_shards):
    import fsspec

    fsspec.filesystem("memory").put(str(crawl), f"{bucket}/crawl", recursive=True)
    for output in (f"{bucket}/store", (tmp_path / "store").as_uri()):
        assert pagekin.encode(f"{bucket}/crawl", output, jobs=4).reused == 0
        assert pagekin.encode(f"{bucket}/crawl", output).reused == 103
        assert loaded(output) == loaded(crawl)
