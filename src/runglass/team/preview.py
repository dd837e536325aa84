"""What would be sent, made by the same code that sends it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from runglass.config import Config
from runglass.home import Home
from runglass.store import log, outbox, sessions
from runglass.store.database import LOCAL, Database
from runglass.team import upload
from runglass.team.membership import Login, backfilled, current_login
from runglass.team.outgoing import Outgoing


def preview(
    db: Database, home: Home, config: Config, pending: bool, patterns: Sequence[str]
) -> Iterator[bytes]:
    """With `patterns` it works before logging in too."""
    login = current_login(home, config) or Login("", "", "", False)
    outgoing = Outgoing(db, home, config, replace(login, shares=login.shares | backfilled(patterns, config)))
    if not pending:
        through = log.head(db)
        for session in sessions.ids(db, LOCAL):
            yield from map(upload.line, outgoing.session(session, through))
    elif at := outbox.cursor(db, upload.NAME):
        while entries := outbox.ahead(db, at, upload.Upload.batch_entries, upload.Upload.batch_bytes):
            yield from map(upload.line, outgoing.records(entries))
            at = at._replace(seq=entries[-1].seq)
