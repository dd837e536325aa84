"""An OpenID Connect provider on loopback that signs in whoever the test names, and checks its client."""

import base64
import hashlib
import json
import secrets
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "runglass-client", "provider-secret"


@cache
def key(name):
    return RSAKey.generate_key(2048, {"kid": "one"})


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, address = self.server.provider, urlsplit(self.path)
        if address.path == "/.well-known/openid-configuration":
            endpoints = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            self.answer(
                200, {"issuer": provider.url, **{name: f"{provider.url}/{name}" for name in endpoints}}
            )
        elif address.path == "/jwks_uri":
            self.answer(200, {"keys": [key("own").as_dict(private=False)]})
        elif address.path == "/userinfo_endpoint":
            self.answer(200, {"sub": provider.claims["sub"], **provider.userinfo})
        else:
            asked, code = dict(parse_qsl(address.query)), secrets.token_urlsafe()
            provider.codes[code] = asked
            back = urlencode({"code": code, "state": asked["state"]})
            self.answer(302, location=f"{asked['redirect_uri']}?{back}")

    def do_POST(self):
        provider = self.server.provider
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        basic = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        given = (challenge.decode().rstrip("="), form["redirect_uri"], self.headers["authorization"])
        if given != (asked.get("code_challenge"), asked.get("redirect_uri"), f"Basic {basic}"):
            return self.answer(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {
            "iss": provider.url,
            "aud": CLIENT_ID,
            "iat": now,
            "exp": now + 600,
            "nonce": asked["nonce"],
        }
        signed = jwt.encode({"alg": "RS256", "kid": "one"}, claims | provider.claims, key(provider.signer))
        return self.answer(200, {"access_token": "opaque", "token_type": "Bearer", "id_token": signed})

    def log_message(self, *_):
        pass


class OpenIDProvider:
    def __init__(self):
        self.claims, self.userinfo, self.codes, self.signer = {}, {}, {}, "own"
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
