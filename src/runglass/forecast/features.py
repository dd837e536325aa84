"""The numbers that a forecast is made from. Training, evaluation and live use all get them here."""

from collections.abc import Iterator
from math import log, log1p, sqrt
from statistics import median

from runglass import limits
from runglass.capture.prompts import CATEGORIES
from runglass.forecast import lognormal
from runglass.forecast.history import LIKENESSES, History, Latest, likenesses
from runglass.forecast.progress import Progress
from runglass.forecast.trace import Step, Trace

Features = dict[str, float]

_WORKS = ("read", "edit", "search", "shell", "test", "build", "install", "git", "delegate", "plan", "other")
_USUAL_THOUGHT = 1.8  # log1p of the seconds before a reply.
_USUAL_PAUSE = 4.5  # log1p of the seconds between two runs of a session.
_USUAL_TASK_S = 40
_FRESH_CONTEXT = 30_000  # Tokens of instructions and tools, before any talk.
_LOOKING = ("read", "search")


def at_start(trace: Trace, history: History) -> Features:
    """What is known once the prompt is sent."""
    prompt, usual, keys = trace.prompt, history.usual, likenesses(trace)
    alike = {name: history.mean(key, 0, LIKENESSES[name][0]) for name, key in keys.items()}
    last = history.sessions.get(trace.session)
    before = last or Latest(0, 0, True, [], 0)
    return {
        "usual": usual,
        "spread": history.spread,
        "recent": history.mean("recent", usual, 2) - usual,
        "newcomer": 1 / sqrt(1 + history.count("length")),
        **{f"alike_{name}": excess for name, excess in alike.items()},
        "alike_distinctive": alike["same"] if prompt.slash or prompt.chars > 150 else 0,
        "same_prompts": log1p(history.count(keys["same"])),
        "session_runs": log1p(history.count(keys["session"])),
        "first_run": last is None,
        "pause": log1p(max(trace.started_at - last.ended_at, 0) / 1000) - _USUAL_PAUSE if last else 0,
        "context": log(max((last and trace.context_tokens) or 0, _FRESH_CONTEXT)),
        "before_excess": before.excess,
        "before_cut": not before.finished,
        "before_only_talked": bool(last) and not before.works,
        "before_ended_in_git": before.works[-1:] == ["git"],
        "before_edited": "edit" in before.works,
        "before_delegated": "delegate" in before.works,
        "before_tasks_left": log1p(before.tasks_left),
        "chars": log1p(prompt.chars),
        "words": log1p(prompt.words),
        "lines": log1p(prompt.lines),
        "word_length": log((1 + prompt.chars) / (1 + prompt.words)),
        "question": prompt.question,
        "code": prompt.has_code,
        "images": prompt.images > 0,
        "slash": prompt.slash,
        **{f"category_{category}": prompt.category == category for category in CATEGORIES},
    }


def command_times(step: Step, progress: Progress, history: History) -> list[float]:
    """The seconds that this very command has taken, in this run too. Empty unless there are enough."""
    command = step.command or ""
    times = [*history.commands.get(command, ()), *progress.commands.get(command, ())][-limits.COMMAND_RUNS :]
    return times if len(times) >= limits.MIN_COMMAND_RUNS else []


def _open_calls(trace: Trace, progress: Progress, history: History) -> Iterator[tuple[float, float]]:
    for step in progress.open.values():
        times = command_times(step, progress, history)
        yield log1p(median(times)) if times else history.call_length(trace.project, step.work), -step.t


def _plan(progress: Progress, elapsed_s: float) -> Features:
    first, latest = progress.first_plan, progress.plan
    done, total = latest.plan if latest else (0, 0)
    task_s = (elapsed_s - first.t + _USUAL_TASK_S) / (max(done - first.plan[0], 0) + 1) if first else 0
    return {
        "plan": latest is not None,
        "plan_left": log1p(total - done),
        "plan_share": done / max(total, 1),
        "plan_complete": 0 < total == done,
        "plan_eta": log1p((total - done) * task_s),
        "plan_age": log1p(elapsed_s - latest.t) if latest else 0,
    }


def at_moment(
    start: Features, trace: Trace, progress: Progress, history: History, elapsed_s: float
) -> Features:
    """`start`, and what the run has shown since. `progress` has been advanced to `elapsed_s`."""
    calls, quiet = progress.calls.total(), log1p(elapsed_s - progress.last_t)
    slowest, since = max(_open_calls(trace, progress, history), default=(0, -elapsed_s))
    centre = start["usual"] + start["alike_category"]
    edit_t = progress.last_edit_t
    return {
        **start,
        "elapsed": log1p(elapsed_s),
        "just_started": max(0.0, 1 - elapsed_s / 3),
        "lognormal_left": log1p(lognormal.remaining_s(centre, start["spread"], elapsed_s, 0.5)),
        "left_at_stage": history.left_at(elapsed_s),
        "left_after_work": history.left_after(progress.last_work),
        "left_after_pair": history.left_after_pair(progress.work_before, progress.last_work),
        "calls": log1p(calls),
        "no_calls": not calls,
        "kinds_of_work": log1p(len(progress.calls)),
        "streak": log1p(progress.streak),
        "calls_lately": log1p(sum(step.t > elapsed_s - 30 for step in progress.latest)),
        "looking_lately": sum(step.work in _LOOKING for step in list(progress.latest)[-5:]) / 5,
        "began_looking": progress.first_work in _LOOKING,
        "began_in_shell": progress.first_work in ("git", "shell"),
        "replies": log1p(progress.replies),
        "batch": log1p(progress.batch),
        "failures": log1p(progress.failures),
        "last_failed": progress.last_failed,
        "last_call": log1p(progress.last_call_s),
        "busy_share": min(progress.busy_s / (elapsed_s + 1), 1),
        "quiet": quiet,
        "thinking": quiet if calls and not progress.open else 0,
        "thinking_first": 0 if calls else quiet,
        "thought": (progress.thought + _USUAL_THOUGHT) / (progress.replies + 1),
        "first_thought": progress.first_thought if calls else _USUAL_THOUGHT,
        "last_thought": progress.last_thought if calls else _USUAL_THOUGHT,
        "longest_thought": progress.longest_thought,
        "edited": edit_t is not None,
        "since_edit": 0 if edit_t is None else log1p(elapsed_s - edit_t),
        "git_since_edit": "git" in progress.since_edit,
        "checked_since_edit": not progress.since_edit.isdisjoint(("test", "build")),
        "in_call": bool(progress.open),
        "open_calls": log1p(len(progress.open)),
        "delegating": any(step.work == "delegate" for step in progress.open.values()),
        "open_call_usual": slowest,
        "open_call_age": log1p(elapsed_s + since),
        **{f"calls_{work}": log1p(progress.calls[work]) for work in _WORKS},
        **{f"last_{work}": progress.last_work == work for work in _WORKS},
        **_plan(progress, elapsed_s),
    }
