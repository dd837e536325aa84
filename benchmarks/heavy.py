"""Fills a store with a year of heavy use, for the benchmarks of reports, pages and teams.

The facts are made up, from a seed. They go through the real derivation and the real writes; only the
search for facts that two sessions share is skipped, since none do.
"""

import os
import random
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import NamedTuple

from runglass import clock
from runglass.clock import DAY_MS
from runglass.facts.events import Event, Prompt
from runglass.facts.merge import merge
from runglass.facts.model import Facts, FileUse, Request, Session, ToolCall
from runglass.ledger import rules
from runglass.ledger.derive import derive
from runglass.pricing.table import bundled
from runglass.store import derived, log, sessions, settings
from runglass.store.database import LOCAL, Database
from runglass.store.lookups import HOUR_MS

SESSION_REQUESTS = 200  # The mean.
LONG_SESSION_ID = "00000000-long-session"
MODELS = ["claude-opus-4-5"] * 5 + ["claude-sonnet-4-5"] * 4 + ["gpt-5-codex"]
CATEGORIES = ["fix", "fix", "feature", "feature", "refactor", "test", "docs", "question", "other"]
VOCABULARY = (
    "fix add remove the a parser cache login test flaky query index page error timeout retry why slow"
)
WORDS = VOCABULARY.split()
TOOLS = [
    *[("Read", "read", None)] * 12,
    *[("Edit", "edit", None)] * 6,
    *[("Bash", "shell", kind) for kind in ("test", "test", "build", "git", "git", "install", *["other"] * 5)],
    *[("Grep", "search", None)] * 3,
    ("Write", "edit", None),
    ("Glob", "search", None),
    ("TodoWrite", "plan", None),
    ("WebFetch", "other", None),
    ("mcp__tracker__search", "other", None),
]


class Plan(NamedTuple):
    seed: int
    member: int
    at: int
    requests: int  # And as many tool calls.
    project: str
    branch: str
    id: str = ""


