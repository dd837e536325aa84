"""This machine's place in a team: its token, and from when on each shared project is sent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Struct

from runglass import clock
from runglass.config import Config, load_config
from runglass.errors import UserError
from runglass.home import Home, write_atomically


class Consent(Struct, frozen=True):
    since: int
    prompts_since: int | None = None


class Login(Struct):
    url: str
    token: str
    member: str
    own_token: bool  # Made for this machine alone. One that was pasted in may serve others too.
    shares: dict[str, Consent] = {}  # By the pattern in the config's `team.share`.
    authority: str | None = None  # The certificates that `login` was told to trust.


def _file(home: Home) -> str:
    return os.path.join(home.data, "team.json")


def load_login(home: Home) -> Login | None:
    try:
        with open(_file(home), "rb") as file:
            return msgspec.json.decode(file.read(), type=Login)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{_file(home)} is damaged. Delete it and run `runglass login` again.") from error


def save_login(home: Home, login: Login) -> None:
    write_atomically(home.data / "team.json", msgspec.json.encode(login))
    os.chmod(_file(home), 0o600)


def delete_login(home: Home) -> None:
    os.unlink(_file(home))


@contextmanager
def changing(home: Home) -> Iterator[None]:
    """Held while the login and the config are brought in step, since the collector reads both."""
    from filelock import FileLock

    home.create()
    with FileLock(home.data / "team.lock", mode=0o600):
        yield


def consents(known: dict[str, Consent], config: Config, at: int) -> dict[str, Consent]:
    """What the config shares. Whatever is new in it counts from `at`, and what has left it is dropped."""
    shares = {}
    for pattern in config.team.share:
        before = known.get(pattern, Consent(at))
        prompts_since = at if before.prompts_since is None else before.prompts_since
        shares[pattern] = Consent(before.since, prompts_since if config.team.prompts else None)
    return shares


def backfilled(patterns: Iterable[str], config: Config) -> dict[str, Consent]:
    return dict.fromkeys(patterns, Consent(0, 0 if config.team.prompts else None))


def current_login(home: Home, config: Config) -> Login | None:
    """The login, with any edit of `[team]` by hand counted from when the file was saved."""
    login = load_login(home)
    if login is None or consents(login.shares, config, 0) == login.shares:
        return login
    with changing(home):
        if login := load_login(home):
            config = load_config(home)
            saved_at = home.config_file.stat().st_mtime_ns // 1_000_000 if config.team.share else 0
            # A file restored from a backup has an old date, which must not pass for a backfill.
            known_at = os.stat(_file(home)).st_mtime_ns // 1_000_000
            login.shares = consents(login.shares, config, min(max(saved_at, known_at), clock.now()))
            save_login(home, login)
    return login


def login_stamp(home: Home) -> int | None:
    """Changes when the login does. None when logged out."""
    try:
        return os.stat(_file(home)).st_mtime_ns
    except FileNotFoundError:
        return None
