"""`config.toml`: what it may hold, reading it and editing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from runglass import limits
from runglass.capture.policy import Policy, secret
from runglass.errors import UserError
from runglass.home import Home, write_atomically

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

Dollars = Annotated[float, Meta(gt=0, le=1e12)]


class Table(Struct, forbid_unknown_fields=True):
    """A misspelt key is an error: `promts = false` must not pass for a choice."""


class Collector(Table):
    autostart: bool = True
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None


class Budgets(Table):
    run: Dollars | None = None
    day: Dollars | None = None
    week: Dollars | None = None
    month: Dollars | None = None


class Team(Table):
    share: list[str] = []  # Patterns of the projects that are sent.
    prompts: bool = False


class Config(Table):
    privacy: Literal["standard", "minimal"] = "standard"
    prompts: bool = False
    exclude: list[str] = []  # Patterns of the projects that are never kept.
    timezone: str | None = None
    retention_days: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    folders: dict[str, list[str]] = {}  # Agent name to its config folders, beside the usual one.
    collector: Collector = field(default_factory=Collector)
    budgets: Budgets = field(default_factory=Budgets)
    team: Team = field(default_factory=Team)
    # The rooms that use these check them, so that one wrong entry does not void the others.
    prices: dict[str, Any] = {}
    aliases: dict[str, str] = {}
    reporters: list[dict[str, Any]] = []


def _text(home: Home) -> str:
    try:
        with home.config_file.open("rb") as file:
            content = file.read(limits.MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return ""
    if len(content) > limits.MAX_CONFIG_BYTES:
        raise UserError(f"{home.config_file} is larger than {limits.MAX_CONFIG_BYTES >> 20} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{home.config_file} is not UTF-8 text. Save it as UTF-8.") from error


def _parse(home: Home, text: str) -> Config:
    try:
        config = msgspec.toml.decode(text, type=Config) if text else Config()
        msgspec.to_builtins(config)  # A dotted key nests to any depth, and later readers would trip over it.
        return config
    except RecursionError as error:
        raise UserError(f"{home.config_file} is nested too deeply.") from error
    except (msgspec.DecodeError, ValueError) as error:
        cause = str(error).replace("`$.", "`")
        if cause.endswith(("at `reporters`", "field `reporter`")):
            cause += ". Each reporter begins with `[[reporters]]`."
        raise UserError(f"{home.config_file}: {cause}") from error


def load_config(home: Home) -> Config:
    return _parse(home, _text(home))


@contextmanager
def edit_config(home: Home) -> Iterator["TOMLDocument"]:
    """Yields the file as a document that keeps its comments, and writes it back if it changed."""
    import tomlkit

    before = _text(home)
    _parse(home, before)
    if before and not before.endswith("\n"):  # tomlkit would append to the last line.
        before += "\n"
    document = tomlkit.parse(before)
    yield document
    after = tomlkit.dumps(document)
    if after != before:
        _parse(home, after)
        write_atomically(home.config_file, after.encode())


def policy_of(home: Home, config: Config) -> Policy:
    home.create()
    return Policy(
        prompts=config.prompts,
        minimal=config.privacy == "minimal",
        command_key=secret(str(home.data / "commands.key")),
        name_key=secret(str(home.data / "names.key")),
    )
