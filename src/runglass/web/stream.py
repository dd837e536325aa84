"""The event stream that keeps open pages current. It carries no data: a page asks again."""

from collections.abc import AsyncIterator

from litestar import get
from litestar.response import ServerSentEvent, ServerSentEventMessage

from runglass import limits
from runglass.web.pulse import Pulse
from runglass.web.site import AnyRequest, site_of, visiting


async def _messages(pulse: Pulse) -> AsyncIterator[ServerSentEventMessage]:
    async for changed in pulse.beats(limits.STREAM_QUIET_S):
        yield ServerSentEventMessage(data="changed" if changed else "quiet")


@get("/events", sync_to_thread=True, include_in_schema=False)
def events(request: AnyRequest) -> ServerSentEvent:
    with visiting(request):
        return ServerSentEvent(_messages(site_of(request).pulse))
