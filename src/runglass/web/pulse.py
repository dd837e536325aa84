"""Tells open pages that something has changed."""

import asyncio
from collections.abc import AsyncIterator


class Pulse:
    """`beat` and `close` may be called from any thread. Beats that come close together become one."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}
        self._closed = False

    @property
    def listeners(self) -> int:
        return len(self._waiting)

    def beat(self) -> None:
        for changed, loop in self._waiting.copy().items():
            loop.call_soon_threadsafe(changed.set)

    def close(self) -> None:
        """Ends every stream. A server that shuts down would otherwise wait for them."""
        self._closed = True
        self.beat()

    async def beats(self, quiet_s: float) -> AsyncIterator[bool]:
        """True at once and after each change; False after `quiet_s` without one."""
        changed = asyncio.Event()
        changed.set()
        self._waiting[changed] = asyncio.get_running_loop()
        try:
            while not self._closed:
                try:
                    async with asyncio.timeout(quiet_s):
                        await changed.wait()
                except TimeoutError:
                    yield False
                else:
                    changed.clear()
                    yield True
        finally:
            del self._waiting[changed]
