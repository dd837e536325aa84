"""`db`: an empty store, once on SQLite and once on PostgreSQL."""

import pytest

from tests.support.needs import missing


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Cluster, find_programs

    if not find_programs():
        missing("PostgreSQL")
    with Cluster(fsync="off", autovacuum="off") as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, home):
    """On SQLite this is the scratch home's own store."""
    if request.param == "sqlite":
        return f"sqlite:///{home.store}"
    return request.getfixturevalue("postgres").fresh_url()


@pytest.fixture
def db(database_url):
    from runglass.store.pool import connect

    opened = connect(database_url)
    yield opened
    opened.close()
