"""Headless Chromium, through just enough of the WebDriver protocol."""

import base64
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DRIVER = shutil.which("chromedriver")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars"),
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Even a faulty report reaches no one.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, client):
        self.client = client
        wanted = {
            "goog:chromeOptions": {"binary": CHROMIUM, "args": FLAGS},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        self.session = ""
        self.session = "/" + self.post("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def post(self, path, **body):
        answer = self.client.post(f"/session{self.session}{path}", json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def devtools(self, command, **parameters):
        return self.post("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, path, scheme="light", width=1280, height=900):
        view = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **view)
        self.devtools(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
        )
        self.requests(), self.errors()  # Those of the page before.
        self.post("/url", url=path.resolve().as_uri())

    def value(self, expression):
        return self.post("/execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def _element(self, selector):
        (element,) = self.post("/element", using="css selector", value=selector).values()
        return f"/element/{element}"

    def click(self, selector):
        self.post(self._element(selector) + "/click")

    def type(self, selector, text):
        self.post(self._element(selector) + "/clear")
        self.post(self._element(selector) + "/value", text=text)

    def errors(self):
        return [entry["message"] for entry in self.post("/se/log", type="browser")]

    def requests(self):
        events = [
            json.loads(entry["message"])["message"] for entry in self.post("/se/log", type="performance")
        ]
        return [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))


@contextmanager
def running_browser():
    with subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            port = next(
                m[1] for line in driver.stdout if (m := re.search(r"successfully on port (\d+)", line))
            )
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=180, trust_env=False) as client:
                browser = Browser(client)
                try:
                    yield browser
                finally:
                    client.delete(f"/session{browser.session}")
        finally:
            driver.terminate()
