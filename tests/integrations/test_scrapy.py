import gzip
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import pagekin
from tests.templates.weeks import FIRST, SECOND, of, save

pytest.importorskip("scrapy")

SPIDER = """
import scrapy

class Chains(scrapy.Spider):
    name = "chains"
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {"pagekin.scrapy.TemplateMiddleware": 540}}

    async def start(self):
        for path in ("shop-product/0", "blog-article/0", "logo"):
            yield scrapy.Request(f"{self.site}/{path}")

    def parse(self, response):
        yield response.meta["template"]._asdict()
        if following := response.headers.get("Next"):
            yield response.follow(following.decode())
"""


class Site(BaseHTTPRequestHandler):
    """Each type is a chain of six pages."""

    def do_GET(self):
        self.server.asked.append(self.path)
        label, _, number = self.path[1:].partition("/")
        body = gzip.compress(of(label, SECOND)[int(number)]["html"].encode() if number else b"GIF89a")
        headers = {"Content-Type": "text/html" if number else "image/gif", "Content-Encoding": "gzip"}
        headers |= {"Next": int(number) + 1} if number and int(number) < 5 else {}
        self.send_response(200)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(("limit", "articles"), [("2", 2), ('{"product": 2}', 6)])
def test_a_crawl_of_a_local_site(tmp_path, limit, articles):
    ids = save(saved := tmp_path / "saved", FIRST)
    pagekin.templates.name(saved, ids["shop-product"], "product")
    (tmp_path / "spider.py").write_text(SPIDER)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = (
            f"PAGEKIN_TEMPLATES={saved}",
            f"PAGEKIN_MAX_PER_TEMPLATE={limit}",
            "TELNETCONSOLE_ENABLED=0",
        )
        command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-o", "items.json"]
        command += [
            "-a",
            f"site=http://127.0.0.1:{server.server_port}",
            *(f"--set={each}" for each in settings),
        ]
        direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        try:
            done = subprocess.run(
                command, cwd=tmp_path, env=direct, capture_output=True, text=True, check=True
            )
        finally:
            server.shutdown()
    items = json.loads((tmp_path / "items.json").read_text())
    assert Counter((item["cluster"], item["name"], item["status"]) for item in items) == {
        (ids["shop-product"], "product", "ok"): 2,
        (ids["blog-article"], None, "ok"): articles,
        (-1, None, "not_html"): 1,
    }
    assert sum("product" in path for path in server.asked) == 3
    assert "ERROR" not in done.stderr
    warnings = [line for line in done.stderr.splitlines() if "DeprecationWarning" in line]
    assert not [line for line in warnings if "pagekin" in line.partition("DeprecationWarning")[2]]


def test_only_pages_that_reach_the_spider_count_towards_a_limit(tmp_path):
    from scrapy.exceptions import IgnoreRequest
    from scrapy.http import HtmlResponse, Request
    from scrapy.http.request import NO_CALLBACK

    from pagekin.scrapy import TemplateMiddleware

    ids = save(saved := tmp_path / "saved", FIRST)
    middleware = TemplateMiddleware(saved, 1, SimpleNamespace(inc_value=lambda name: None))

    def answer(status, callback=None):
        request = Request("https://shop.test/", callback)
        body = of("shop-product", SECOND)[0]["html"]
        response = HtmlResponse(request.url, status=status, body=body, encoding="utf-8")
        assert middleware.process_response(request, response) is response
        assert request.meta["template"].cluster == ids["shop-product"]

    for status in (404, 404, 500, 304):
        answer(status)
    answer(200, NO_CALLBACK)  # As for robots.txt, which some sites answer with a page.
    answer(200)
    with pytest.raises(IgnoreRequest):
        answer(200)
    answer(404)
    answer(200, NO_CALLBACK)
