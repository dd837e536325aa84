"""Adding our hook entries to parsed settings and taking them out, with all others left as they are."""

from typing import Any

from runglass.agents.protocol import is_ours

Json = dict[str, Any]


def misshapen(settings: Json) -> str | None:
    """Why hooks cannot be added to these settings, if so."""
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        return '"hooks" must be an object'
    env = settings.get("env", {})
    return None if isinstance(env, dict) else '"env" must be an object'


def _runs_us(hook: object) -> bool:
    return isinstance(hook, dict) and is_ours(hook.get("command"))


def _inner(entry: object) -> list[Any]:
    """An entry is a hook, or a group of them."""
    grouped = entry.get("hooks") if isinstance(entry, dict) else None
    return grouped if isinstance(grouped, list) else [entry]


def our_hooks(settings: Json) -> list[tuple[str, Json]]:
    """Each with its event."""
    hooks = settings.get("hooks")
    return [
        (event, hook)
        for event, entries in (hooks.items() if isinstance(hooks, dict) else ())
        for entry in (entries if isinstance(entries, list) else ())
        for hook in _inner(entry)
        if _runs_us(hook)
    ]


def our_events(settings: Json) -> list[str]:
    return list(dict(our_hooks(settings)))


def _placed(entries: list[Any], ours: Json | None) -> list[Any]:
    """`ours` takes the place of our earlier entry, since Codex trusts a hook by its position."""
    placed = []
    for entry in entries:
        others = [hook for hook in _inner(entry) if not _runs_us(hook)]
        if len(others) == len(_inner(entry)):
            placed.append(entry)
        elif others:
            placed.append({**entry, "hooks": others})
        elif ours:
            placed.append(ours)
            ours = None
    return [*placed, ours] if ours else placed


def with_hooks(settings: Json, wanted: dict[str, Json], had: list[str]) -> Json:
    """Settings with exactly the `wanted` entries of ours. `had` names what stays even if it is left empty."""
    hooks = dict(settings.get("hooks", {}))
    ours = our_events(settings)
    for event in dict.fromkeys([*wanted, *ours]):
        hooks[event] = _placed(hooks.get(event, []), wanted.get(event))
        if not hooks[event] and f"hooks.{event}" not in had:
            del hooks[event]
    if hooks or "hooks" in had or ("hooks" in settings and not ours):
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def keys_of(settings: Json) -> list[str]:
    """The keys of the two upper levels, such as `hooks` and `hooks.Stop`."""
    tables = [key for key in ("hooks", "env", "statusLine") if isinstance(settings.get(key), dict)]
    return [*settings, *(f"{key}.{inner}" for key in tables for inner in settings[key])]
