"""Takes sightings into this machine's store, as the user's config allows."""

from runglass.collector.naming import Naming
from runglass.config import Config, policy_of
from runglass.facts.model import Facts, Observed, PlanLimit, Session
from runglass.facts.refusal import Refusal
from runglass.home import Home
from runglass.ledger.record import admit, record
from runglass.ledger.refusing import allowed_readings
from runglass.pricing.table import Prices, load_prices
from runglass.store import plan_limits, refusals, sessions, settings
from runglass.store.database import LOCAL, Database
from runglass.store.sessions import Stored


class Intake:
    """It remembers what it has seen of repositories, so it is made anew for each round of work."""

    def __init__(self, home: Home, config: Config, db: Database, prices: Prices | None = None) -> None:
        self.home, self.config, self.db = home, config, db
        self.policy = policy_of(home, config)
        self.prices = prices or load_prices(home, config)
        self.changed: set[int] = set()
        self.followed: set[tuple[str, str]] = set()  # The agent and the transcript that each hook named.
        self._naming = Naming(config, self.policy)

    def take(self, seen: Observed) -> Stored | None:
        """Returns the session, unless the sighting is refused."""
        facts = self._naming.named(seen)
        with self.db.transaction():
            if isinstance(facts, Refusal):
                self.refuse(facts)
                return None
            if not self.may_keep(facts.session):
                return None
            stored, changed = admit(self.db, LOCAL, facts, self.prices)
            self.changed |= changed
            self.note_limits(seen.limits)
        return stored

    def knows(self, session: Session) -> bool:
        return sessions.find(self.db, LOCAL, session.agent, session.id) is not None

    def may_keep(self, session: Session) -> bool:
        """One that names no folder could be of an excluded project."""
        if session.project is None and self.config.exclude and not self.knows(session):
            settings.count(self.db, "sightings without a folder, which `exclude` could cover")
            return False
        return True

    def record(self, facts: Facts) -> None:
        self.changed |= record(self.db, LOCAL, facts, self.prices)

    def refuse(self, refusal: Refusal) -> None:
        known = refusals.periods(self.db, LOCAL, refusal.sessions[0], None)
        since, until = refusal.period
        if not any(p.since <= since and p.until == until and not p.prompts_only for p in known):
            refusals.add(self.db, LOCAL, refusal)

    def note_limits(self, readings: list[PlanLimit]) -> None:
        if readings:
            plan_limits.save(self.db, LOCAL, allowed_readings(self.db, LOCAL, readings))

    def follow(self, agent: str, transcript: str) -> None:
        self.followed.add((agent, transcript))
