"""Where Claude Code's telemetry must go to reach this home's collector: a port, and a key."""

from pathlib import Path

from runglass.agents.claude_code import options
from runglass.agents.claude_code.options import Json
from runglass.capture.policy import secret
from runglass.collector import control
from runglass.config import Config
from runglass.home import Home
from runglass.install.check import Check


def _key_file(home: Home) -> Path:
    return home.data / "otel.key"


def key_for(home: Home) -> str:
    return secret(str(_key_file(home))).hex()


def _known_port(home: Home, config: Config) -> int | None:
    if config.collector.port or (home.data / control.PORT).exists():
        return control.port_for(home, config)
    return None


def preview(home: Home, config: Config, settings: Json) -> Json:
    """The settings with our exporter. It writes nothing, so a new home's port and key are stand-ins."""
    key = key_for(home) if _key_file(home).exists() else "[secret]"
    return options.with_exporter(settings, _known_port(home, config) or "[port]", key)


def settled(home: Home, config: Config, settings: Json) -> Json:
    """Replaces the stand-ins, in settings that have our exporter."""
    if not options.has_exporter(settings):
        return settings
    return options.with_exporter(settings, control.port_for(home, config), key_for(home))


def check(home: Home, config: Config, settings: Json, again: str) -> Check:
    """`again` says how to run `setup` for these settings."""
    sent_to, actual = options.exporter_port(settings), _known_port(home, config)
    if sent_to != actual:
        detail = (
            f"The client sends it to port {sent_to}, but the collector's is {actual or 'not chosen yet'}."
        )
        cure = f"{again} Then restart the client."
        if config.collector.port and config.collector.port != actual:
            cure = (
                f"The config names port {config.collector.port}. Free it, and run `runglass collector stop`."
            )
        return Check("Telemetry", False, detail, cure)
    if settings["env"] != options.with_exporter(settings, sent_to or 0, key_for(home))["env"]:
        return Check("Telemetry", False, "The client's exporter has another key or other settings.", again)
    return Check("Telemetry", True, f"The client sends it to the collector's port, {actual}.")
