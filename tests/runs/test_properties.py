"""What holds for any facts at all, however senseless."""

from hypothesis import given, settings
from hypothesis import strategies as st

from runglass.facts.growing import Growing
from runglass.facts.merge import merge, select
from runglass.runs.machine import Machine, derive_runs
from runglass.runs.model import OPEN
from tests.support.story import Story

KINDS = [
    "prompt",
    "prompt",
    "prompt",
    "report",
    "stop",
    "stop",
    "stop",
    "tool",
    "tool",
    "response",
    "response",
    "waiting",
    "busy",
    "failure",
    "interrupt",
    "idle",
    "subagent_start",
    "subagent_stop",
    "session_start",
    "session_end",
    "process_gone",
    "compaction_end",
    "alive",
    "slept",
]


def tell(random):
    """Prompt ids only count up, or are a step behind, as those of late hooks are."""
    story, t, turn, turned_at = Story(), 0.0, 0, -9
    with_ids = random.random() < 0.7
    for _ in range(random.randint(1, 40)):
        t += random.choice([0, 0.05, 0.05, 1, 5, 90, 2000])
        kind, hook = random.choice(KINDS), random.random() < 0.6
        if random.random() < (0.7 if kind in ("prompt", "report") else 0.03):
            t += 0.01 * (kind not in ("prompt", "report"))
            turn, turned_at = turn + 1, t
        late = (
            turn > 1
            and t - turned_at < 1
            and kind in ("stop", "idle", "session_end")
            and random.random() < 0.3
        )
        named = kind in ("prompt", "report", "tool", "response") or random.random() < 0.8
        id = f"turn-{turn - late}" if with_ids and named else None
        subagent = (
            random.choice(["x", "y"]) if kind.startswith("subagent") or random.random() < 0.15 else None
        )
        if kind == "tool":
            end = random.choice([None, t, t + 2, t + 100])
            flags = {"failed": random.random() < 0.3, "interrupted": random.random() < 0.1}
            story.tool(t, end, random.choice(["Bash", "Ask"]), id, hook, subagent=subagent, **flags)
        elif kind == "response":
            story.response(t, id, subagent=subagent)
        elif kind in ("prompt", "report"):
            getattr(story, kind)(t, id, hook=hook)
        else:
            count = {"stop": random.choice([None, 0, 0, 1]), "slept": 50_000}.get(kind)
            story.event(t, kind, id, hook, subagent=subagent, count=count)
    return story


stories = st.randoms(use_true_random=True).map(tell)


@settings(max_examples=300)
@given(stories, st.randoms(use_true_random=True))
def test_facts_in_any_order_and_any_number_of_times_give_the_same_runs(story, random):
    jumbled = story.told + random.choices(story.told, k=len(story.told))
    random.shuffle(jumbled)
    assert derive_runs(merge([story.facts([fact]) for fact in jumbled])) == derive_runs(story.facts())


@settings(max_examples=600)
@given(stories)
def test_runs_share_no_fact_and_their_times_add_up(story):
    found = derive_runs(story.facts())
    work = [fact.key for each in found for fact in (*each.tools, *each.requests)]
    assert len(work) == len(set(work))
    assert {r.key for r in story.facts().requests if r.subagent is None} <= set(work)
    assert len({each.run.id for each in found}) == len(found)
    assert sum(each.run.state in OPEN and not each.run.held for each in found) <= 1
    for each in found:
        run = each.run
        assert (run.ended_at is None) == (run.state in OPEN)
        assert 0 <= run.active_ms + run.waiting_ms <= run.last_at - run.started_at
        moments = [at for wait in run.waits for at in (wait.started_at, wait.ended_at or run.last_at)]
        assert [run.started_at, *moments, run.last_at] == sorted([run.started_at, *moments, run.last_at])
        if run.state == "finished":
            assert any(event.kind == "stop" for event in each.events)


@settings(max_examples=600)
@given(stories)
def test_deriving_from_a_clean_break_gives_the_same_later_runs(story):
    facts = story.facts()
    found = derive_runs(facts)
    reached = -1
    for index, each in enumerate(found):
        cut = each.run.started_at
        if index and not each.run.beside and reached < cut:
            later = select(facts, lambda fact, cut=cut: fact.at >= cut)
            assert derive_runs(later, found[index - 1].run) == found[index:]
        reached = max(reached, each.run.last_at, *(f.at for f in (*each.events, *each.tools, *each.requests)))


@settings(max_examples=400)
@given(stories, st.randoms(use_true_random=True))
def test_a_machine_that_carries_on_gives_the_runs_that_all_facts_give(story, random):
    machine, held = Machine(None), Growing(story.facts([]))
    for fact in sorted(story.told, key=lambda fact: fact.at + random.choice([0] * 9 + [100_000])):
        changed_at = held.add(story.facts([fact]))
        assert machine.runs(held.facts, changed_at) == derive_runs(held.facts)
    assert held.facts == story.facts()
