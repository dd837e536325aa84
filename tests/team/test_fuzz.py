"""Whatever a member's machine sends, the server answers, stores it the same on every try, and shows it."""

from itertools import count

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass import clock, limits
from runglass.facts.events import Event
from runglass.facts.model import Facts, Request, Session, ToolCall, Total
from runglass.store import members, sessions
from runglass.team import erasure, wire
from tests.support.team import MODEL, lines

NOW = clock.now()
NAMES = [
    "",
    "a",
    "b",
    "a@b",
    "request:a",
    "minted:a",
    MODEL,
    "claude_code",
    "<b>'\"?%{",
    "\\N\t\n",
    "𝔘\u202e",
]
TIMES = [0, 1, NOW - 86_400_000, NOW - 60_000, NOW - 1, NOW, NOW + 1, NOW + limits.CLOCK_AHEAD_S * 1000]
PAGES = ["/", "/team?since=all", "/usage?since=all", "/sessions?since=all", "/insights?since=all"]


def values(kind):
    """All that the wire's types allow, from few enough values that facts meet."""
    info = msgspec.inspect
    match kind:
        case info.StructType():
            fields = {field.name: values(field.type) for field in kind.fields}
            required = {field.name: fields.pop(field.name) for field in kind.fields if field.required}
            return st.fixed_dictionaries(required, optional=fields).map(lambda given: kind.cls(**given))
        case info.UnionType():
            return st.one_of(*map(values, kind.types))
        case info.ListType():
            return st.lists(values(kind.item_type), min_size=kind.min_length or 0, max_size=4)
        case info.VarTupleType():
            return st.lists(values(kind.item_type), max_size=2).map(tuple)
        case info.TupleType():
            return st.tuples(*map(values, kind.item_types))
        case info.IntType(le=limits.MAX_TIME_MS):
            return st.sampled_from(TIMES)
        case info.IntType():
            return st.sampled_from([0, 1, 7, 200_001])
        case info.LiteralType():
            return st.sampled_from(kind.values)
    return {info.StrType: st.sampled_from(NAMES), info.BoolType: st.booleans(), info.NoneType: st.none()}[
        type(kind)
    ]


def of(kind):
    return values(msgspec.inspect.type_info(kind))


def some(kind):
    return st.lists(of(kind), max_size=4)


SESSIONS = of(Session).flatmap(
    lambda session: st.sampled_from("ab").map(
        lambda id: msgspec.structs.replace(session, agent="claude_code", id=id)
    )
) | of(Session)
FACTS = st.builds(
    Facts, SESSIONS, some(Event), some(ToolCall), some(Request), some(Total), st.sampled_from(TIMES)
)
RECORDS = st.one_of(FACTS, FACTS, FACTS, of(wire.Forget).map(lambda wish: wire.Record(forget=wish)))


def test_any_well_formed_batch_is_stored_shown_and_deleted(any_server):
    server, numbers = any_server, count()
    admin = server.browser("admin@example.com", admin=True)

    @settings(max_examples=settings().max_examples // 4)
    @given(st.lists(RECORDS, min_size=1, max_size=4), st.sampled_from(PAGES))
    def check(records, page):
        email = f"{next(numbers)}@example.com"
        sender, member = server.sender(email), members.by_email(server.db, email)
        try:
            for record in records:
                assert sender.post(wire.INGEST, content=lines(record)).json() == {
                    "accepted": 1,
                    "rejected": [],
                }
            once = server.totals(email)
            assert sender.post(wire.INGEST, content=lines(*records)).json()["rejected"] == []
            assert server.totals(email) == once
            for path in (page, *(f"/sessions/{id}" for id in sessions.ids(server.db, member.id)[:1])):
                assert admin.get(path).status_code in ((200,) if path == page else (200, 404))
        finally:
            erasure.delete_member(server.db, member, clock.now())
        for table in ("spend", "runs", "tools", "files"):
            assert server.db.rows(f"SELECT * FROM {table}_rollup") == []

    check()
