"""`prices update`: the only time that prices come from the network, and only when the user asks."""

import time
from pathlib import Path

import httpx

from runglass import clock, limits
from runglass.config import Config
from runglass.errors import UserError
from runglass.home import Home, write_atomically
from runglass.pricing.model import PriceList
from runglass.pricing.published import convert, encode
from runglass.pricing.table import downloaded_file, load_prices


def _download(url: str) -> bytes:
    content, deadline = bytearray(), time.monotonic() + limits.PRICE_LIST_TIMEOUT_S
    with httpx.stream("GET", url, follow_redirects=True, timeout=limits.PRICE_LIST_TIMEOUT_S) as response:
        if not response.is_success:
            raise UserError(f"The price list's server answered {response.status_code}. Try again later.")
        for piece in response.iter_bytes():
            content += piece
            if len(content) > limits.MAX_PRICE_LIST_BYTES:
                break
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout(f"it took over {limits.PRICE_LIST_TIMEOUT_S} seconds")
    return bytes(content)


def _read(source: str) -> tuple[bytes, str]:
    """The list, and a name for its source that holds no password, token or folder."""
    if not source.lower().startswith(("http://", "https://")):
        with Path(source).open("rb") as file:
            return file.read(limits.MAX_PRICE_LIST_BYTES + 1), Path(source).name
    try:
        return _download(source), httpx.URL(source).host
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(
            f"The price list could not be fetched: {error}. Try again, or give a saved copy with --from FILE."
        ) from error


def update(home: Home, source: str) -> tuple[PriceList, list[str]]:
    """Returns the table now in force, and the models that are new or changed. A bad list changes nothing."""
    content, name = _read(source)
    if len(content) > limits.MAX_PRICE_LIST_BYTES:
        raise UserError(f"{name} is larger than {limits.MAX_PRICE_LIST_BYTES >> 20} MB, so is no price list.")
    before = load_prices(home, Config()).table
    fetched = convert(content, name, max(clock.to_datetime(clock.now()).date(), before.as_of))
    after = before.under(fetched)
    write_atomically(downloaded_file(home), encode(after))
    return after, sorted(
        model for model, prices in after.models.items() if prices != before.models.get(model)
    )
