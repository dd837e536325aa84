"""The team's own prices, budgets and retention: the server's config.toml, read again when it changes."""

from threading import Lock

from runglass.errors import UserError
from runglass.home import Home
from runglass.pricing.watching import Terms, WatchedTerms
from runglass.reporters.entries import configured
from runglass.reports.filters import zone_named
from runglass.team.environment import log


def _check(terms: Terms) -> None:
    entries = configured(terms.config.reporters)
    wrong = [entry.problem for entry in entries if entry.problem and entry.common.enabled]
    if problems := [*terms.prices.problems, *wrong]:
        raise UserError(" ".join(problems))
    zone_named(terms.config.timezone)


class TermsFile:
    """A mistake in the file stops a server from starting; one that runs keeps its last good terms."""

    def __init__(self, home: Home) -> None:
        self.home, self._lock = home, Lock()
        self._watched = WatchedTerms(home, _check)
        self._terms = self._watched.current()
        self.problem: str | None = None

    def current(self) -> Terms:
        with self._lock:
            try:
                self._terms, self.problem = self._watched.current(), None
            except UserError as error:
                if (problem := f"The server keeps its earlier settings. {error}") != self.problem:
                    log.error("%s", problem)
                self.problem = problem
            return self._terms
