"""Whether a run goes round in circles, or has stalled."""

from runglass import limits
from runglass.facts.model import ToolCall
from runglass.runs.model import Run, Stuck

WORDS: dict[Stuck, str] = {
    "failing_command": "the same command keeps failing",
    "failing_tool": "the same tool keeps failing",
    "test_loop": "edits and failing tests go round",
    "slow_command": "a command is far slower than usual",
    "overdue": "far past its forecast",
}


def circling(calls: list[ToolCall]) -> Stuck | None:
    """What the latest calls repeat in vain. Each subagent is judged by itself."""
    threads: dict[str | None, list[ToolCall]] = {}
    for call in calls:
        if call.ended_at is not None and not call.interrupted:
            threads.setdefault(call.subagent, []).append(call)
    return next(filter(None, map(_circling, threads.values())), None)


def _circling(calls: list[ToolCall]) -> Stuck | None:
    if _test_rounds(calls) >= limits.STUCK_TEST_ROUNDS:
        return "test_loop"
    if _command_failures(calls) >= limits.STUCK_COMMAND_FAILURES:
        return "failing_command"
    latest = calls[-limits.STUCK_TOOL_FAILURES :]
    if len(latest) == limits.STUCK_TOOL_FAILURES and all(
        c.failed and c.name == calls[-1].name for c in latest
    ):
        return "failing_tool"
    return None


def _test_rounds(calls: list[ToolCall]) -> int:
    """How often an edit was followed by failing tests since tests last passed."""
    rounds, failed, others = 0, False, 0
    for call in reversed(calls):
        if call.command_class == "test":
            if not call.failed:
                break
            failed, others = True, 0
            continue
        if call.action == "edit" and failed:
            rounds, failed = rounds + 1, False
        others += 1
        if others > limits.STUCK_FORGOTTEN_CALLS:
            break
    return rounds


def _command_failures(calls: list[ToolCall]) -> int:
    """The most failures of one command since it last passed, and since the last edit."""
    failures: dict[str, int] = {}
    passed: set[str] = set()
    others = 0
    for call in reversed(calls):
        if (call.action == "edit" and not call.failed) or others > limits.STUCK_FORGOTTEN_CALLS:
            break
        others += 1
        if call.command and not call.failed:
            passed.add(call.command)
        elif call.command and call.command not in passed:
            failures[call.command] = failures.get(call.command, 0) + 1
            others = 0
    return max(failures.values(), default=0)


def stalled(run: Run, now: int, usual_ms: int | None, overdue: bool) -> Stuck | None:
    """Why a presented run is stuck, with the clock and what is usual for its command taken into account."""
    if run.state != "running":
        return None
    if run.stuck:
        return run.stuck
    if run.step and usual_ms is not None:
        slow = now - run.step.started_at > max(limits.STUCK_SLOW_MS, usual_ms * limits.STUCK_SLOW_FACTOR)
        return "slow_command" if slow else None  # A command that takes its usual time explains a long run.
    return "overdue" if overdue else None
