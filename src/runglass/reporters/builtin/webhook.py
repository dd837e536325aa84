"""Posts each event as JSON, with the headers and signature of Standard Webhooks."""

import json
import re
from datetime import UTC, datetime
from urllib.parse import quote

from standardwebhooks.webhooks import Webhook

from runglass.errors import UserError
from runglass.reporters.builtin import http
from runglass.reporters.builtin.options import Secret, read, reveal
from runglass.reporters.protocol import Event, Options

# These blame the event. Any other status, such as 401 or 404, blames the set-up and ends when it is mended.
_REFUSALS = (400, 406, 409, 410, 413, 415, 422, 451)
_SECRET = re.compile(r"(whsec_)?([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2,3}={0,2})?")


class Settings(http.Endpoint, kw_only=True):
    secret: Secret | None = None


def _signer(settings: Settings) -> Webhook | None:
    if settings.secret is None:
        return None
    # The library skips signs that base64 lacks, and would sign with a key that no receiver expects.
    if not _SECRET.fullmatch(secret := reveal(settings.secret)):
        raise UserError("`secret` must be base64, as in `whsec_$(openssl rand -base64 32)`.")
    return Webhook(secret)


def check(options: Options) -> None:
    settings = read(options, Settings)
    http.target(settings)
    _signer(settings)


def report(event: Event, options: Options) -> None:
    settings = read(options, Settings)
    body, now = json.dumps(event, separators=(",", ":"), default=str), datetime.now(UTC)
    id = quote(str(event["id"]), safe="").replace(".", "%2E")  # Full stops part what is signed.
    headers = {
        "Content-Type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if signer := _signer(settings):
        headers["webhook-signature"] = signer.sign(id, now, body)
    response, _ = http.post(http.target(settings), body.encode(), headers)
    if not response.is_success:
        raise http.failure(response, for_good=response.status_code in _REFUSALS)
