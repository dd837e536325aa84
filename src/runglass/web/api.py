"""The JSON API. It answers with the structs that `--json` prints, and any table also as CSV."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath, FromQuery, QueryParameter
from msgspec import Struct

from runglass import clock, limits
from runglass.errors import UserError
from runglass.forecast.replay import Evaluation
from runglass.live.model import Board
from runglass.reports import insights, timeline
from runglass.reports.runs import RunRow, runs
from runglass.reports.series import Series, StackBy, series
from runglass.reports.sessions import SessionRow, Sessions, Sort, sessions
from runglass.reports.spreadsheet import to_csv
from runglass.reports.steps import Unit
from runglass.reports.usage import By, Usage, UsageRow, usage
from runglass.reports.why import Why
from runglass.web import present
from runglass.web.asked import Filters
from runglass.web.site import AnyRequest, Visit, visiting

T = TypeVar("T")
Format = Annotated[
    Literal["json", "csv"], QueryParameter(name="format", description="`csv` gives the table alone.")
]
Limit = Annotated[
    int | None, QueryParameter(ge=1, le=limits.MAX_OFFSET, description="At most this many rows.")
]
Part = Literal["runs", "tools", "requests", "subagents", "files", "checkouts"]


class Runs(Struct):
    runs: list[RunRow]


class Tools(Struct):
    tools: list[insights.ToolRow]


class Files(Struct):
    files: list[insights.FileRow]


class Outcomes(Struct):
    outcomes: list[insights.Outcome]


def answer(form: str, value: T, name: str, rows: Iterable[Struct], kind: type[Struct]) -> Response[T]:
    if form == "json":
        return Response(value)
    table: Any = to_csv(list(rows), kind)
    download = {"content-disposition": f'attachment; filename="runglass-{name}.csv"'}
    return Response(table, media_type="text/csv", headers=download)


def timeline_of(visit: Visit, session: int) -> timeline.Timeline:
    found = timeline.timeline(visit.db, session, visit.prices, clock.now(), visit.sessions)
    if found is None:
        raise NotFoundException()
    return found


@get("/now", sync_to_thread=True)
def now(request: AnyRequest, form: Format = "json") -> Response[Board]:
    """Open and just ended runs, today's cost, budgets and plan limits. Times are milliseconds since 1970."""
    with visiting(request) as visit:
        board = present.board_of(request, visit)
        return answer(form, board, "now", present.rows_of(board), present.CardRow)


@get("/usage", sync_to_thread=True)
def get_usage(
    request: AnyRequest, asked: Filters, by: FromQuery[By] = "day", form: Format = "json"
) -> Response[Usage]:
    """Tokens and cost by any key, as `runglass usage --json`."""
    with visiting(request) as visit:
        allowed = visit.sessions if by in ("session", "run") else visit.totals
        found = usage(visit.db, asked.filter(visit, allowed), by)
        return answer(form, found, f"usage-by-{by}", found.rows, UsageRow)


@get("/series", sync_to_thread=True)
def get_series(
    request: AnyRequest,
    asked: Filters,
    step: FromQuery[Unit] = "day",
    by: FromQuery[StackBy] = "model",
    form: Format = "json",
) -> Response[Series]:
    """Cost and tokens over time, stacked by a key."""
    with visiting(request) as visit:
        found = series(visit.db, asked.filter(visit, visit.totals), step, by)
        return answer(form, found, f"{by}-by-{step}", present.cells(found), present.Cell)


@get("/why", sync_to_thread=True)
def get_why(request: AnyRequest, asked: Filters, form: Format = "json") -> Response[Why]:
    """What part of the cost had which cause. The causes overlap."""
    with visiting(request) as visit:
        found = present.why_of(visit, asked.filter(visit, visit.totals), asked.filter(visit, visit.sessions))
        return answer(form, found, "why", present.causes(found), present.Cause)


@get("/runs", sync_to_thread=True)
def get_runs(
    request: AnyRequest,
    asked: Filters,
    sort: FromQuery[Literal["oldest", "latest", "dearest"]] = "oldest",
    limit: Limit = None,
    form: Format = "json",
) -> Response[Runs]:
    """Runs, as `runglass runs --json`. With `limit`, `oldest` gives the latest ones, oldest first."""
    with visiting(request) as visit, present.forecasts_of(request, visit) as forecasts:
        chosen, at = asked.filter(visit, visit.sessions), clock.now()
        first: Literal["latest", "dearest"] = "dearest" if sort == "dearest" else "latest"
        rows = runs(visit.db, chosen, at, limit, first, partial(forecasts.quantiles, now=at))
        if sort == "oldest":
            rows.reverse()
        return answer(form, Runs(rows), "runs", rows, RunRow)


