"""Shows a notification on this machine's desktop.

Apprise's own desktop services need compiled bindings or a third-party program, which few machines have.
"""

import html
import shutil
import subprocess
import sys

from runglass.reporters.protocol import RetryLater

# The texts come as arguments, so that nothing in them is ever read as AppleScript.
_APPLESCRIPT = "on run texts\ndisplay notification (item 2 of texts) with title (item 1 of texts)\nend run"


def _command(title: str, body: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, "--", title, body]
    # The body may be read as markup, and `notify-send` expands backslashes in it.
    text = html.escape(body, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=runglass", "--", title, text]


def missing() -> str | None:
    """What this machine lacks for desktop notifications, if anything."""
    program = _command("", "")[0]
    if shutil.which(program):
        return None
    return f"Desktop notifications need `{program}` (on Linux: the package libnotify-bin or libnotify)."


def show(title: str, body: str, timeout: float) -> None:
    if lack := missing():
        raise RetryLater(lack)
    try:
        done = subprocess.run(
            _command(title, body), stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise RetryLater(f"The desktop did not answer within {timeout:g} s.") from None
    if done.returncode:
        raise RetryLater("The desktop did not take the notification. Is a desktop session running?")
