"""A PostgreSQL of the tests' own, in a temporary folder and on loopback."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from itertools import count

import psutil
import psycopg


def find_programs():
    """The folder of `initdb`. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and os.path.dirname(os.path.realpath(found))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, **settings):
        self.programs = find_programs()
        self.folder = tempfile.mkdtemp(prefix="runglass-postgres-")
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self.owner:
            shutil.chown(self.folder, "nobody")
        self.port = free_port()
        self.url = f"postgresql://runglass@127.0.0.1:{self.port}/postgres"
        self.settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        self.schemas = count(1)
        self.process = None

    def __enter__(self):
        options = ["--username=runglass", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        made = self._spawn("initdb", *options)
        assert made.wait() == 0, self.log()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def _spawn(self, program, *arguments):
        command = [f"{self.programs}/{program}", "-D", f"{self.folder}/data", *arguments]
        with open(f"{self.folder}/log", "ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self.owner)

    def log(self):
        with open(f"{self.folder}/log") as log:
            return log.read()

    def start(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        self.process = self._spawn("postgres", "-p", str(self.port), *settings)
        while True:
            assert self.process.poll() is None, self.log()
            with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
                return
            time.sleep(0.05)

    def kill(self):
        """As a crash would: no process gets to write anything more."""
        if self.process.poll() is not None:
            return
        main = psutil.Process(self.process.pid)
        main.suspend()
        children = main.children()
        for each in [*children, main]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        self.process.wait()
        for each in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                while each.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)

    def fresh_url(self):
        """The address of an empty store."""
        schema = f"store_{next(self.schemas)}"
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"
