"""The frontier that learns a site's page types as it goes."""

from httpx import URL

from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.scope import web_url
from pagekin.engine.fetch.variety.choosing import Choice, Page
from pagekin.engine.fetch.variety.leads import Leads, spelled
from pagekin.engine.fetch.variety.novelty import Content, content_of
from pagekin.engine.fetch.variety.templates import HubTest, RunningTemplates
from pagekin.engine.readers.decoding.charsets import to_utf8

SPARE_LISTED = 40  # URLs of each pattern of a sitemap, as some are dead or of another template.
PEERS = 20  # Of its template, that a page is compared with. A list may have shown all its text already.
MOST_NAMED = 10  # Traps, and parameters, in the notes.


class Varied:
    def __init__(self, limits: Limits, hubs: HubTest) -> None:
        self._per_template = limits.per_template or 1
        self._leads = Leads(2 * min(self._per_template, limits.pages) + SPARE_LISTED, 4 * limits.pages)
        self._templates = RunningTemplates(hubs)
        self._contents: list[Content] = []
        self._pages: list[Page] = []
        self._digests: set[bytes] = set()
        self._saved: dict[bytes, int] = {}

    def add_listed(self, urls: list[str]) -> None:
        self._leads.add_listed(urls)

    def add_page(self, asked: URL, reply: Reply, links: list[URL]) -> None:
        number, markup = len(self._pages), to_utf8(reply.body, reply.content_type)
        is_hub, content = self._templates.add(str(reply.url), markup), content_of(markup)
        is_new = content.is_new_beside([self._contents[page] for page in self._templates.like_last(PEERS)])
        self._contents.append(content)
        self._pages.append(Page(not is_new, content.digest in self._digests))
        self._digests.add(content.digest)
        self._saved[reply.url.raw_path] = number
        for url in (asked, reply.url):
            lead = self._leads.at(str(url))
            lead.was_asked, lead.page = True, number
        for link in links:
            lead = self._leads.at(str(link), number)
            lead.is_vouched |= is_new
            lead.is_on_hub |= is_hub
            lead.links += 1
        self._leads.parameters.add_page(spelled(str(reply.url)), content.digest)

    def add_miss(self, asked: URL, saved_as: bytes | None) -> None:
        lead = self._leads.at(str(asked))
        lead.was_asked, lead.page = True, self._saved.get(saved_as or b"")
        lead.was_missed = lead.page is None

    def has_listed(self) -> bool:
        return False  # Any sitemap may hold a pattern that is new.

    def next_url(self) -> URL | None:
        parameters = self._leads.parameters
        while lead := self._choice(False).next_lead(parameters) or self._choice(True).next_lead(parameters):
            lead.was_asked = True
            if url := web_url(lead.url):
                return url
        return None

    def notes(self) -> list[str]:
        notes = [f"trap: {pattern.name}" for pattern in self._choice(True).traps[:MOST_NAMED]]
        if names := self._leads.parameters.names:
            notes.append(f"parameters that change nothing: {', '.join(names[:MOST_NAMED])}")
        return notes

    def _choice(self, at_once: bool) -> Choice:
        return Choice(self._leads.patterns(at_once), self._pages, self._templates.labels, self._per_template)
