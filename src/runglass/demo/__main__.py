"""The demo's server. It says its address, and leaves with its data when nobody has looked for a while."""

import asyncio
import signal
import sys
import time
from contextlib import closing
from tempfile import TemporaryDirectory

import uvicorn

from runglass import clock, limits
from runglass.config import Config
from runglass.demo.stage import Stage
from runglass.home import Home
from runglass.install.check import Check
from runglass.install.doctor import config_check
from runglass.listening import listen_on
from runglass.store.database import Database
from runglass.web.local import local_app
from runglass.web.pulse import Pulse
from runglass.web.signin import sign_in_url

NOTICE = "Demo: everything here is made up. Run `runglass` to see your own agents."
BEAT_S = 0.5


def _checks(home: Home, config: Config, db: Database) -> list[Check]:
    return [
        config_check(home, config),
        Check("Demo", True, "No hook is installed and none of your transcripts is read."),
        Check("Store", True, "A temporary folder, which is deleted when the demo leaves."),
    ]


async def _play(stage: Stage, pulse: Pulse, server: uvicorn.Server) -> None:
    seen = time.monotonic()
    try:
        while not server.should_exit and time.monotonic() - seen < limits.DEMO_IDLE_S:
            if await asyncio.to_thread(stage.advance, clock.now()):
                pulse.beat()
            if pulse.listeners:
                seen = time.monotonic()
            await asyncio.sleep(BEAT_S)
    finally:
        pulse.close()
        server.should_exit = True


async def _serve(home: Home, stage: Stage) -> None:
    listener, pulse = listen_on("127.0.0.1", 0), Pulse()
    port = listener.getsockname()[1]
    app = local_app(home, pulse, port, checks=_checks, notice=NOTICE)
    server = uvicorn.Server(uvicorn.Config(app, access_log=False, log_config=None))
    print(sign_in_url(home, port), flush=True)
    await asyncio.gather(server.serve([listener]), _play(stage, pulse, server))


def main() -> None:
    # By default the signal would end the process without deleting the folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with TemporaryDirectory(prefix="runglass-demo-") as folder:
        stage = Stage(home := Home.at(folder), clock.now())
        with closing(stage.db):
            asyncio.run(_serve(home, stage))


if __name__ == "__main__":
    main()
