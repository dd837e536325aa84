"""`python -m tests.upgrade.make PYTHON NAME` has the release installed for PYTHON fill `formats/NAME`."""

import json
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
from datetime import datetime
from pathlib import Path

from tests.support.agent_logs import RECORDINGS, rows
from tests.support.postgres import Cluster
from tests.upgrade.place import ADMIN, HERE, NOW, PASSWORD, QUESTIONS, Place, post

FORGOTTEN = "claude-code/headless-plain"
ENDED = (
    *("claude-code/interactive-tools", "claude-code/headless-subagent", "claude-code/headless-resume-fork"),
    *("claude-code/interactive-compact-clear", "codex/subagent", "gemini/resume", "cursor/tools"),
)
# Each is left after this many hooks, of which the last two are still in the spool.
OPEN = {"codex/tools": 7, "gemini/tools": 7, "claude-code/interactive-permission": 5}
FOLDERS = {"claude-code": ".claude", "codex": ".codex", "gemini": ".gemini"}
# Its own prices, so that no later price list changes the answers.
MODELS = ("claude-haiku-5-5", "claude-haiku-4-5", "claude-opus-5-6", "gpt-5.5", "gemini-2.5-pro")
CACHE = "cache_read = 0.5\ncache_write_5m = 6\ncache_write_1h = 9\n"
PRICES = "".join(f'[prices."{m}"]\ninput = {n}\noutput = {5 * n}\n{CACHE}' for n, m in enumerate(MODELS, 1))
CONFIG = f"""prompts = true
[collector]
autostart = false
[[reporters]]
use = "jsonl"
path = "events.jsonl"
events = ["hooks", "run.*"]
{PRICES}"""


def hooks_of(recording):
    agent, found = recording.split("/")[0].replace("-", "_"), rows(RECORDINGS / recording / "hooks.jsonl")
    # Cursor's payloads have made-up times.
    early = found[0]["t_ns"] // 10**6 - NOW + 600_000 if agent == "cursor" else 0
    text = json.dumps([[agent, row["t_ns"] // 10**6 - early, row["payload"]] for row in found])
    return json.loads(text.replace("/home/dev/.", f"{HERE}/user/."))


def transcripts_of(recording):
    """By their place in the user's home."""
    folder = RECORDINGS / recording
    files = [(path.relative_to(folder), path) for path in folder.glob("projects/**/*.json*")]
    files += [(path.relative_to(folder / "logs"), path) for path in folder.glob("logs/**/*.jsonl")]
    return {Path("user", FOLDERS[folder.parent.name], name): path.read_bytes() for name, path in files}


def written_by(content, at):
    """Up to the middle of the first line that is dated later."""
    size = 0
    for line in content.splitlines(keepends=True):
        if (time := json.loads(line).get("timestamp")) and datetime.fromisoformat(
            time
        ).timestamp() > at / 1e3:
            return size + len(line) // 2
        size += len(line)
    return size


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def play_ended(place):
    write(place.folder / "runglass" / "config.toml", CONFIG.encode())
    write(place.folder / "server" / "config.toml", PRICES.encode())
    for recording in (FORGOTTEN, *ENDED):
        place.emit(hooks_of(recording))
        for name, content in transcripts_of(recording).items():
            write(place.folder / name, content)
    place.run(f"forget --yes --session {hooks_of(FORGOTTEN)[0][2]['session_id']}")


def found_team(place):
    with place.serving() as url:
        link = next(word for word in place.run(f"team init {ADMIN}", "server").split() if "/join/" in word)
        assert post(link, password=PASSWORD) == 303
        place.run(f"login {url} --token -", input=place.run("team token ci@example.com", "server"))
        place.run("setup claude --yes --share * --backfill")
        place.run("flush")


def play_open(place):
    drained, spooled, later = [], [], []
    for recording, count in OPEN.items():
        hooks = hooks_of(recording)
        drained += hooks[: count - 2]
        spooled += hooks[count - 2 : count]
        later += hooks[count:]
        for name, content in transcripts_of(recording).items():
            cut = written_by(content, hooks[count - 3][1])
            write(place.folder / name, content[:cut])
            write(place.folder / "later" / name, content[cut:])
    write(place.folder / "later" / "hooks.json", json.dumps(later).encode())
    place.emit(drained)
    place.run("runs")  # Drains, learns and queues, but delivers nothing.
    copy = shutil.copytree(place.folder / "runglass", place.folder / "copy")
    place.run("backup backup.db", "copy")  # A store notes where its backups are.
    shutil.rmtree(copy)
    place.emit(spooled)


def fill(place):
    play_ended(place)
    found_team(place)
    play_open(place)
    # From here on, only the store knows the ended sessions. The forgotten one could be read again.
    kept = {name for recording in (FORGOTTEN, *OPEN) for name in transcripts_of(recording)}
    for path in list((place.folder / "user").rglob("*")):
        if path.is_file() and path.relative_to(place.folder) not in kept:
            path.unlink()


def pack(folder, archive, own_paths):
    with tarfile.open(archive, "w:xz") as tar:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            content = path.read_bytes()
            for own in own_paths:
                assert str(own).encode() not in content, f"{path} holds {own}"
            entry = tarfile.TarInfo(str(path.relative_to(folder)))
            entry.size, entry.mtime, entry.mode = len(content), NOW // 1000, 0o600
            with path.open("rb") as file:
                tar.addfile(entry, file)


def dump_team(place):
    """The same team on PostgreSQL, as SQL. The machine's token for it is kept beside that."""
    with Cluster() as cluster:
        place.database_url = cluster.url
        play_ended(place)
        found_team(place)
        dump = [f"{cluster.programs}/pg_dump", "--inserts", "--no-owner", "--no-privileges", cluster.url]
        lines = subprocess.run(dump, capture_output=True, check=True).stdout.splitlines(keepends=True)
    # Settings and psql's own commands differ between PostgreSQL's versions.
    left_out = (b"\\", b"--", b"SET ", b"SELECT pg_catalog.set_config")
    return b"".join(line for line in lines if not line.startswith(left_out)).replace(b"public.", b"")


def main(python, name):
    target = Path(__file__).with_name("formats") / name
    with tempfile.TemporaryDirectory() as temporary:
        made, other = Place(Path(temporary, "made"), python), Place(Path(temporary, "other"), python)
        fill(made)
        write(made.folder / "postgres" / "team.sql", dump_team(other))
        shutil.copy(other.folder / "runglass" / "team.json", made.folder / "postgres")
        target.mkdir(parents=True, exist_ok=True)
        pack(made.folder, target / "stored.tar.xz", (temporary, Path.cwd(), Path(python).parent))
        answers = {}
        for title, question in QUESTIONS.items():
            answers[title] = question(Place(shutil.copytree(made.folder, Path(temporary, title)), python))
    (target / "answers.json.xz").write_bytes(lzma.compress(json.dumps(answers, indent=1).encode()))


if __name__ == "__main__":
    main(*sys.argv[1:])
