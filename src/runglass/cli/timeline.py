"""One session's timeline in a terminal."""

from datetime import tzinfo
from itertools import groupby

from runglass.cli.output import Column, cut, note, say, screen_width, table
from runglass.cli.run_tables import minute
from runglass.reports.filters import local
from runglass.reports.moments import Moment, moments
from runglass.reports.timeline import Timeline
from runglass.reports.words import UNKNOWN, counted, duration, money, plain, tokens


def print_timeline(timeline: Timeline, zone: tzinfo | None) -> None:
    row, total = timeline.session, timeline.totals
    say(cut(plain(row.title or f"Session {row.session_id}"), screen_width()), bold=True)
    facts = (row.title and row.session_id, row.agent, row.project, row.branch, row.model)
    note(" · ".join(filter(None, facts)))
    note(
        f"{minute(row.started_at, zone)} to {minute(row.last_at, zone)} · {counted(row.runs, 'run')}"
        f" · {duration(row.active_s)} active · {counted(row.tool_calls, 'tool call')}"
        f" · {tokens(row.tokens)} tokens · {money(row.cost_usd, row.lower_bound, row.unpriced)}"
        + (f", of which side calls {money(total.side_cost_usd)}" if total.side_cost_usd else "")
    )
    say()
    lines = []
    for day, listed in groupby(moments(timeline), lambda moment: local(moment.at, zone).date()):
        lines.append(["", f"── {day} ──", "", ""])
        lines += [_line(moment, zone) for moment in listed]
    columns = [
        Column("Time"),
        Column("What", least=20),
        Column("Took", right=True),
        Column("Cost", right=True),
    ]
    table(columns, lines)


def _line(moment: Moment, zone: tzinfo | None) -> list[str]:
    top = moment.kind in ("run", "checkout")
    indent = "" if top else "    " if moment.subagent and moment.kind != "subagent" else "  "
    words = {
        "run": f"Run ({moment.name}), {moment.outcome}",
        "checkout": f"On {moment.name or UNKNOWN}",
        "wait": f"Waited for you ({moment.name})",
        "compaction": "Compaction" + f" ({moment.name})" * bool(moment.name),
        "subagent": f"Subagent ({moment.name})",
        "tool": f"{moment.name or UNKNOWN}{f' {moment.outcome.upper()}' if moment.outcome else ''}",
    }[moment.kind]
    priced = moment.kind in ("run", "subagent")
    return [
        f"{local(moment.at, zone):%H:%M:%S}",
        indent + words + (f"  {moment.detail}" if moment.detail else ""),
        "" if moment.seconds is None else duration(moment.seconds),
        money(moment.cost_usd, moment.lower_bound, moment.unpriced) if priced else "",
    ]
