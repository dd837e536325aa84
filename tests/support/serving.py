"""A web app on loopback, served from a thread of the test."""

import threading

import uvicorn

from runglass.listening import listen_on
from tests.support.waiting import until


class Serving:
    """Has its port from the start, so that an app can be made for it."""

    def __init__(self, port=0):
        self._listener = listen_on("127.0.0.1", port)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, app):
        self._pulse = app.state.site.pulse
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._thread.start()
        until(lambda: self._server.started or not self._thread.is_alive())
        return self

    def stop(self):
        self._pulse.close()
        self._server.should_exit = True
        self._thread.join()
