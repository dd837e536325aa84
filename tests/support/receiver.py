"""An HTTP server on loopback that notes what is posted to it, and answers as a test tells it."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Post(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes
    status: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        receiver, length = self.server.receiver, int(self.headers["Content-Length"])
        body, at = self.rfile.read(length), time.time()
        answer = receiver.answer(body) if len(body) == length else None
        if answer is None:
            self.close_connection = True
            return
        status, headers, content = answer if isinstance(answer, tuple) else (answer, {}, b"")
        receiver.posts.append(
            Post(self.path, {k.lower(): v for k, v in self.headers.items()}, body, status, at)
        )
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with suppress(ConnectionError):  # Tests kill senders.
            super().handle()

    def log_message(self, *_):
        pass


class Receiver:
    """Holds its port from the start, and refuses connections until `listen`."""

    def __init__(self, tls=None):
        self.posts = []
        # Given a body: a status, or (status, headers, content), or None to hang up.
        self.answer = lambda body: 200
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.receiver = self
        self._server.socket.bind(("127.0.0.1", 0))
        self.port = self._server.socket.getsockname()[1]
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}/"
        self._tls, self._listening = tls, False

    def listen(self):
        self._server.socket.listen(socket.SOMAXCONN)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        self._listening = True
        return self

    def events(self):
        """Those that it accepted, in the order in which they came."""
        return [post.json for post in list(self.posts) if post.status < 300]

    def close(self):
        if self._listening:
            self._server.shutdown()
        self._server.server_close()
