"""Times a web server's answers over loopback, from connecting to the last byte."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from harness import RUNGLASS


class Server:
    def __init__(self, url: str, **headers: str) -> None:
        self.host, self.headers = urlsplit(url).netloc, headers

    def get(self, address: str) -> bytes:
        with closing(HTTPConnection(self.host)) as connection:
            connection.request("GET", address, headers=self.headers)
            response = connection.getresponse()
            if response.status != 200:
                raise SystemExit(f"{address} was answered with {response.status}")
            return response.read()

    def ms(self, address: str) -> float:
        start = time.perf_counter()
        self.get(address)
        return 1000 * (time.perf_counter() - start)

    def times(self, address: str, sessions: Sequence[object]) -> list[float]:
        """One fetch with each of `sessions` in the place of `{session}`, after one to warm up."""
        return [self.ms(address.format(session=session)) for session in [sessions[0], *sessions]][1:]


class Dashboard(Server):
    """Starts the scratch home's collector, which is stopped with that home."""

    def __init__(self) -> None:
        started = subprocess.run([RUNGLASS, "--no-browser"], check=True, capture_output=True, text=True)
        self.sign_in_url = started.stdout.split()[-1]
        token = urlsplit(self.sign_in_url).query.removeprefix("token=")
        super().__init__(self.sign_in_url, authorization=f"Bearer {token}")
