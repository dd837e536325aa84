"""What members' machines call: logging in, uploading, and giving a token back."""

import asyncio
import time
from typing import Any

from litestar import Response, get, post
from litestar.concurrency import sync_to_thread
from litestar.exceptions import HTTPException

from runglass import clock, limits
from runglass.store import members, tokens
from runglass.store.tokens import Token
from runglass.team import accounts, batch, devices, wire
from runglass.team.door import OPEN, Form, Team, origin, refuse_token, source, team_of, token_of
from runglass.team.ingest import Revoked, ingest
from runglass.team.secrets import TooOften, digest, spend
from runglass.web.site import AnyRequest


class Queue:
    """Bounds the batches in one process: a few are worked on, some wait, and the rest are told to."""

    def __init__(self) -> None:
        self.turn = asyncio.Semaphore(limits.CONCURRENT_BATCHES)
        self.length = 0


def _oauth_error(code: str) -> Response[Any]:
    return Response({"error": code}, status_code=400)


@post(wire.DEVICE_CODE, opt=OPEN, sync_to_thread=True, status_code=200)
def device_code(request: AnyRequest, form: Form) -> Response[Any]:
    if form.get("client_id") != wire.CLIENT_ID:
        return _oauth_error("invalid_client")
    with team_of(request).pool.connection() as db:
        code, shown = devices.begin(db, form.get("machine", ""), source(request), clock.now())
    page = f"{origin(request)}/device"
    return Response(
        wire.DeviceCode(code, shown, page, f"{page}?user_code={shown}", limits.LOGIN_S, limits.LOGIN_POLL_S)
    )


@post(wire.TOKEN, opt=OPEN, sync_to_thread=True, status_code=200)
def token(request: AnyRequest, form: Form) -> Response[Any]:
    if form.get("grant_type") != wire.DEVICE_GRANT:
        return _oauth_error("unsupported_grant_type")
    with team_of(request).pool.connection() as db:
        try:
            made = devices.redeem(db, form.get("device_code", ""), clock.now())
        except devices.NotGranted as error:
            return _oauth_error(str(error))
    return Response({"access_token": made, "token_type": "Bearer"})


@post(wire.REVOKE, opt=OPEN, sync_to_thread=True, status_code=200)
def revoke(request: AnyRequest, form: Form) -> dict[str, str]:
    """RFC 7009: the answer is the same for a token that is unknown."""
    with team_of(request).pool.connection() as db:
        if found := tokens.find(db, digest(form.get("token", ""))):
            tokens.revoke(db, found.id, clock.now())
    return {}


@get(wire.WELCOME, opt=OPEN, sync_to_thread=True)
def welcome(request: AnyRequest) -> wire.Welcome:
    with team_of(request).pool.connection() as db:
        if member := members.get(db, token_of(db, request).member):
            return wire.Welcome(member.email, accounts.name_key(db))
    raise refuse_token()


def _admit(request: AnyRequest) -> Token:
    with team_of(request).pool.connection() as db:
        sender = token_of(db, request)
        spend(db, f"upload {sender.id}", limits.UPLOAD_RATE, clock.now())
    return sender


def _take(team: Team, sender: Token, body: bytes, encoding: str) -> wire.Receipt:
    started = time.perf_counter()
    try:
        read = batch.read(batch.inflate(body, encoding), clock.now() + limits.CLOCK_AHEAD_S * 1000)
        receipt = ingest(team.pool, sender, read, team.terms.current(), clock.now())
    except batch.Unreadable as error:
        raise HTTPException(str(error), status_code=error.status) from error
    except Revoked as error:
        raise refuse_token() from error
    facts = sum(wire.size_of(record.facts) for _, record in read.records if record.facts)
    team.metrics.batch(facts, len(receipt.rejected), time.perf_counter() - started)
    return receipt


@post(wire.INGEST, opt=OPEN, status_code=200, request_max_body_size=limits.MAX_UPLOAD_BYTES)
async def upload(request: AnyRequest) -> wire.Receipt:
    """The token and the rate are checked before a byte of the body is read."""
    queue: Queue = request.app.state.queue
    sender = await sync_to_thread(_admit, request)
    if queue.length >= limits.WAITING_BATCHES:
        raise TooOften(limits.DATABASE_WAIT_S)
    queue.length += 1
    try:
        try:
            async with asyncio.timeout(limits.UPLOAD_TIMEOUT_S):
                body = await request.body()
        except TimeoutError as error:
            raise HTTPException("The body came too slowly.", status_code=408) from error
        async with queue.turn:
            encoding = request.headers.get("content-encoding", "")
            return await sync_to_thread(_take, team_of(request), sender, body, encoding)
    finally:
        queue.length -= 1


ROUTES = [device_code, token, revoke, welcome, upload]
