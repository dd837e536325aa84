"""Compiled modules that a full disk cut short. A cap on a file's size cuts writes short in the same way."""

import os
import resource
import shutil
import subprocess
import sys

from runglass import limits
from runglass.install import launcher


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_commands_work_again_once_there_is_room(cli, tmp_path):
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(tmp_path / "cache")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    # Python's own modules were compiled when it was installed.
    subprocess.run([sys.executable, "-m", "runpy"], env=environment, capture_output=True, check=False)
    cli("--version", env=environment, preexec_fn=room_for(4096), code=None)
    assert "runglass" in cli("--version", env=environment).stdout


def test_a_launcher_is_never_left_with_half_a_module(hook, cli):
    [copy] = launcher.folder().glob("hook-*")
    shutil.rmtree(copy)
    (launcher.folder() / "emit").write_text("stale")
    room = os.path.getsize(limits.__file__)  # For any source, and made-up bytecode that is larger.
    script = "import marshal; dumps = marshal.dumps; marshal.dumps = lambda *code: dumps(*code) * 100\n"
    script += "from runglass.install import launcher; launcher.refresh()"
    subprocess.run([sys.executable, "-Bc", script], preexec_fn=room_for(room), check=True)
    assert not launcher.is_current()
    cli("status")
    hook.send()
    assert len(hook.records()) == 1
