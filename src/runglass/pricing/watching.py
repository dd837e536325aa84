"""The config and the prices of a process that runs for long."""

from collections.abc import Callable
from typing import NamedTuple

from runglass.config import Config, load_config
from runglass.errors import UserError
from runglass.home import Home, stamp_of
from runglass.pricing.table import Prices, downloaded_file, load_prices


class Terms(NamedTuple):
    config: Config
    prices: Prices


class WatchedTerms:
    """Reads the files again when one has changed. `check` raises `UserError` for terms that will not do."""

    def __init__(self, home: Home, check: Callable[[Terms], object] = lambda _: None) -> None:
        self._home, self._check = home, check
        self._stamps: object = None
        self._read: Terms | str = ""

    def current(self) -> Terms:
        """The same object until a file changes. Raises for as long as one is wrong or cannot be read."""
        stamps = stamp_of(self._home.config_file), stamp_of(downloaded_file(self._home))
        if stamps != self._stamps:
            try:
                config = load_config(self._home)
                terms = Terms(config, load_prices(self._home, config))
                self._check(terms)
            except UserError as error:
                self._read = str(error)
            except OSError as error:  # Not remembered: it can pass without a change to the file.
                raise UserError(f"{error.filename} cannot be read: {error.strerror}.") from error
            else:
                self._read = terms
            self._stamps = stamps
        if isinstance(self._read, str):
            raise UserError(self._read)
        return self._read
