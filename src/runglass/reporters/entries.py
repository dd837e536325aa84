"""The `[[reporters]]` entries of a config. A mistake in one is its own, and leaves the others working."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from runglass import limits
from runglass.capture.policy import clean
from runglass.capture.reporters import HOOKS, mark, wants
from runglass.reporters.protocol import RUN_ENDS, Options

BUILT_IN = ("webhook", "jsonl", "otlp", "notify")

# Where a built-in reporter starts from other values than the rest.
_DEFAULTS: dict[str, Options] = {
    "notify": {"events": ["run.waiting", "run.finished", "run.failed", "run.stuck", "budget.*", "limit.*"]},
    "otlp": {"events": list(RUN_ENDS), "detail": True},
}


class Common(Struct, kw_only=True):
    """The keys that every reporter takes."""

    use: Any
    name: Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_CHARS)] | None = None
    enabled: bool = True
    events: list[str] = msgspec.field(default_factory=lambda: [HOOKS])
    projects: list[str] | None = None
    raw: bool = False
    detail: bool = False
    timeout: Annotated[float, Meta(gt=0, le=limits.MAX_REPORT_TIMEOUT_S)] = limits.REPORT_TIMEOUT_S


class Configured(Struct):
    label: str  # What the user reads and types.
    position: int
    mark: str
    options: Options  # The whole entry, as the reporter gets it.
    common: Common
    problem: str | None = None

    @property
    def active(self) -> bool:
        return self.common.enabled and self.problem is None

    def wants(self, name: str) -> bool:
        return self.active and self.collects(name)

    def collects(self, name: str) -> bool:
        """An entry with a mistake collects every event, and chooses among them once it is mended."""
        return self.common.enabled and wants(self.common.events, name)


def complaint(error: msgspec.ValidationError) -> str:
    return str(error).replace("`$.", "`").replace("Object ", "The entry ").replace("field", "key")


def _check(options: Options, position: int) -> Common:
    if position >= limits.MAX_REPORTERS:
        raise msgspec.ValidationError(f"There can be {limits.MAX_REPORTERS} reporters at most")
    use = options.get("use")
    if not (use.strip() if isinstance(use, str) else callable(use) or hasattr(use, "report")):
        raise msgspec.ValidationError(
            f"`use` must be one of {', '.join(BUILT_IN)}, a file, an import path or an entry point"
        )
    return msgspec.convert((_DEFAULTS.get(use, {}) if isinstance(use, str) else {}) | options, Common)


def _label(options: Options, position: int) -> str:
    use = options.get("use")
    short = None
    if isinstance(use, str):
        short = use.strip().replace("\\", "/").rpartition("/")[2].removesuffix(":report").removesuffix(".py")
    for text in (options.get("name"), short, getattr(use, "__name__", None)):
        if isinstance(text, str) and text.strip():
            return clean(text)
    return f"entry-{position + 1}"


def configured(entries: Iterable[object]) -> list[Configured]:
    found = []
    seen: Counter[str] = Counter()
    for position, entry in enumerate(entries):
        options = dict(entry) if isinstance(entry, Mapping) else {}
        label = _label(options, position)
        seen[label] += 1
        if seen[label] > 1:
            label = f"{label}-{seen[label]}"
        try:
            common, problem = _check(options, position), None
        except msgspec.ValidationError as error:
            enabled, raw = options.get("enabled") is not False, options.get("raw") is True
            common = Common(use=None, enabled=enabled, raw=raw, events=["*"])
            problem = f"Reporter {position + 1} in the config: {complaint(error)}."
        found.append(Configured(label, position, mark(options), options, common, problem))
    return found
