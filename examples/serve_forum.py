"""Serves the example crawl's forum, with a sitemap, at http://127.0.0.1:8000, to try `pagekin fetch` on."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FORUM, HOST, PORT = "https://forum.example", "127.0.0.1", 8000

records = map(json.loads, Path(__file__).with_name("crawl.jsonl").read_text().splitlines())
pages = {each["url"].removeprefix(FORUM): each["html"] for each in records if each["url"].startswith(FORUM)}
entries = "".join(f"<url><loc>http://{HOST}:{PORT}{path}</loc></url>" for path in pages)
pages["/sitemap.xml"] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
pages["/"] = "<!DOCTYPE html><title>Workbench</title><h1>Welcome</h1><a href='/board.php?id=1'>Enter</a>"


class Forum(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in pages:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "application/xml" if self.path.endswith(".xml") else "text/html")
        self.end_headers()
        self.wfile.write(pages[self.path].encode())


if __name__ == "__main__":
    HTTPServer((HOST, PORT), Forum).serve_forever()
