"""`pagekin.fetch`: save a few pages of each site as WARC."""

import logging
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from pagekin.engine.fetch.archive import Archive
from pagekin.engine.fetch.client import run_to_end
from pagekin.engine.fetch.crawl import crawl
from pagekin.engine.fetch.frontier import BreadthFirst, Frontier
from pagekin.engine.fetch.limits import PAGES_FOR_VARIETY, Limits
from pagekin.engine.fetch.site import ALREADY_SAVED
from pagekin.engine.fetch.site_crawl import Visit
from pagekin.engine.fetch.site_list import addresses_in
from pagekin.engine.fetch.warc import SUFFIXES
from pagekin.engine.files.output import PathLike, as_path, check_output
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import parse_size
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.tally import counted

if TYPE_CHECKING:
    import pandas as pd

    from pagekin.engine.pages.corpus import Corpus

__all__ = ["fetch"]

_log = logging.getLogger("pagekin")


def fetch(
    sites: ListSource,
    output: PathLike,
    *,
    pages: int | None = None,
    per_template: int | None = None,
    url_field: str | None = None,
    delay: float = Limits.delay,
    timeout: float = Limits.timeout,
    site_timeout: float | None = None,
    max_page_size: int | str = Limits.max_page_size,
    parallel: int = Limits.parallel,
    user_agent: str = Limits.user_agent,
    replace: bool = False,
) -> "pd.DataFrame":
    """Save a few pages of each site as WARC.

    robots.txt is obeyed, and no page outside a site is asked for. Returns a row for each address: `site`,
    `url`, `pages`, `status` and `notes`. Raises `PagekinError`, and writes nothing, if no site gave a page.

    Args:
        sites: Addresses of sites or of sitemaps, the paths of lists of them, or a table.
        output: A `.warc` or `.warc.gz` file. One that `fetch` wrote is added to, and its pages are not
            fetched again.
        pages: The most pages of one address. The default is 10, or 100 with `per_template`.
        per_template: Choose pages for variety, from sitemaps and links, until each template has so many. By
            default pages come breadth first.
        url_field: The column of a table that holds the addresses. By default it is found by its name.
        delay: The least pause between two requests to a host, in seconds.
        timeout: The limit for one whole request, in seconds.
        site_timeout: The limit for one address, in seconds. Its pages so far are kept.
        max_page_size: A larger page is not saved. It is bytes, or a size such as "64M".
        parallel: How many hosts are crawled at once.
        user_agent: The `User-Agent` header, and the name for which robots.txt is read.
        replace: Start afresh, in place of adding to `output`.
    """
    size = parse_size("max_page_size", max_page_size) if isinstance(max_page_size, str) else max_page_size
    usual = Limits.pages if per_template is None else PAGES_FOR_VARIETY
    limits = Limits(
        pages=usual if pages is None else pages,
        per_template=per_template,
        delay=delay,
        timeout=timeout,
        site_timeout=site_timeout,
        max_page_size=size,
        parallel=parallel,
        user_agent=user_agent,
    )
    name = as_path(output).lower()
    if not name.endswith(SUFFIXES):
        raise UsageError(f"cannot write {output}: its name must end in {' or '.join(SUFFIXES)}")
    check_output(output, suffixes=None)
    visits = [Visit(address) for address in addresses_in(sites, url_field)]
    if not visits:
        raise UsageError("there is no site to fetch; give addresses, or a list of them")

    with closing(Archive(output, replace)) as archive:
        if archive.kept:
            _log.info("%s has %s already (--replace starts afresh)", output, counted(archive.kept, "page"))
        try:
            with stage("fetch", len(visits)) as done:
                run_to_end(crawl(visits, limits, archive, done, _frontiers(limits)))
        except KeyboardInterrupt:
            if saved := archive.kept + archive.added:
                _log.warning(
                    "%s has %s; run again, with no --replace, to go on", output, counted(saved, "page")
                )
            raise
    _report(visits)

    import pandas as pd

    rows = [(visit.address, visit.url, visit.pages, visit.status, visit.notes) for visit in visits]
    return pd.DataFrame(rows, columns=["site", "url", "pages", "status", "notes"])


def _frontiers(limits: Limits) -> Callable[[], Frontier]:
    if limits.per_template is None:
        return BreadthFirst
    from pagekin.engine.fetch.variety.frontier import Varied
    from pagekin.engine.fetch.variety.templates import HubTest
    from pagekin.engine.hubs.model import load_model, score_pages
    from pagekin.engine.hubs.settings import THRESHOLD
    from pagekin.engine.hubs.surroundings import FEATURES

    model = load_model(None)

    def is_hub(page: "Corpus") -> bool:
        return bool(
            score_pages(model, page.array("vector"), page.array("hub_counts"), 1).with_template[0]
            >= THRESHOLD
        )

    return partial(Varied, limits, HubTest(FEATURES, is_hub))


def _report(visits: list[Visit]) -> None:
    for visit in visits:
        if not visit.pages and visit.status != ALREADY_SAVED:
            _log.warning("%s: %s", visit.address, visit.status)
        elif visit.pages and visit.stopped:
            _log.warning("%s: stopped at page %d: %s", visit.address, visit.pages, visit.stopped)
    if not any(visit.pages for visit in visits):
        raise PagekinError(
            f"no site gave a page, so nothing is written ({visits[0].address}: {visits[0].status})"
        )
