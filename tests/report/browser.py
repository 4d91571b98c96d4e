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
    "--disable-ipc-flooding-protection",  # It warns of hundreds of searches in a row.
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Even a faulty report reaches no one.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
TAB, ENTER, SHIFT, ESCAPE, RIGHT, DOWN = "\ue004\ue007\ue008\ue00c\ue014\ue015"
SEARCH_EACH = """
const box = document.querySelector("input[type=search]");
return arguments[0].map((query) => {
  box.value = query;
  box.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll(".card")].map((card) => Number(card.id.replace("template-", "")));
});"""


class Browser:
    def __init__(self, client):
        self.client = client
        wanted = {
            "goog:chromeOptions": {"binary": CHROMIUM, "args": FLAGS},
            "timeouts": {"script": 170_000},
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

    def open(self, path, scheme="light", width=1280, height=900, place=""):
        view = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **view)
        self.devtools(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
        )
        self.post("/url", url="about:blank")
        self.requests(), self.errors()  # Those of the page before.
        self.post("/url", url=path.resolve().as_uri() + place)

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

    def press(self, *keys):
        """Each is a key, or a string of keys that are held together."""
        actions = [
            {"type": kind, "value": key}
            for held in keys
            for kind, order in (("keyDown", held), ("keyUp", held[::-1]))
            for key in order
        ]
        self.post("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def wait_for(self, condition):
        script = f"const poll = () => ({condition}) ? arguments[0]() : setTimeout(poll, 10); poll()"
        self.post("/execute/async", script=script, args=[])

    def search_each(self, queries):
        """For each, the ids of the cards that it shows."""
        return self.post("/execute/sync", script=SEARCH_EACH, args=[queries])

    def clipboard(self):
        self.post("/permissions", descriptor={"name": "clipboard-read"}, state="granted")
        return self.value("navigator.clipboard.readText()")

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
