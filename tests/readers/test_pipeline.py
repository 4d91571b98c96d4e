import subprocess
import sys
import threading

import pytest

from pagekin.engine.readers.pipeline import MOST_WARNINGS, read_inputs
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from tests.readers.crawls import WRITERS, json_lines, make_pages, read, save


def test_values_in_memory(tmp_path):
    path = save(tmp_path, "a.html", "<b>")
    rows = read(["<p>", b"<a>", {"Body": "<i>", "url": "u"}, None, "", "just words", path])
    assert rows.column("id") == ["0", "1", "2", "3", "4", "5", str(path)]
    assert rows.column("html") == ["<p>", "<a>", "<i>", "", "", "just words", "<b>"]
    with pytest.raises(UsageError, match="its fields are text"):
        read([{"text": "<p>"}])


def test_a_missing_path_is_found_before_any_work():
    with pytest.raises(UsageError, match=r"missing\.html"):
        read_inputs(["<p>", "missing.html"], Options(), pytest.fail)


def test_a_generator_is_read_lazily_and_on_the_callers_thread(small_batches):
    threads = []

    def endless():
        while True:
            threads.append(threading.current_thread())
            yield "<p>" * 500

    results = read_inputs(endless(), Options(jobs=2), lambda batch: len(batch.rows))
    assert next(results) > 0
    results.close()
    assert len(threads) < 200 and set(threads) == {threading.current_thread()}


def test_warnings_come_in_order_and_are_capped(tmp_path, small_batches, caplog):
    def reject(batch):
        batch.rows.statuses[:] = ["no_tags"] * len(batch.rows)

    path = save(tmp_path, "a.jsonl", json_lines(make_pages(50)))
    list(read_inputs(path, Options(jobs=4), reject))
    assert caplog.messages[:-1] == [f"{path}, line {line + 1}: no_tags" for line in range(MOST_WARNINGS)]
    assert "only counted" in caplog.messages[-1]
    with pytest.raises(PagekinError, match=r"line 1: no_tags.*strict"):
        list(read_inputs(path, Options(jobs=4, strict=True), reject))


@pytest.mark.parametrize("name", ["a.jsonl", "a.warc", "a.warc.gz", "groups.parquet", "a.zip", "a.jsonl.gz"])
def test_one_file_uses_several_threads_and_a_failure_stops_them(tmp_path, small_batches, name):
    path, seen, shared = save(tmp_path, name, WRITERS[name](make_pages())), set(), threading.Event()
    before = set(threading.enumerate())

    def work(batch):
        seen.add(threading.get_ident())
        if len(seen) > 1:
            shared.set()
        assert shared.wait(60), "no second thread came"
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        list(read_inputs(path, Options(jobs=4), work))
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_no_heavy_library_is_imported_for_plain_input():
    script = "import sys, pagekin.engine.readers.pipeline; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "pyarrow", "numba", "zstandard", "charset_normalizer", "fsspec"} & set(
        loaded.split()
    )
