"""How politely, and how far, to fetch."""

import math
import numbers
from dataclasses import dataclass

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options, check_count
from pagekin.engine.settings.version import __version__

USER_AGENT = f"pagekin/{__version__}"
MOST_REDIRECTS = 10
RETRIES = 3
PAGES_FOR_VARIETY = 100  # The default with `per_template`, which stops sooner on most sites.
LONGEST_WAIT = 120.0  # Seconds. A host that asks for more is reported and left alone.


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Checked on creation. Times are in seconds."""

    pages: int = 10
    per_template: int | None = None
    delay: float = 1.0
    timeout: float = 30.0
    site_timeout: float | None = None
    parallel: int = 16
    user_agent: str = USER_AGENT
    max_page_size: int = Options.max_page_size

    def __post_init__(self) -> None:
        for name in ("pages", "per_template", "parallel", "max_page_size"):
            check_count(name, getattr(self, name))
        for name in ("delay", "timeout", *(() if self.site_timeout is None else ("site_timeout",))):
            value = getattr(self, name)
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            if not is_number or not 0 <= value < math.inf or (value == 0 and name != "delay"):
                least = "0 or more" if name == "delay" else "above 0"
                raise UsageError(f"{name} must be a number of seconds, {least}, not {value!r}")
        agent = self.user_agent
        if not (isinstance(agent, str) and agent.strip() and agent.isascii() and agent.isprintable()):
            raise UsageError(f"user_agent must be one line of ASCII text, not {agent!r}")

    @property
    def attempts(self) -> int:
        """The URLs to try on one site, so that a maze of broken links ends."""
        return 5 * self.pages + 20

    @property
    def sitemaps(self) -> int:
        """The files to read for one address."""
        return self.pages // 4 + 10
