"""The prices in force: the shipped table, a newer downloaded one, and the user's own over both."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from runglass import limits
from runglass.config import Config
from runglass.errors import UserError
from runglass.facts.model import Request
from runglass.home import Home
from runglass.pricing.model import Price, PriceList
from runglass.pricing.names import spellings
from runglass.pricing.own import complaint, overlaid, own_prices
from runglass.pricing.tariff import Tariff

BUNDLED = Path(__file__).with_name("prices.json")
# Raised whenever the same table would give a request another cost, so that stored costs are made again.
RULES = 1
SUBSCRIBERS = "Costs are at API list prices. On a subscription they are what the same use would have cost."


def downloaded_file(home: Home) -> Path:
    return home.data / "prices.json"


class Prices:
    """Nothing is parsed until a price is asked for: most commands only compare `fingerprint`."""

    def __init__(
        self,
        downloaded: bytes = b"",
        own: Mapping[str, Any] | None = None,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        self._bundled, self._downloaded = BUNDLED.read_bytes(), downloaded
        self._entries = dict(own or {})
        self.aliases = {name.strip().lower(): target for name, target in (aliases or {}).items()}
        choices = msgspec.json.encode([RULES, self._entries, self.aliases], order="sorted")
        self.fingerprint = xxhash.xxh3_64_hexdigest(b"\0".join((self._bundled, downloaded, choices)))
        self._tariffs: dict[str, Tariff | None] = {}
        self._faults: dict[str, str] = {}  # Those that show only once a name is looked up.

    def cost(self, request: Request) -> int | None:
        """In units of `money.UNIT`. None where the model, or the way that it was used, has no price."""
        tariff = self.tariff(request.model)
        return tariff.cost(request) if tariff else None

    def miss_cost(self, request: Request, tokens: int) -> int | None:
        """How much less the request would have cost with `tokens` more of its context read from the cache."""
        counts, left = {}, tokens
        for bucket in ("cache_write_1h", "cache_write_5m", "input"):
            moved = min(left, getattr(request, bucket))
            counts[bucket], left = getattr(request, bucket) - moved, left - moved
        hit = msgspec.structs.replace(request, cache_read=request.cache_read + tokens - left, **counts)
        paid, ideal = self.cost(request), self.cost(hit)
        return None if paid is None or ideal is None else max(paid - ideal, 0)

    def context_window(self, model: str) -> int | None:
        if model.lower().endswith("[1m]"):
            return 1_000_000
        tariff = self.tariff(model)
        return tariff.prices[-1].context_window if tariff else None

    def tariff(self, model: str) -> Tariff | None:
        if model not in self._tariffs:
            try:
                prices, regional = self._find(model, limits.MAX_ALIAS_HOPS)
            except UserError as fault:
                prices, regional, self._faults[model] = [], False, str(fault)
            self._tariffs[model] = Tariff(prices, regional) if prices else None
        return self._tariffs[model]

    @property
    def table(self) -> PriceList:
        return self._table[0]

    @property
    def own(self) -> dict[str, list[Price]]:
        """The user's prices. A wrong entry has none, so its model shows as unpriced, not at another price."""
        return self._own[0]

    @property
    def problems(self) -> list[str]:
        """What is wrong with the user's prices and aliases or the downloaded table, each with its cure."""
        found = [*self._table[1], *self._own[1]]
        for name in [*self.own, *self.aliases]:
            if self.tariff(name):
                continue
            if name in self._faults:
                found.append(self._faults[name])
            elif name in self.aliases:
                found.append(
                    f"The alias {name!r} leads to {self.aliases[name]!r}, which has no price."
                    " `runglass prices` lists the models."
                )
        return list(dict.fromkeys(found))

    def _find(self, model: str, hops: int) -> tuple[list[Price], bool]:
        names, regional = spellings(model)
        table = self.table
        listed = next((key for name in names if (key := table.names.get(name, name)) in table.models), "")
        for name in [*names, listed]:
            if name in self.own:
                try:
                    return overlaid(table.models.get(listed, []), self.own[name]), regional
                except ValueError as error:
                    raise UserError(complaint(name, f"in the table's proportion, {error}")) from error
            if name in self.aliases and self.aliases[name].strip().lower() not in names:
                if not hops:
                    raise UserError(
                        f"The alias {name!r} is in a loop, or in a chain of more than"
                        f" {limits.MAX_ALIAS_HOPS}. Let each alias name its model."
                    )
                prices, pinned = self._find(self.aliases[name], hops - 1)
                return prices, regional or pinned
        return table.models.get(listed, []), regional

    @cached_property
    def _table(self) -> tuple[PriceList, list[str]]:
        shipped = msgspec.json.decode(self._bundled, type=PriceList)
        if not self._downloaded:
            return shipped, []
        try:
            fetched = msgspec.json.decode(self._downloaded, type=PriceList)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return shipped, ["The downloaded price table is damaged. Run `runglass prices update`."]
        older, newer = sorted((shipped, fetched), key=lambda table: table.as_of)
        return older.under(newer), []

    @cached_property
    def _own(self) -> tuple[dict[str, list[Price]], list[str]]:
        return own_prices(self._entries)


@cache
def bundled() -> Prices:
    return Prices()


def load_prices(home: Home, config: Config) -> Prices:
    downloaded = b""
    with suppress(FileNotFoundError), downloaded_file(home).open("rb") as file:
        downloaded = file.read(limits.MAX_PRICE_LIST_BYTES)
    return Prices(downloaded, config.prices, config.aliases)
