"""The token that opens the dashboard of one home. Commands import this, so it imports little."""

from runglass.capture.policy import secret
from runglass.home import Home


def token_of(home: Home) -> str:
    """Deleting `dashboard.key` signs every browser and script out."""
    home.create()
    return secret(str(home.data / "dashboard.key")).hex()


def sign_in_url(home: Home, port: int) -> str:
    return f"http://127.0.0.1:{port}/?token={token_of(home)}"
