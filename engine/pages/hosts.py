"""The host that a URL names, and the site that it belongs to."""

import re

_AUTHORITY = re.compile(r"\s*(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:\s]+)(?::(\d+))?")
_BARE_HOST = re.compile(r"\s*([\w-]+(?:\.[\w-]+)+)\.?(?::(\d+))?(?:[/?#]|\s*$)")


def host_of(url: str | None) -> str | None:
    """In lower case, without a port. A pattern, because a parser costs seconds on a million rows."""
    match = url and (_AUTHORITY.match(url) or _BARE_HOST.match(url))
    return match[1].lower().rstrip(".") if match else None


def port_of(url: str | None) -> str:
    """Such as `:8080`. Empty for the web's two usual ports, as a site is the same over both."""
    match = url and (_AUTHORITY.match(url) or _BARE_HOST.match(url))
    return f":{match[2]}" if match and match[2] not in (None, "80", "443") else ""


def site_name(host: str) -> str:
    """What a host has in common with its twin: no `www.`, and an international name in its own letters."""
    if "xn--" in host and host.isascii():
        import ada_url

        host = ada_url.idna_to_unicode(host)
    return host.removeprefix("www.")


def site_of(url: str | None, host: str | None = None) -> str | None:
    """The site's name, with any unusual port. `host` is the input's own, where it has one."""
    in_url = host_of(url)
    if host and host != in_url:
        return site_name(host)
    return site_name(in_url) + port_of(url) if in_url else None
