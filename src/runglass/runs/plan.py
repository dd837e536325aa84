"""How far a run is through its plan, from a to-do list that is written whole or a task list."""

from collections.abc import Iterable, Iterator

from runglass import limits
from runglass.facts.model import ToolCall


def progress(calls: Iterable[ToolCall], tasks: dict[str, bool]) -> Iterator[tuple[ToolCall, int, int]]:
    """Each call that changes the plan, with how many steps are then done and how many there are.

    A task list outlives a run: `tasks` is the list as the run found it, and is brought up to date.
    """
    done = sum(tasks.values())
    for call in calls:
        if call.plan_total is not None:
            if call.subagent is None and not call.failed:  # A subagent's to-do list is its own.
                yield call, min(call.plan_done or 0, call.plan_total), call.plan_total
        elif call.task is not None and call.task_status is not None and not call.failed:
            done -= tasks.pop(call.task, False)
            if call.task_status != "deleted" and len(tasks) < limits.MAX_TASKS:
                tasks[call.task] = call.task_status == "completed"
                done += tasks[call.task]
            yield call, done, len(tasks)
