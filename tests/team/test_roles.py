"""Every route against every role. A route that is missing from the table fails the test."""

from itertools import count

import pytest

from runglass import clock
from runglass.store import members, sessions, tokens
from runglass.team import accounts, devices, wire
from runglass.web.render import static_path
from tests.support.team import work

STATIC = static_path()
ROLES = ("anonymous", "token", "revoked token", "removed", "signed out", "member", "admin")


def row(stranger, member, admin=None, token=None):
    """A token counts as a stranger unless it is named. So does whoever has lost their access."""
    return dict.fromkeys(ROLES, stranger) | {
        "member": member,
        "admin": admin or member,
        "token": token or stranger,
    }


def everyone(status):
    return row(status, status)


def members_only(status=200):
    return row(401, status)


def admins_only(status=200):
    return row(401, 403, status)


REPORTS = "now usage series why runs sessions tools files outcomes waiting".split()  # noqa: SIM905
PAGES = (
    "/",
    "/attention",
    "/usage",
    "/sessions",
    "/insights",
    "/insights/files",
    "/insights/forecast",
    "/events",
)
# The route, the address that is tried (with what belongs to a third member), and each role's status.
TABLE = {
    "GET /healthz": ("/healthz", everyone(200)),
    "GET /readyz": ("/readyz", everyone(200)),
    "GET /metrics": ("/metrics", admins_only()),
    f"GET {STATIC}/{{file_path:path}}": (f"{STATIC}/theme.css", everyone(200)),
    f"HEAD {STATIC}/{{file_path:path}}": (f"{STATIC}/theme.css", everyone(200)),
    "GET /sign-in": ("/sign-in", everyone(200)),
    "POST /sign-in": ("/sign-in", everyone(400)),
    "GET /join/{secret:str}": ("/join/guessed", everyone(404)),
    "POST /join/{secret:str}": ("/join/guessed", everyone(404)),
    "GET /oidc/start": ("/oidc/start", everyone(404)),
    "GET /oidc/callback": ("/oidc/callback", everyone(404)),
    f"POST {wire.DEVICE_CODE}": (wire.DEVICE_CODE, everyone(200)),
    f"POST {wire.TOKEN}": (wire.TOKEN, everyone(400)),
    f"POST {wire.REVOKE}": (wire.REVOKE, everyone(200)),
    f"GET {wire.WELCOME}": (wire.WELCOME, row(401, 401, token=200)),
    f"POST {wire.INGEST}": (wire.INGEST, row(401, 401, token=200)),
    **{f"GET {page}": (page, members_only()) for page in PAGES},
    **{f"GET /api/v1/{report}": (f"/api/v1/{report}", members_only()) for report in REPORTS},
    "GET /api/v1/forecast": ("/api/v1/forecast?member={member}", row(401, 400, 200)),
    "GET /api/v1": ("/api/v1", everyone(200)),
    "GET /api/v1/openapi.json": ("/api/v1/openapi.json", everyone(200)),
    "GET /api/v1/{path:str}": ("/api/v1/unheard-of", everyone(404)),
    "GET /sessions/{session:int}": ("/sessions/{session}", row(401, 404, 200)),
    "GET /api/v1/sessions/{session:int}": ("/api/v1/sessions/{session}", row(401, 404, 200)),
    "GET /team": ("/team", members_only()),
    "GET /account": ("/account", members_only()),
    "POST /account/password": ("/account/password", members_only(400)),
    "GET /device": ("/device?user_code={code}", members_only()),
    "POST /device": ("/device", members_only()),
    "POST /tokens/{id:int}/revoke": ("/tokens/{token}/revoke", row(401, 404, 303)),
    "GET /members": ("/members", admins_only()),
    "POST /members": ("/members", admins_only()),
    "GET /members/{id:int}": ("/members/{member}", admins_only()),
    "POST /members/{id:int}/reset": ("/members/{member}/reset", admins_only()),
    "POST /members/{id:int}/role": ("/members/{member}/role", admins_only(303)),
    "POST /members/{id:int}/remove": ("/members/{member}/remove", admins_only(303)),
    "POST /members/{id:int}/delete": ("/members/{member}/delete", admins_only(303)),
    "POST /sign-out": ("/sign-out", everyone(303)),  # Last, since it ends what the others need.
}


def test_the_table_has_every_route(server):
    served = {f"{m} {route.path}" for route in server.app.routes for m in route.methods if m != "OPTIONS"}
    assert served == set(TABLE)


