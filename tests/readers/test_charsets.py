import random

import numpy as np
import pytest

import pagekin
from pagekin.engine.readers.decoding.charsets import text_codec
from pagekin.kernels.cpu.utf8 import OTHER, classify_text
from tests.readers.crawls import http, read, record, save

TEXTS = {
    "gbk": "这是一个关于城市交通的网页，我们每天都会更新最新的消息和路线。",
    "big5": "這是一個關於城市交通的網頁，我們每天都會更新最新的消息和路線。",
    "shift_jis": "これは町の交通についてのページです。毎日、新しいお知らせを載せています。",
    "euc-jp": "これは町の交通についてのページです。毎日、新しいお知らせを載せています。",
    "euc-kr": "이 페이지는 도시의 교통에 관한 것입니다. 우리는 매일 새로운 소식을 올립니다.",
    "windows-1251": "Это страница о городском транспорте. Мы каждый день публикуем новости и расписание.",
    "koi8-r": "Это страница о городском транспорте. Мы каждый день публикуем новости и расписание.",
    "windows-1252": "Voilà une page sur les transports : la journée, à côté du café, coûte 3 €.",
}


@pytest.mark.parametrize("label", TEXTS)
def test_a_page_equals_its_utf8_twin(tmp_path, label):
    page = f"<html><body><p class='{TEXTS[label][:4]}'>{TEXTS[label]}</p></body></html>"
    declared = f"<meta charset='{label}'>{page}"
    assert read([declared.encode(label), page.encode(label)]).column("html") == [declared, page]
    # Decoded text keeps its old meta, whether it is a string or was saved as UTF-8.
    assert read([declared, save(tmp_path, "a.html", declared)]).column("html") == [declared] * 2


@pytest.mark.parametrize("word", ["café", "Über uns", "señor", "“quoted”", "©", "naïve – déjà vu"])
def test_a_little_western_text_is_windows_1252(word):
    page = f"<p class='{word}'>Hello</p>"
    assert read(page.encode("cp1252")).column("html") == [page]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_wide_and_marked_pages(tmp_path, codec):
    page = "<html><meta charset=gbk><p class='é导'>"
    save(tmp_path, "no-extension", page.encode(codec))
    assert read(tmp_path).column("html") == [page]


@pytest.mark.parametrize("start", ["", "\n", "导航" * 100])
def test_wide_pages_that_browsers_do_not_read_have_a_status(start):
    page = f"{start}<html><p class='é导'>{'text ' * 9}"
    marked = [f"\ufeff{page}".encode(codec) for codec in ("utf-32-le", "utf-32-be")]
    bare = [page.encode(f"utf-{bits}-{order}") for bits in (16, 32) for order in ("le", "be")]
    assert pagekin.cluster([*marked, *bare, page]).pages["status"].tolist() == ["binary"] * 6 + ["ok"]


def test_the_order_is_mark_then_header_then_meta(tmp_path):
    page = "<meta charset=koi8-r><p>Привет"
    bodies = [
        (page.encode("utf-8-sig"), "gbk"),
        (page.encode("cp1251"), "cp1251"),
        (page.encode("koi8-r"), "none"),
    ]
    records = [record(http(body, content_type=f"text/html; charset={label}")) for body, label in bodies]
    assert read(save(tmp_path, "a.warc", b"".join(records))).column("html") == [page] * 3


@pytest.mark.parametrize(
    ("start", "codec"),
    [
        ('<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=GB2312">', "gb18030"),
        ("<!-- <meta charset=gbk> --><meta charset=koi8-r>", "koi8-r"),
        ("<meta charset=hex><meta charset=utf-7><meta charset=x-sjis>", "cp932"),
        ("<meta charset=iso-2022-jp>", "iso-2022-jp"),
        ("<head>" + "<link>" * 1000 + "<meta charset=gbk>", "gb18030"),
        ("<?xml version='1.0' encoding='ISO-8859-5'?>", "iso8859-5"),
    ],
    ids=range(6),
)
def test_a_declaration_outranks_detection(start, codec):
    assert read(f"{start}<p>Я".encode(codec)).column("html") == [f"{start}<p>Я"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_a_meta_tag_has_no_say_in_a_file_of_text(codec):
    text = "<meta charset=gbk>," + TEXTS["koi8-r"]
    assert text.encode(codec).decode(text_codec(text.encode(codec))) == text


def test_stray_bytes_do_not_spoil_utf8():
    page = "<p>" + "导航é" * 10
    assert read(page.encode() + b"\xe5\xaf").column("html") == [page + "\ufffd"]


def test_the_kernel_accepts_what_python_does():
    chance = random.Random(0)
    edges = b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5"
    samples = [
        b"a" * chance.randrange(130)
        + bytes(chance.choices(edges, k=chance.randint(1, 4)))
        + b"a" * (i % 2 * 70)
        for i in range(20_000)
    ]
    letters = "a\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    for i in range(10_000):
        text = bytearray("".join(chance.choices(letters, k=chance.randrange(1, 90))).encode())
        at = chance.randrange(len(text))
        text[at : at + i % 2] = chance.choices(edges + b"a", k=i % 3 // 2)
        samples.append(bytes(text))
    ends, kinds = np.cumsum([0, *map(len, samples)]), np.empty(len(samples), np.uint8)
    classify_text(np.frombuffer(b"".join(samples), np.uint8), ends[:-1], ends[1:], kinds)
    assert (kinds != OTHER).tolist() == [
        sample.decode(errors="ignore").encode() == sample for sample in samples
    ]
