"""The official limits in the input of Claude Code's status line. Runs inside `statusline`.

`rate_limits` is there only for subscribers, after a session's first response, and either window can lack.
"""

from __future__ import annotations

from runglass import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WINDOWS = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}


def _field(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _number(value: object, most: float) -> float | None:
    return (
        value
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= most
        else None
    )


def readings(payload: dict[str, Any]) -> list[dict[str, Any]]:
    """The fields of each `PlanLimit`, but for its time."""
    found = []
    for name, minutes in _WINDOWS.items():
        used = _number(_field(payload, "rate_limits", name, "used_percentage"), limits.MAX_USED_PERCENT)
        resets = _number(_field(payload, "rate_limits", name, "resets_at"), limits.MAX_TIME_MS / 1000)
        if used is not None:
            found.append(
                {
                    "agent": "claude_code",
                    "window_minutes": minutes,
                    "used_percent": float(used),
                    "resets_at": round(resets * 1000) if resets else None,
                }
            )
    return found


def response_mark(payload: dict[str, Any]) -> float | None:
    """Changes with each response. The line is also redrawn without one, with the same old limits."""
    return _number(_field(payload, "cost", "total_api_duration_ms"), limits.MAX_TIME_MS)
