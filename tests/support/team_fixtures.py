"""`server` is on SQLite and `any_server` on both databases; `machine` makes a member's machine."""

from contextlib import ExitStack, closing
from itertools import count

import pytest


@pytest.fixture
def make_server(tmp_path):
    from tests.support.team import Server

    numbers = count()

    def make(database_url=None, **options):
        url = database_url or f"sqlite:///{tmp_path}/team.db"
        return servers.enter_context(closing(Server(tmp_path / f"server-{next(numbers)}", url, **options)))

    with ExitStack() as servers:
        yield make


@pytest.fixture
def server(make_server):
    return make_server()


@pytest.fixture
def any_server(make_server, database_url):
    return make_server(database_url)


@pytest.fixture
def machine(tmp_path):
    from tests.support.team import Machine

    made = []

    def make(config=""):
        made.append(Machine(tmp_path / f"machine-{len(made)}", config))
        return made[-1]

    yield make
    for each in made:
        each.db.close()