@pytest.fixture
def visitors(any_server):
    server = any_server
    made = {
        "anonymous": server.client(),
        "token": server.sender("admin@example.com"),
        "revoked token": server.sender("revoked@example.com"),
        "removed": server.browser("removed@example.com", admin=True),
        "signed out": server.browser("left@example.com", admin=True),
        "member": server.browser("member@example.com"),
        "admin": server.browser("admin@example.com", admin=True),
    }
    [revoked] = tokens.of(server.db, members.by_email(server.db, "revoked@example.com").id)
    made["admin"].post(f"/tokens/{revoked.id}/revoke")
    made["removed"].headers["authorization"] = f"Bearer {server.token('removed@example.com')}"
    accounts.remove(server.db, members.by_email(server.db, "removed@example.com"), clock.now())
    server.client(cookies=dict(made["signed out"].cookies)).post("/sign-out")
    return made


def test_each_role_gets_what_the_table_says(any_server, visitors):
    server, numbers, found = any_server, count(), {}
    for route, (address, _) in TABLE.items():
        email = f"third-{next(numbers)}@example.com"
        third = server.member(email)
        if "{session}" in address or "{token}" in address:
            server.send(email, work("theirs"))
        found[route] = {}
        for role, client in visitors.items():
            code = "device" in route and devices.begin(server.db, "laptop", "here", clock.now())[1]
            path = address.format(
                member=third.id,
                code=code,
                session=max(sessions.ids(server.db, third.id), default=0),
                token=max((token.id for token in tokens.of(server.db, third.id)), default=0),
            )
            form = {"email": email, "user_code": code, "client_id": wire.CLIENT_ID, "password": "x" * 11}
            method = route.split()[0]
            body = form if method == "POST" and path not in (wire.INGEST, "/sign-in") else None
            with client.stream(method, path, data=body) as response:
                found[route][role] = response.status_code
    assert [(route, found[route]) for route, (_, wanted) in TABLE.items() if found[route] != wanted] == []


def test_a_member_sees_the_teams_totals_and_nothing_else_of_a_colleague(any_server):
    server = any_server
    secret = work("session-of-grace", requests=3, ends=False, text="grace's own words")
    secret.tools[0].name = "tool-of-grace"
    secret.tools[0].files[0].path = "file-of-grace.py"
    server.send("grace@example.com", secret)
    server.send("ada@example.com", work("session-of-ada", requests=2))
    ada, admin = server.browser("ada@example.com"), server.browser("admin@example.com", admin=True)
    grace = members.by_email(server.db, "grace@example.com").id
    addresses = [
        f"{path}?{query}"
        for route, (path, statuses) in TABLE.items()
        if route.startswith("GET") and statuses["member"] == 200 and path != "/events" and "{" not in path
        for query in ("", f"member={grace}", "q=words", "format=csv")
    ] + [f"/api/v1/usage?by={by}" for by in ("session", "run", "member", "block")]
    assert [address for address in addresses if "grace" in ada.get(address).text] == []
    assert sum("grace" in admin.get(address).text for address in addresses) > 10

    def requests(browser, query):
        return [row["requests"] for row in browser.get(f"/api/v1/usage?{query}").json()["rows"]]

    assert requests(ada, "by=agent") == requests(admin, "by=agent") == [5]
    assert (requests(ada, "by=member"), requests(admin, "by=member")) == ([2], [3, 2])
    assert (requests(ada, f"member={grace}"), requests(admin, f"member={grace}")) == ([], [3])


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
    ],
)
def test_another_site_cannot_have_a_browser_send_a_form(server, headers):
    admin = server.browser("admin@example.com", admin=True)
    assert admin.post("/members", data={"email": "mallory@example.com"}, headers=headers).status_code == 403
    assert members.by_email(server.db, "mallory@example.com") is None


def test_plain_http_is_answered_only_on_loopback_and_to_probes(server):
    afar = server.client(headers={"host": "runglass.example.com"})
    assert "Plain HTTP is refused" in afar.get("/sign-in").json()["detail"]
    assert afar.get("/readyz").status_code == 200
    assert afar.get("/sign-in", headers={"x-forwarded-proto": "https"}).status_code == 200


def test_metrics_take_their_own_token_and_name_nobody(make_server):
    server = make_server(metrics_token="scrape-me")
    server.send("ada@example.com", work("s1", requests=2))
    assert server.client().get("/metrics", headers={"authorization": "Bearer other"}).status_code == 401
    text = server.client().get("/metrics", headers={"authorization": "Bearer scrape-me"}).text
    assert "runglass_ingest_facts_total 6.0" in text
    assert 'runglass_members{standing="reporting"} 1.0' in text
    assert 'runglass_http_responses_total{status="401"} 1.0' in text
    assert "ada@" not in text and "acme" not in text
