"""Input far past a limit is refused within a cap on memory and processor time."""

import json
import os
import resource
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress

import httpx
import pytest

from runglass import clock, limits
from runglass.capture.policy import secret
from runglass.collector import control
from tests.support.transcripts import Transcript, projects

HUGE = 1 << 30


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def make_huge(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.truncate(HUGE)  # Sparse, so it takes no disk.
    return path


def test_a_huge_config_is_named(home, cli):
    make_huge(home.config_file)
    assert "larger than 1 MB" in cli("usage", code=1, preexec_fn=cap).stderr


def test_a_huge_transcript_line_costs_only_itself(cli):
    session = Transcript().turn(100).save()
    with make_huge(session.path).open("ab") as file:
        file.write(b"\n" + Transcript(start=session.at).turn(200).content())
    assert json.loads(cli("usage", "--json", preexec_fn=cap).stdout)["totals"]["input"] == 300
    assert "bad transcript lines: 1" in cli("doctor", code=None).stdout


def test_calls_and_tasks_that_never_end_do_not_pile_up(cli):
    session = Transcript(start=clock.now() - 20_001 * 60_000).prompt()
    for number in range(20_000):
        given = {"taskId": number, "status": "pending"}
        session.response(
            content=[{"type": "tool_use", "id": f"t{number}", "name": "TaskUpdate", "input": given}]
        )
    session.save()
    assert json.loads(cli("usage", "--json", preexec_fn=cap).stdout)["totals"]["requests"] == 20_000


def test_a_huge_status_file_is_passed_over(cli):
    Transcript(start=clock.now() - 70_000).prompt().save()
    make_huge(projects().parent / "sessions" / f"{os.getpid()}.json")
    assert len(json.loads(cli("status", "--json", preexec_fn=cap).stdout)["runs"]) == 1


def test_a_huge_input_does_not_stop_the_status_line(tmp_path):
    with make_huge(tmp_path / "input").open("rb") as given:
        command = [sys.executable, "-m", "runglass", "statusline"]
        done = subprocess.run(command, stdin=given, capture_output=True, preexec_fn=cap, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_huge_downloaded_price_table_is_passed_over(home, cli):
    Transcript().prompt().response(1_000_000, 0).save()
    make_huge(home.data / "prices.json")
    assert json.loads(cli("usage", "--json", preexec_fn=cap).stdout)["totals"]["cost_usd"] == 3


@pytest.mark.parametrize(
    ("right_key", "size", "status"),
    [(False, 2, 401), (True, 2, 400), (True, limits.MAX_TELEMETRY_BYTES + 1, 413)],
)
def test_telemetry_needs_its_key_its_form_and_a_bounded_size(home, right_key, size, status):
    key = secret(str(home.data / "otel.key")).hex() if right_key else "wrong"
    with httpx.Client(trust_env=False, timeout=60, headers={"authorization": f"Bearer {key}"}) as client:
        address = f"http://127.0.0.1:{control.start(home).port}"
        assert client.post(f"{address}/v1/logs", content=b"[" * size).status_code == status
        assert client.get(f"{address}/api/v1/usage").status_code == 401


@pytest.fixture
def endless():
    """The address of a server whose every answer goes on for ever."""

    class Endless(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(1 << 16)
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                while True:
                    self.request.sendall(b"x" * (1 << 16))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def configure(home, text):
    home.config_file.write_text(f"{text}\n[collector]\nautostart = false\nport = 0\n")


def test_an_answer_without_an_end_is_not_read_to_it(home, cli, endless):
    configure(home, f'[[reporters]]\nuse = "webhook"\nurl = "{endless}"')
    assert "took a sample" in cli("reporters", "test", preexec_fn=cap).stdout
    said = cli("login", endless, "--token", "-", input="rgt_any", code=1, preexec_fn=cap).stderr
    assert "does not answer as a runglass team server" in said


def test_each_limit_of_a_reporter_is_named_and_spoils_no_other(home, cli, receiver):
    (home.data / "full").write_text("A" * limits.MAX_SECRET_BYTES)
    for file in (home.data / "full", make_huge(home.data / "huge")):
        file.chmod(0o600)
    (home.data / "wordy.py").write_text("def report(event, options): raise ValueError('word ' * 20_000_000)")
    entries = {
        "full": f"secret = {{ file = 'full' }}\ntimeout = {limits.MAX_REPORT_TIMEOUT_S}",
        "huge": "secret = { file = 'huge' }",
        "patient": "timeout = inf",
    }
    webhook = f"[[reporters]]\nuse = 'webhook'\nurl = '{receiver.url}'\n"
    text = "".join(f"{webhook}name = '{name}'\n{rest}\n" for name, rest in entries.items())
    configure(home, f"{text}[[reporters]]\nuse = 'wordy.py'")
    said = " ".join(cli("reporters", "test", code=1, preexec_fn=cap).stdout.split())
    for words in ("full: took", "huge is larger than 16 KB", "<= 3600.0 - at `timeout`", "py:1: word word"):
        assert words in said
    assert len(said.partition("wordy: failed. ")[2]) <= limits.MAX_ERROR_CHARS


def test_a_number_of_thousands_of_digits_in_the_config_is_named(home, cli):
    configure(home, "retention_days = " + "9" * 5000)
    assert cli("usage", code=1).stderr.startswith(f"Error: {home.config_file}: ")


def test_a_key_that_is_nested_thousands_deep_in_the_config_is_named(home, cli):
    configure(home, f"[prices{'.a' * 3000}]")
    assert cli("usage", code=1).stderr == f"Error: {home.config_file} is nested too deeply.\n"
