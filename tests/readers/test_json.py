import base64
import json
import random

import numpy as np
import pytest

from pagekin.engine.readers.formats.json import lines as lines_module
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.cpu.json_strings import count_newlines
from tests.readers.crawls import har, har_entry, json_lines, read, save
from tests.readers.json_oracle import check_lifting

PIECES = [
    '\\"',
    "\\\\",
    "\\n",
    "\\/",
    "\\t",
    "\\u00e9",
    "\\u5BFC",
    "\\ud83d\\ude00",
    "\\u0000",
    "\\u003c",
    "é",
    "<p>",
]
HAZARDS = ["\\ud800", "\\udc00", "\\x", "\\u12", "\\", '"', "\n", '":"', "\0", "\\ud83d\\u0041"]
LONG = "<p>" + "x" * 300


@pytest.mark.parametrize("seed", range(4))
def test_lifting_agrees_with_the_json_module(seed):
    chance = random.Random(seed)

    def text():
        pieces = chance.choices([*PIECES, "x" * chance.randrange(70)], k=chance.choice([0, 3, 70, 200]))
        if chance.random() < 0.1:
            pieces.insert(chance.randint(0, len(pieces)), chance.choice(HAZARDS))
        return '"' + "".join(pieces) + '"'

    lifted = 0
    for _ in range(100):
        lines = [f'{{"a": {text()}, "b": [1, {{"c":{text()}}}], {text()} : 2}}' for _ in range(2)]
        data = "\n".join([*lines, f'{{"html":{text()}}}', text()]).encode()
        lifted += check_lifting(data) + check_lifting(data[: chance.randrange(len(data))])
    assert lifted > 100


def test_newlines_are_counted_at_every_length():
    for size in range(200):
        data = bytes(random.Random(size).choices(b"\nabcdef", k=size))
        assert count_newlines(np.frombuffer(data, np.uint8)) == (data.count(b"\n"), data.rfind(b"\n") + 1)


def test_each_bad_line_has_a_row_and_a_place(tmp_path, caplog):
    lines = [
        '{"html": "<p>"}',
        "{oops",
        "",
        "[1]",
        '{"url": "u"}',
        '{"html": null}',
        '{"html": 3}',
        '{"html": "<b',
    ]
    path = save(tmp_path, "a.jsonl", "\n".join(lines))
    rows = read(path)
    assert rows.column("id") == [f"{path}:{line}" for line in (1, 2, 4, 5, 6, 7, 8)]
    expected = ["ok", "bad_record", "bad_record", "no_body", "no_body", "bad_record", "truncated"]
    assert rows.column("status") == expected
    assert rows[3].url == "u" and f"{path}, line 2: bad_record" in caplog.text


@pytest.mark.parametrize("jobs", [1, 3])
def test_lines_and_offsets_hold_across_ranges(tmp_path, small_batches, jobs):
    records = [
        {"html": f"<p>{number}" + "x" * (30_000 if number == 200 else number)} for number in range(300)
    ]
    path = save(tmp_path, "a.jsonl", content := json_lines(records))
    rows = read(path, ["offset", "length"], jobs=jobs)
    assert rows.column("id") == [f"{path}:{line}" for line in range(1, 301)]
    extents = zip(rows.column("offset"), rows.column("length"), strict=True)
    assert [json.loads(content[start : start + size]) for start, size in extents] == records


@pytest.mark.parametrize(
    ("line", "page_id", "html"),
    [
        (json.dumps({"ID": 7, "Body": LONG}), "7", LONG),
        (json.dumps({"record_id": 2**70, "content": LONG}), str(2**70), LONG),
        (json.dumps({"id": "x" * 400, "html": LONG, "content": "text"}), "x" * 400, LONG),
        (json.dumps({"id": "\0" + "0" * 10, "html": LONG}), "\0" + "0" * 10, LONG),
        (json.dumps({"id": 1, "html": LONG + "\ud800", "score": float("nan")}), "1", LONG + "\ufffd"),
        (json.dumps({"id": 1, "html": None, "body": [LONG, "<a>"]}), "1", LONG + "<a>"),
        (json.dumps({"id": 1, "html": " " * 300 + LONG}), "1", " " * 300 + LONG),
        (json.dumps({"id": 1, "html": "<meta charset=gbk>é" + LONG}), "1", "<meta charset=gbk>é" + LONG),
        (json.dumps({"id": 1, "body": "text"}), "1", "text"),
        (
            f'{{"id": 1, "html": "<meta charset=gbk>导航{LONG}"}}'.encode("gbk"),
            "1",
            f"<meta charset=gbk>导航{LONG}",
        ),
    ],
    ids=range(10),
)
def test_unusual_records(tmp_path, line, page_id, html):
    assert read(save(tmp_path, "a.jsonl", line)) == [(page_id, None, "ok", html, {})]


