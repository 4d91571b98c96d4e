import gzip
import signal
import threading
from contextlib import closing

import pytest
from warcio.archiveiterator import ArchiveIterator

import pagekin
from pagekin.cli.main import main
from pagekin.engine.fetch.archive import Archive
from tests.fetch.servers import in_turn, page, redirect, reply

ROUTES = {"/": redirect("/home"), "/home": page("/a", "/b"), "/a": page("/c"), "/b": page(), "/c": page()}
PAGES = ["/home", "/a", "/b", "/c"]


@pytest.fixture(params=["out.warc", "out.warc.gz"])
def output(request, tmp_path):
    return tmp_path / request.param


def fetch(site, output, **more):
    return pagekin.fetch(site.url, output, delay=0, **more)["pages"].item()


def paths_in(output):
    paths = []
    with open(output, "rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            record.content_stream().read()
            assert record.digest_checker.passed
            if record.rec_type == "response":
                paths.append("/" + record.rec_headers["WARC-Target-URI"].split("/", 3)[3])
    return paths


def test_an_interrupted_run_keeps_its_pages_and_the_next_goes_on(serve, output, capsys):
    def interrupt(handler):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        handler.server.stopping.wait()

    site = serve(ROUTES | {"/b": in_turn(interrupt, page())})
    words = ["fetch", site.url, "--delay", "0", "-o", str(output)]
    assert main(words) == 130
    assert paths_in(output) == PAGES[:2] and "has 2 pages" in capsys.readouterr().err
    site.paths.clear()
    assert main(words) == 0
    assert paths_in(output) == PAGES
    assert site.paths == ["/robots.txt", "/", "/b", "/c"]


def test_a_file_is_extended_unless_replaced(serve, output):
    first, second = serve(ROUTES), serve({"/": page()})
    assert (fetch(first, output, pages=2), fetch(second, output), fetch(first, output)) == (2, 1, 4)
    assert paths_in(output) == ["/home", "/a", "/", "/b", "/c"]
    before = output.read_bytes()
    second.paths.clear()
    assert (fetch(second, output), second.paths, output.read_bytes()) == (1, ["/robots.txt"], before)
    second.routes["/robots.txt"] = reply(status=500)
    assert fetch(second, output) == 1
    del second.routes["/robots.txt"]
    with pytest.raises(pagekin.PagekinError, match="no site gave a page"):
        fetch(serve({}), output, replace=True)
    assert output.read_bytes() == before
    fetch(second, output, replace=True)
    assert paths_in(output) == ["/"]


def test_a_record_cut_short_is_fetched_again(serve, output):
    site = serve(ROUTES)
    fetch(site, output, pages=1)
    first = output.stat().st_size
    fetch(site, output, pages=2)
    whole = output.read_bytes()
    for size in range(first + 1, len(whole), 211):
        output.write_bytes(whole[:size])
        assert fetch(site, output) == 4
        assert paths_in(output) == PAGES


@pytest.mark.parametrize(
    "change", [(b"software: pagekin", b"software: another"), (b"Length: 2", b"Length: 92")]
)
def test_a_foreign_or_damaged_file_is_left_alone(serve, tmp_path, change):
    site = serve(ROUTES)
    fetch(site, plain := tmp_path / "a.warc")
    contents = {"a.warc": plain.read_bytes().replace(*change), "b.warc.gz": gzip.compress(plain.read_bytes())}
    site.paths.clear()
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(pagekin.UsageError, match="--replace"):
            fetch(site, tmp_path / name)
        assert ((tmp_path / name).read_bytes(), site.paths) == (content, [])


def test_a_second_writer_is_turned_away(serve, output):
    fetch(site := serve(ROUTES), output, pages=1)
    with closing(Archive(output, False)), pytest.raises(pagekin.PagekinError, match="another pagekin fetch"):
        fetch(site, output)
