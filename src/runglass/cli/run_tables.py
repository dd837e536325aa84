"""Runs and sessions as a terminal shows them."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from runglass.cli.output import Column, table
from runglass.reports.runs import RunRow
from runglass.reports.sessions import SessionRow
from runglass.reports.words import UNKNOWN, duration, money, tokens

SHORT_ID = 8


def short_project(project: str | None) -> str:
    return (project or "").rpartition("/")[2]


def minute(iso: str, zone: tzinfo | None) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(zone):%Y-%m-%d %H:%M}"


def print_runs(runs: Sequence[RunRow], zone: tzinfo | None) -> None:
    mixed = len({run.agent for run in runs}) > 1
    table(
        [
            Column("Started"),
            Column("Run", spare=1),
            Column("Project", least=9),
            *([Column("Agent", spare=1)] if mixed else []),
            Column("State"),
            Column("Active", right=True),
            Column("Tools", right=True, spare=3),
            Column("Cost", right=True),
            Column("Task", least=8, spare=2),
        ],
        [
            [
                *(minute(run.started_at, zone), run.id[:SHORT_ID], short_project(run.project)),
                *([run.agent.partition("_")[0]] if mixed else []),
                run.state,
                *(duration(run.active_s), f"{run.tool_calls:,}"),
                *(money(run.cost_usd, run.lower_bound, run.unpriced), run.prompt or run.category),
            ]
            for run in runs
        ],
    )


def print_sessions(sessions: Sequence[SessionRow], ids: Sequence[str], zone: tzinfo | None) -> None:
    titled = any(session.title for session in sessions)
    table(
        [
            Column("Last active"),
            Column("Session"),
            Column("Project", least=10),
            Column("State", spare=2),
            Column("Runs", right=True, spare=3),
            Column("Tokens", right=True, spare=4),
            Column("Cost", right=True),
            Column("Title", least=14, spare=1) if titled else Column("Agent", spare=5),
        ],
        [
            [
                *(minute(row.last_at, zone), id, short_project(row.project), row.state or UNKNOWN),
                *(f"{row.runs:,}", tokens(row.tokens), money(row.cost_usd, row.lower_bound, row.unpriced)),
                row.title or "" if titled else row.agent,
            ]
            for row, id in zip(sessions, ids, strict=True)
        ],
    )