def test_fields_can_be_named_and_kept(tmp_path):
    path = save(tmp_path, "a.jsonl", json_lines([{"k": 1, "at": "u", "a": {"doc": LONG, "tags": [LONG]}}]))
    rows = read(path, ["a.tags", "A.Doc"], html_field="a.doc", url_field="at", id_field="k")
    assert rows == [("1", "u", "ok", LONG, {"a.tags": [LONG], "A.Doc": LONG})]
    with pytest.raises(UsageError, match=r"its fields are k, at, a, a\.doc, a\.tags.*--html-field"):
        read(path)
    with pytest.raises(UsageError, match="no record has a field 'nope'; the fields are k, at"):
        read(path, ["nope"], html_field="a.doc")
    with pytest.raises(UsageError, match="no record has a field 'nope'"):
        read(path, html_field="a.doc", id_field="nope")


def test_a_uniform_batch_gives_what_line_by_line_does(tmp_path):
    values = ["a", "", None, 0, 2.0, "x" * 400, ["y" * 400], True]
    path = save(tmp_path, "a.jsonl", json_lines([{"id": v, "url": v, "k": v, "html": LONG} for v in values]))
    at_once, one_by_one = read(path, ["k", "file"]), read(path, ["k", "file", "offset"])
    assert [row[:4] for row in at_once] == [row[:4] for row in one_by_one]
    assert at_once.column("k") == values and at_once.column("file") == one_by_one.column("file")


def test_failed_fetches_may_come_first(tmp_path, small_batches):
    path = save(tmp_path, "a.jsonl", json_lines([{"url": "u", "error": "timeout"}] * 500 + [{"html": LONG}]))
    assert read(path).column("status") == ["no_body"] * 500 + ["ok"]


def test_a_huge_line_is_passed_over_and_an_endless_one_given_up(tmp_path, monkeypatch, caplog):
    path = save(tmp_path, "a.jsonl", json_lines([{"html": LONG}, {"html": "x" * (20 << 20)}, {"html": LONG}]))
    rows = read(path, max_page_size=1000)
    assert [(row.id[-1], row.status) for row in rows] == [("1", "ok"), ("2", "too_large"), ("3", "ok")]
    monkeypatch.setattr(lines_module, "LONGEST_SKIP", 1 << 20)
    assert read(path, max_page_size=1000).column("status") == ["ok", "too_large"]
    assert "the rest of the file is not read" in caplog.text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[]", []),
        ("", []),
        ('// pages\n[\n{"html": "<p>"}\n]', ["<p>"]),
        ('{"html": "<p>"}\r{"html": "<a>"}\r', ["<p>", "<a>"]),
        ('["<p>", "<a>"]', ["<p>", "<a>"]),
        ('{"html": "<p>", "links": [{"content": "x"}]}', ["<p>"]),
        ('{"links": [{"content": "x"}], "html": "<p>"}', ["<p>"]),
        ('[\n{"html": "<p>"},\n{"html": "<a>"}\n][\n{"html": "<b>"}\n]', ["<p>", "<a>", "<b>"]),
        ('{"html": "<p>"}\n{"html": "<a>"}\n', ["<p>", "<a>"]),
    ],
)
def test_shapes_of_a_json_file(tmp_path, content, expected):
    assert read(save(tmp_path, "a.json", content)).column("html") == expected


def test_har_entries(tmp_path):
    packed = base64.b64encode("<p>导航".encode("gbk")).decode()
    entries = [
        har_entry("a", text=packed, encoding="base64", mimeType="text/html; charset=gbk"),
        har_entry("b", text="<meta charset=gbk>导航", mimeType="text/html; charset=gbk"),
        har_entry("c"),
        har_entry("d", 302),
        har_entry("e", text="a{}", mimeType="text/css"),
    ]
    rows = read(save(tmp_path, "a.har", har(entries)), ["response.status"])
    assert rows.column("html") == ["<p>导航", "<meta charset=gbk>导航", ""]
    assert rows[2][1:] == ("c", "no_body", "", {"response.status": 200})
    assert rows.skipped == {"redirect": 1, "not_html": 1}


def test_a_large_object_in_a_folder_is_read_only_if_it_has_a_field_for_markup(tmp_path):
    filler = {f"word {i}": "Vec<T>" for i in range(20_000)}
    (tmp_path / "index.json").write_text(json.dumps({"index": filler}))
    (tmp_path / "page.json").write_text(json.dumps({"index": filler, "html": "<html><p>kept"}))
    rows = load_corpus(tmp_path, (), Options()).rows
    assert (rows.statuses, rows.skipped.total()) == (["ok"], 1)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    ("record", "pages"),
    [
        ({"html": "<div>a fragment</div>"}, 1),
        ({"a": '"html": \\', "b": [{"c": "}"}], "Raw-HTML": "<p>"}, 1),
        ({"response": {"body": "<p>"}}, 1),
        ({"response.body": "<p>"}, 1),
        ({**dict.fromkeys(map(str, range(2000))), "content": "<p>"}, 1),
        ({"data": {"body": "<html><body>"}}, 1),
        ({"pageProps": {"body": "<p>A part of a page"}, "about": "html"}, 0),
    ],
)
def test_size_does_not_decide_whether_an_object_in_a_folder_is_a_page(tmp_path, record, pages, indent):
    save(tmp_path, "small.json", json.dumps(record, indent=indent))
    save(tmp_path, "large.json", json.dumps({"padding": "word " * 60_000, **record}, indent=indent))
    rows = read(tmp_path)
    assert rows.column("status") == ["ok"] * 2 * pages
    assert rows.skipped["no_markup_field"] == 2 - 2 * pages
