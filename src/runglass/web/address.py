"""Links that keep what the present address has chosen."""

from urllib.parse import urlencode

from runglass.web.site import AnyRequest

FILTERS = ("since", "until", "timezone", "project", "branch", "agent", "model", "member")


def _link(path: str, values: dict[str, object]) -> str:
    query = urlencode({name: value for name, value in values.items() if value not in (None, "")}, safe="/")
    return f"{path}?{query}" if query else path


class Address:
    def __init__(self, request: AnyRequest) -> None:
        self.path = request.url.path
        self.values: dict[str, str] = {name: value for name, value in request.query_params.items() if value}
        self.values.pop("token", None)

    def __call__(self, **changes: object) -> str:
        """This page with some values changed; None takes one out. A list starts again at its first page."""
        return _link(self.path, {**self.values, "page": None, **changes})

    def to(self, path: str, **changes: object) -> str:
        """Another page with the same filters."""
        return _link(path, {name: self.values.get(name) for name in FILTERS} | changes)

    def csv(self, report: str, since: str | None = None, **changes: object) -> str:
        """A table as a download. `since` is the page's period where the address names none."""
        if not self.values.keys() & {"since", "until"}:
            changes["since"] = since
        return self.to(f"/api/v1/{report}", **changes, format="csv")
