"""What may be kept of a name, a path or a command. Hooks and transcripts go through the same rules."""

import os
from _blake2 import blake2b  # `hashlib` would load OpenSSL in every hook.

from runglass import limits


def secret(path: str) -> bytes:
    """The key in a private file, made on first use. Of two processes that race, the first wins."""
    if not os.path.exists(path):
        draft = f"{path}.{os.urandom(4).hex()}"
        file = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            with open(file, "wb") as key:
                key.write(os.urandom(32))
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            os.unlink(draft)
    with open(path, "rb") as source:
        return source.read(64)


def clean(text: str) -> str:
    """A name as every database takes it: bounded, without NUL or half a surrogate pair."""
    if len(text) <= limits.MAX_NAME_CHARS and text.isprintable():
        return text
    return "".join(c if c.isprintable() else "\ufffd" for c in text[: limits.MAX_NAME_CHARS])


def checkout_of(folder: str) -> str | None:
    """The top of the git checkout that holds `folder`."""
    while os.path.isabs(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            break
    return None


def digest(text: str, key: bytes) -> str:
    return blake2b(text.encode(errors="replace"), key=key, digest_size=8).hexdigest()


class Policy:
    def __init__(self, prompts: bool, minimal: bool, command_key: bytes, name_key: bytes) -> None:
        self.prompts = prompts and not minimal
        self.minimal = minimal
        self.command_key = command_key  # Never leaves this machine.
        self.name_key = name_key  # A team issues its own, so that hashed names join across members.
        self._roots: dict[str, str] = {}

    def command(self, text: str) -> str:
        """Tells one command from another, and nothing else about it."""
        return digest(text.strip(), self.command_key)

    def hashed(self, name: str) -> str:
        return "#" + digest(name, self.name_key)

    def name(self, name: str) -> str:
        """A repository, branch, commit or path."""
        return self.hashed(name) if self.minimal else clean(name)

    def file(self, path: str, folder: str | None) -> str:
        """`path` relative to the repository of the working `folder`, else its file name alone."""
        if folder:
            if (root := self._roots.get(folder)) is None:
                root = self._roots[folder] = os.path.join(checkout_of(folder) or folder, "")
            path = os.path.normpath(os.path.join(folder, path) if path[:1] != "/" else path)
            if path.startswith(root) and len(root) > 1:
                return self.name(path[len(root) :].replace("\\", "/"))
        return self.name(path.replace("\\", "/").rpartition("/")[2])


def policy_in(data: str, prompts: bool, minimal: bool) -> Policy:
    """The policy with the keys of a data folder."""
    command_key, name_key = (secret(os.path.join(data, name)) for name in ("commands.key", "names.key"))
    return Policy(prompts, minimal, command_key, name_key)
