"""The team's own prices, budgets and retention: the server's config.toml, read again when it changes."""

from threading import Lock
from typing import NamedTuple

from runglass.config import Config, load_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.ledger import rules
from runglass.pricing.table import Prices, downloaded_file, load_prices
from runglass.reporters.entries import configured
from runglass.reports.filters import zone_named
from runglass.team.environment import log


class Terms(NamedTuple):
    config: Config
    prices: Prices

    @property
    def stamp(self) -> str:
        """The same on two servers exactly if they would derive the same rows."""
        return rules.stamp(self.prices)


class TermsFile:
    """A mistake in the file stops a server from starting; one that runs keeps its last good terms."""

    def __init__(self, home: Home) -> None:
        self.home, self._lock = home, Lock()
        self._seen = self._times()
        self._terms = self._load()
        self.problem: str | None = None

    def _times(self) -> list[int]:
        files = (self.home.config_file, downloaded_file(self.home))
        return [file.stat().st_mtime_ns if file.exists() else 0 for file in files]

    def _load(self) -> Terms:
        config = load_config(self.home)
        prices = load_prices(self.home, config)
        wrong = [
            entry.problem for entry in configured(config.reporters) if entry.problem and entry.common.enabled
        ]
        if problems := [*prices.problems, *wrong]:
            raise UserError(" ".join(problems))
        zone_named(config.timezone)
        return Terms(config, prices)

    def current(self) -> Terms:
        with self._lock:
            if (times := self._times()) != self._seen:
                self._seen = times
                try:
                    self._terms, self.problem = self._load(), None
                except UserError as error:
                    self.problem = f"The server keeps its earlier settings. {error}"
                    log.error("%s", self.problem)
            return self._terms