@get("/sessions", sync_to_thread=True)
def get_sessions(
    request: AnyRequest,
    asked: Filters,
    sort: FromQuery[Sort] = "last",
    order: FromQuery[Literal["desc", "asc"]] = "desc",
    q: Annotated[
        str, QueryParameter(description="Words that its prompts hold, where prompts are kept.")
    ] = "",
    offset: Annotated[int, QueryParameter(ge=0, le=limits.MAX_OFFSET)] = 0,
    limit: Limit = None,
    form: Format = "json",
) -> Response[Sessions]:
    """Sessions. A filter chooses sessions; each is then counted whole."""
    with visiting(request) as visit:
        chosen = asked.filter(visit, visit.sessions)
        found = sessions(visit.db, chosen, clock.now(), sort, order == "desc", offset, limit, q)
        return answer(form, found, "sessions", found.sessions, SessionRow)


@get("/sessions/{session:int}", sync_to_thread=True)
def get_session(
    request: AnyRequest, session: FromPath[int], table: FromQuery[Part] = "tools", form: Format = "json"
) -> Response[timeline.Timeline]:
    """One session's timeline, by the `session` of its row. `table` chooses what the CSV holds."""
    with visiting(request) as visit:
        found = timeline_of(visit, session)
    tables: dict[Part, tuple[Sequence[Struct], type[Struct]]] = {
        "runs": ([each.run for each in found.runs], RunRow),
        "tools": (found.tools, timeline.Call),
        "requests": (found.requests, timeline.Response),
        "subagents": (found.subagents, timeline.Subagent),
        "files": (found.files, insights.FileRow),
        "checkouts": (found.checkouts, timeline.Checkout),
    }
    return answer(form, found, f"session-{session}-{table}", *tables[table])


@get("/tools", sync_to_thread=True)
def get_tools(
    request: AnyRequest,
    asked: Filters,
    by_class: FromQuery[bool] = False,
    limit: Limit = None,
    form: Format = "json",
) -> Response[Tools]:
    """Tools, most called first. `by_class` splits a shell's calls into test, build, git and so on."""
    with visiting(request) as visit:
        rows = insights.tools(visit.db, asked.filter(visit, visit.sessions), by_class, limit)
        return answer(form, Tools(rows), "tools", rows, insights.ToolRow)


@get("/files", sync_to_thread=True)
def get_files(
    request: AnyRequest,
    asked: Filters,
    sort: FromQuery[insights.FileSort] = "uses",
    limit: Limit = None,
    form: Format = "json",
) -> Response[Files]:
    """Files that were read or changed."""
    with visiting(request) as visit:
        rows = insights.files(visit.db, asked.filter(visit, visit.sessions), sort, limit)
        return answer(form, Files(rows), "files", rows, insights.FileRow)


@get("/outcomes", sync_to_thread=True)
def get_outcomes(request: AnyRequest, asked: Filters, form: Format = "json") -> Response[Outcomes]:
    """How runs ended, by kind of task."""
    with visiting(request) as visit:
        rows = insights.outcomes(visit.db, asked.filter(visit, visit.sessions), clock.now())
        return answer(form, Outcomes(rows), "outcomes", rows, insights.Outcome)


@get("/waiting", sync_to_thread=True)
def get_waiting(
    request: AnyRequest, asked: Filters, step: FromQuery[Unit] = "day", form: Format = "json"
) -> Response[insights.Waiting]:
    """The time that agents stood waiting for their user, by reason and over time."""
    with visiting(request) as visit:
        found = insights.waiting(visit.db, asked.filter(visit, visit.sessions), step)
        return answer(form, found, "waiting", found.reasons, insights.WaitRow)


@get("/forecast", sync_to_thread=True)
def get_forecast(request: AnyRequest, asked: Filters, form: Format = "json") -> Response[Evaluation]:
    """How well the forecast would have done on one person's latest runs. Only `member` narrows it."""
    with visiting(request) as visit:
        record = present.forecast_record(visit, asked)
    if record is None:
        raise UserError("A forecast learns from one person. Name one with `member`.")
    return answer(form, record, "forecast", present.measures(record), present.Measure)


ROUTES = (
    *(now, get_usage, get_series, get_why, get_runs, get_sessions, get_session),
    *(get_tools, get_files, get_outcomes, get_waiting, get_forecast),
)
