"""`pagekin.fetch`: save a few pages of each site as WARC."""

import logging
import os
from typing import TYPE_CHECKING

from pagekin.engine.fetch.client import run_to_end
from pagekin.engine.fetch.crawl import Visit, crawl
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.site import ALREADY_SAVED
from pagekin.engine.fetch.site_list import addresses_in
from pagekin.engine.fetch.warc import SUFFIXES, WarcFile
from pagekin.engine.files.output import PathLike, atomic, check_output
from pagekin.engine.readers.lists.reading import ListSource
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import parse_size
from pagekin.engine.settings.progress import stage

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["fetch"]

_log = logging.getLogger("pagekin")


def fetch(
    sites: ListSource,
    output: PathLike,
    *,
    pages: int = Limits.pages,
    url_field: str | None = None,
    delay: float = Limits.delay,
    timeout: float = Limits.timeout,
    site_timeout: float | None = None,
    max_page_size: int | str = Limits.max_page_size,
    parallel: int = Limits.parallel,
    user_agent: str = Limits.user_agent,
) -> "pd.DataFrame":
    """Save up to `pages` pages of each site, breadth first, in `output` (`.warc` or `.warc.gz`).

    `sites` holds addresses or the paths of lists of them, or is a table; `url_field` names its column.
    Requests to a host are `delay` seconds apart, and each may take `timeout` seconds. `parallel` hosts are
    crawled at once. robots.txt is obeyed, and nothing outside a site is asked for.

    Returns a row for each address: `site`, `url`, `pages`, `status` and `notes`. Raises `PagekinError`,
    and writes nothing, if no site gave a page.
    """
    size = parse_size("max_page_size", max_page_size) if isinstance(max_page_size, str) else max_page_size
    limits = Limits(
        pages=pages,
        delay=delay,
        timeout=timeout,
        site_timeout=site_timeout,
        max_page_size=size,
        parallel=parallel,
        user_agent=user_agent,
    )
    name = os.fspath(output).lower()
    if not name.endswith(SUFFIXES):
        raise UsageError(f"cannot write {output}: its name must end in {' or '.join(SUFFIXES)}")
    check_output(output, suffixes=None)
    visits = [Visit(address) for address in addresses_in(sites, url_field)]
    if not visits:
        raise UsageError("there is no site to fetch")

    with atomic(output) as partial, partial.open("wb") as file:
        warc = WarcFile(file, compressed=name.endswith(".gz"))
        with stage("fetch", len(visits)) as done:
            run_to_end(crawl(visits, limits, warc.add, done))
        _report(visits)

    import pandas as pd

    rows = [(visit.address, visit.url, visit.pages, visit.status, visit.notes) for visit in visits]
    return pd.DataFrame(rows, columns=["site", "url", "pages", "status", "notes"])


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
