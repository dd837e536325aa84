"""What a team's server processes agree on: who does the upkeep, and which alerts have been raised."""

import json
from typing import Any, NamedTuple

from runglass.store.database import Database


def take_lease(db: Database, holder: str, stamp: str, now: int, ends_at: int, news: bool = False) -> bool:
    """Takes or renews it. With `news`, it is also taken from a holder whose terms differ."""
    taken = db.run(
        "INSERT INTO lease VALUES (1, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
        " holder = excluded.holder, stamp = excluded.stamp, ends_at = excluded.ends_at"
        " WHERE lease.holder = excluded.holder OR lease.ends_at <= ?"
        + (" OR lease.stamp <> excluded.stamp" if news else ""),
        (holder, stamp, ends_at, now),
    )
    return taken == 1


def end_lease(db: Database, holder: str) -> None:
    db.run("UPDATE lease SET ends_at = 0 WHERE holder = ?", (holder,))


class Alert(NamedTuple):
    key: str
    at: int
    member: int | None
    session: int | None
    event: dict[str, Any]
    waiting: list[str]


def raise_alert(db: Database, alert: Alert) -> None:
    """One that has been raised before stays as it is."""
    db.run(
        "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
        (*alert[:4], json.dumps(alert.event), json.dumps(alert.waiting)),
    )


def _alerts(db: Database, rest: str, *parameters: object) -> list[Alert]:
    rows = db.rows(f"SELECT {', '.join(Alert._fields)} FROM alerts {rest}", parameters)
    return [
        Alert(key, at, member, session, json.loads(event), json.loads(waiting))
        for key, at, member, session, event, waiting in rows
    ]


def latest_alerts(db: Database, member: int | None, count: int) -> list[Alert]:
    """With `member`, only the team's and those about that member's runs."""
    if member is None:
        return _alerts(db, "ORDER BY at DESC, key LIMIT ?", count)
    return _alerts(db, "WHERE member IS NULL OR member = ? ORDER BY at DESC, key LIMIT ?", member, count)


def undelivered(db: Database, since: int) -> list[Alert]:
    return _alerts(db, "WHERE waiting <> '[]' AND at >= ? ORDER BY at, key", since)


def note_delivered(db: Database, key: str, reporter: str) -> None:
    with db.transaction():
        for alert in _alerts(db, "WHERE key = ?", key):
            waiting = [label for label in alert.waiting if label != reporter]
            db.run("UPDATE alerts SET waiting = ? WHERE key = ?", (json.dumps(waiting), key))


def sweep_alerts(db: Database, before: int) -> None:
    db.run("DELETE FROM alerts WHERE at < ?", (before,))


def sweep_alerts_of(db: Database, member: int) -> None:
    """An alert names its run's session and project, so it goes with the session."""
    db.run(
        "DELETE FROM alerts WHERE member = ?"
        " AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = alerts.session)",
        (member,),
    )
