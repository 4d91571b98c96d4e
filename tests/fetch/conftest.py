import os
import socket

import pytest

from tests.fetch.servers import Server


@pytest.fixture
def ours():
    """The (host, port) pairs that this test has bound."""
    return set()


@pytest.fixture(autouse=True)
def only_our_servers(monkeypatch, ours):
    """A request to anything but the test's own sockets fails before it is made."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    connect, strays = socket.socket.connect, []

    def checked(self, address):
        if address not in ours:
            strays.append(address)
            raise OSError("not a server of this test")
        return connect(self, address)

    def no_lookup(host, *_, **__):
        strays.append(host)
        raise OSError("tests use addresses, not names")

    monkeypatch.setattr(socket.socket, "connect", checked)
    monkeypatch.setattr(socket, "getaddrinfo", no_lookup)
    monkeypatch.setattr("pagekin.engine.fetch.client.FIRST_BACKOFF", 0.02)
    yield
    assert not strays


@pytest.fixture
def serve(ours):
    servers = []

    def start(routes, host="127.0.0.1"):
        try:
            server = Server(host, routes)
        except OSError:
            pytest.skip(f"{host} is not a loopback address here")
        servers.append(server)
        ours.add(server.server_address)
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def dead_site(ours):
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        ours.add(bound.getsockname())
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/"
