"""Where Claude Code posts its OpenTelemetry logs. The key that it has can do nothing else."""

import hmac

import msgspec
from litestar import post
from litestar.concurrency import sync_to_thread
from litestar.exceptions import ClientException, NotAuthorizedException

from runglass import limits
from runglass.collector import telemetry
from runglass.home import Home
from runglass.install.exporter import key_for
from runglass.web.site import AnyRequest


@post(
    "/v1/logs",
    status_code=200,
    opt={"own_auth": True},
    include_in_schema=False,
    request_max_body_size=limits.MAX_TELEMETRY_BYTES,
)
async def post_logs(request: AnyRequest) -> dict[str, str]:
    home: Home = request.app.state.home
    expected = f"Bearer {key_for(home)}"
    if not hmac.compare_digest(request.headers.get("authorization", "").encode(), expected.encode()):
        raise NotAuthorizedException("Run `runglass setup --otel`.")
    try:
        await sync_to_thread(telemetry.take, home, await request.body())
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ClientException("The body is not OTLP logs in JSON.") from None
    return {}
