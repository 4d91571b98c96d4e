"""Small sites on loopback."""

import contextlib
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler


def reply(body=b"", status=200, **headers):
    body = body.encode() if isinstance(body, str) else body
    headers = {"Content_Type": "text/html", "Content_Length": len(body), **headers}

    def send(handler):
        handler.send_response(status)
        for name, value in headers.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return send


def page(*links):
    return reply("<html><body><p>A page</p>" + "".join(f'<a href="{link}">link</a>' for link in links))


def redirect(location):
    return reply(status=302, Location=location)


def in_turn(*answers):
    """Each answer once, and the last from then on."""
    left = list(answers)
    return lambda handler: (left.pop(0) if len(left) > 1 else left[0])(handler)


def drip(handler):
    """Never silent for long, and never done."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not handler.server.stopping.wait(0.02):
        handler.wfile.write(b"a")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # The client may hang up.
            if self.connection.recv(1, 2) != b"\x16":  # A peek: this server speaks no TLS.
                super().handle()

    def do_GET(self):
        self.server.paths.append(self.path)
        self.server.times.append(time.monotonic())
        self.server.headers.append(self.headers)
        self.server.routes.get(self.path, reply(status=404))(self)

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, host, routes):
        super().__init__((host, 0), Handler)
        self.routes, self.paths, self.times, self.headers = routes, [], [], []
        self.address = f"{host}:{self.server_address[1]}"
        self.url = f"http://{self.address}"
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()
