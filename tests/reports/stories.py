"""Sessions for the tests of reports, stored as the ledger stores them."""

from datetime import datetime
from itertools import count

from runglass import clock
from runglass.facts.events import Event, Prompt
from runglass.facts.merge import merge
from runglass.facts.model import Facts, FileUse, Request, Session, ToolCall
from runglass.ledger.derive import derive
from runglass.pricing.table import Prices
from runglass.store import derived, log, sessions

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
# A million tokens cost $1 as input and $10 as output, so that sums can be checked by eye.
RATES = {"input": 1, "output": 10, "cache_read": 0.1, "cache_write_5m": 1.25, "cache_write_1h": 2}
PRICES = Prices(own={"big": RATES, "small": {name: rate / 10 for name, rate in RATES.items()}})
M = 1_000_000
_keys = count()


def at(text):
    return clock.to_ms(datetime.fromisoformat(text))


T = at("2026-03-02T10:00Z")
LATER = T + 400 * DAY


def _key():
    return f"fact-with-a-long-key-{next(_keys):08}"


def request(time, model="big", **fields):
    return Request(_key(), time, model, **fields)


def event(time, kind, **fields):
    return Event(_key(), time, kind, **fields)


def call(time, name="Read", took=SECOND, path=None, added=0, removed=0, **fields):
    fields.setdefault("action", {"Read": "read", "Edit": "edit", "Bash": "shell"}.get(name, "other"))
    files = (FileUse(path, added, removed),) if path else ()
    return ToolCall(_key(), time, name, ended_at=None if took is None else time + took, files=files, **fields)


def run(time, *work, category="fix", text="", end="stop"):
    """A prompt, some work, and a second after the last of it the end."""
    id = _key()
    last = max([time, *(getattr(fact, "ended_at", None) or fact.at for fact in work)])
    prompt = event(time, "prompt", prompt_id=id, prompt=Prompt(category, text=text))
    return [prompt, *work, *([event(last + SECOND, end, prompt_id=id)] if end else [])]


def session(*facts, id=None, project="github.com/acme/shop", agent="claude_code", title=None):
    kinds = ([fact for fact in facts if isinstance(fact, kind)] for kind in (Event, ToolCall, Request))
    start = min((fact.at for fact in facts), default=T)
    return merge([Facts(Session(agent, id or _key(), start, project, title=title), *kinds)])


def store(db, facts, side_calls=(), member=0, prices=PRICES):
    with db.transaction(member):
        stored = sessions.save(db, member, facts.session, None)
        log.append(db, log.FACTS, stored.id, LATER, log.pack(facts))
        derived.replace(db, stored, 0, derive(facts, None, prices, list(side_calls)))
    return stored