def session_facts(plan: Plan) -> Facts:
    """Runs of about 25 responses, with subagents, waits, failures, pauses and compactions among them."""
    dice = random.Random(plan.seed)
    chance, model = dice.random, dice.choice(MODELS)
    id = plan.id or str(uuid.UUID(int=dice.getrandbits(128)))
    agent = "codex" if model.startswith("gpt") else "claude_code"
    facts = Facts(Session(agent, id, plan.at, plan.project, title=" ".join(dice.choices(WORDS, k=5))))
    at, context, n = plan.at, 20_000, 0
    while n < plan.requests:
        text = " ".join(dice.choices(WORDS, k=dice.randint(3, 40)))
        prompt = Prompt(dice.choice(CATEGORIES), len(text), text.count(" ") + 1, 1, text=text)
        facts.events.append(Event(f"{id}:p{n}", at, "prompt", prompt_id=f"p{n}", prompt=prompt))
        length = min(1 + int(dice.expovariate(1 / 24)), plan.requests - n)
        delegated = range(2, length // 2) if agent == "claude_code" and chance() < 0.25 else range(0)
        child, prompt_id, cold = f"a{n}", f"p{n}", chance() < 0.15
        # Most work is in a few files of a few hundred that are in use at the time.
        focus = at // (30 * DAY_MS) * 40 + int(chance() ** 2 * 300)
        for step in range(length):
            at += 2000 + int(chance() * 9000)
            subagent = child if step in delegated else None
            grown, read = int(chance() * 2500), 15_000 + step * 900 if subagent else context
            missed = read if cold and not step else 0
            facts.requests.append(
                Request(
                    f"{id}:r{n}",
                    at,
                    "claude-haiku-4-5" if subagent else model,
                    input=5,
                    output=20 + int(chance() * 700),
                    cache_read=read - missed,
                    cache_write_1h=0 if agent == "codex" else grown + missed,
                    subagent=subagent,
                    branch=plan.branch,
                )
            )
            name, action, kind = TOOLS[int(chance() * len(TOOLS))]
            took = int(chance() ** 3 * (30_000 if kind else 600)) + 5
            call = ToolCall(f"{id}:t{n}", at + 50, name, action, at + 50 + took, chance() < 0.04)
            call.command_class, call.subagent = kind, subagent
            if action in ("read", "edit"):
                file = focus + int(chance() ** 2 * 12)
                lines = (int(chance() * 30), int(chance() * 12)) if action == "edit" else ()
                call.files = (FileUse(f"src/part{file % 17}/module_{file}.py", *lines),)
            if step == 1 and delegated:
                call = ToolCall(
                    call.key, call.at, "Agent", "delegate", at + 60, child=child, child_type="Explore"
                )
            elif kind and not subagent and chance() < 0.08:
                facts.events.append(Event(f"{id}:w{n}", at + 60, "waiting", detail="permission", tool=name))
                call.duration_ms, took = took, took + 1000 + int(chance() * 60_000)
                call.ended_at = call.at + took
            facts.tools.append(call)
            at, n = at + took + 50, n + 1
            context += 0 if subagent else grown
            if context > 170_000:
                facts.events.append(Event(f"{id}:c{n}", at + 1, "compaction_end", detail="auto"))
                context = 30_000
        end = dice.choices(("stop", "interrupt", "failure"), (90, 8, 2))[0]
        facts.events.append(Event(f"{id}:e{n}", at + 500, end, prompt_id=prompt_id))
        at += 20_000 + int(dice.expovariate(1 / 240_000))
    return merge([facts])


def plans(requests: int, members: Sequence[int], days: int, now: int) -> list[Plan]:
    """In the order of time. Each member works ten hours a day, in a zone and on projects of their own."""
    dice = random.Random(1)
    found = []
    while requests > 0:
        size = min(requests, 1 + int(dice.expovariate(1 / SESSION_REQUESTS)))
        requests -= size
        member = dice.choice(members)
        day = now // DAY_MS - dice.randrange(days)
        at = day * DAY_MS + int(((8, 14, 17, 4)[member % 4] + dice.random() * 10) * HOUR_MS)
        while at + size * 45_000 + HOUR_MS > now:
            at -= DAY_MS
        project = member // 8 * 2 + int(dice.random() ** 2 * (12 if len(members) == 1 else 3))
        branch = "main" if dice.random() < 0.4 else f"feature/{member}-{project}-{day // 5 % 1000}"
        found.append(
            Plan(dice.getrandbits(64), member, at, size, f"github.com/acme/service-{project}", branch)
        )
    return sorted(found, key=lambda plan: plan.at)


def _prepare(batch: list[Plan]) -> list[tuple[int, Session, int, bytes, derived.Derived]]:
    made = [(plan.member, session_facts(plan)) for plan in batch]
    return [(m, f.session, f.events[-1].at, log.pack(f), derive(f, None, bundled(), [])) for m, f in made]


def _prepared(listed: list[Plan]) -> Iterator[list[tuple[int, Session, int, bytes, derived.Derived]]]:
    workers, remaining = min(os.cpu_count() or 1, 4), iter(listed)
    with ProcessPoolExecutor(workers) as pool:
        ahead: deque[Future] = deque()
        while batch := list(islice(remaining, 40)):
            ahead.append(pool.submit(_prepare, batch))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def fill(
    db: Database, requests: int, days: int = 365, members: Sequence[int] = (LOCAL,), long_session: int = 0
) -> int:
    """Returns about how many facts were stored. `long_session` is the calls of `LONG_SESSION_ID`."""
    now = clock.now()
    listed = plans(requests - long_session, members, days, now)
    if long_session:
        at = now - long_session * 30_000 - DAY_MS
        listed.append(
            Plan(7, members[0], at, long_session, "github.com/acme/service-0", "main", LONG_SESSION_ID)
        )
    runs = 0
    for batch in _prepared(listed):
        with db.transaction():
            for member, session, last_at, body, rows in batch:
                stored = sessions.save(db, member, session, None)
                log.append(db, log.FACTS, stored.id, last_at, body)
                derived.replace(db, stored, 0, rows)
                runs += len(rows.runs)
    return 2 * requests + 2 * runs


def mark_derived(db: Database) -> None:
    """Or the first command would derive every session again."""
    settings.put(db, "derived by", rules.stamp(bundled()))
