"""Following a site's robots.txt to other hosts, which the user did not name and so has not vouched for."""

import asyncio
import socket
from contextlib import AsyncExitStack
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.request import getproxies, proxy_bypass

from httpx import URL

from pagekin.engine.fetch.client import UNKNOWN_PEER, HostClient, Missed, Reply, Unreachable, host_client
from pagekin.engine.fetch.limits import Limits

_NAT64 = IPv6Network("64:ff9b::/96")


class Elsewhere(AsyncExitStack):
    """The requests of one chain of redirects. Once it has been at a public address, it stays at such."""

    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits
        self._clients: dict[bytes, HostClient] = {}
        self._is_private = True  # Every hop so far was.

    async def get(self, url: URL, most: int, redirect: Reply) -> Reply:
        try:
            return await self._get(url, most, redirect)
        except Missed as reason:
            raise Missed(f"redirects to {url.netloc.decode()}: {reason}") from None

    async def _get(self, url: URL, most: int, redirect: Reply) -> Reply:
        self._is_private = self._is_private and await self._came_from_private(redirect)
        addresses = await self._addresses(url)
        for address in map(_unwrapped, addresses):
            # Link-local addresses are where clouds keep credentials.
            if address.is_link_local or not (self._is_private or _is_public(address)):
                raise Missed("a private address")
        if url.netloc not in self._clients:
            self._clients[url.netloc] = await self.enter_async_context(host_client(self._limits))
        failures = []
        # Connect to an address that was checked, as a second lookup could give another.
        for checked in [None] if _has_proxy(url) else addresses:
            try:
                return await self._clients[url.netloc].get(url, lambda content_type: most, checked)
            except Unreachable as failure:
                failures.append(failure)
        raise failures[0]

    async def _came_from_private(self, reply: Reply) -> bool:
        """The peer may be a proxy, and the name may have changed its address, so both must be private."""
        if reply.peer == UNKNOWN_PEER:
            return False
        try:
            addresses = await self._addresses(reply.url) + ([reply.peer] if reply.peer else [])
        except Missed:
            return False
        return not any(_is_public(_unwrapped(address)) for address in addresses)

    async def _addresses(self, url: URL) -> list[str]:
        host = url.raw_host.decode()
        try:
            return [str(ip_address(host))]
        except ValueError:
            lookup = asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        try:
            found = await asyncio.wait_for(lookup, self._limits.timeout)
        except (OSError, UnicodeError):
            raise Missed("no such host") from None
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one leads to, if it does."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    is_special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return address.is_global and not is_special


def _has_proxy(url: URL) -> bool:
    return bool(getproxies().keys() & {url.scheme, "all"}) and not proxy_bypass(url.netloc.decode())
