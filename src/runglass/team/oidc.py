"""Signing in with the organisation's OpenID Connect provider: the code flow, with PKCE and a nonce."""

import hmac
from collections.abc import Mapping
from typing import Any, NamedTuple

from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client

from runglass import limits
from runglass.errors import UserError, shielded, trace
from runglass.store import members
from runglass.store.database import Database
from runglass.store.members import Member
from runglass.team.accounts import address
from runglass.team.environment import Provider, log


class _App(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Client


class Attempt(NamedTuple):
    """What the browser keeps while it is away, so that any server process can finish the sign-in."""

    state: str
    nonce: str
    code_verifier: str


def _failed(error: Exception) -> None:
    log.warning("OpenID Connect: %s", trace(error))
    cause = getattr(error, "error", None) or type(error).__name__
    raise UserError(f"Signing in with the provider failed ({cause}). Try again, or tell an admin.") from error


class SingleSignOn:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._app = _App(
            FrameworkIntegration("runglass"),
            client_id=provider.client_id,
            client_secret=provider.client_secret,
            server_metadata_url=provider.issuer.rstrip("/") + "/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email",
                "code_challenge_method": "S256",
                "timeout": limits.PROVIDER_TIMEOUT_S,
            },
        )

    def begin(self, redirect_uri: str) -> tuple[str, Attempt]:
        """Where to send the browser."""
        with shielded(_failed):
            made = self._app.create_authorization_url(redirect_uri)
        return made["url"], Attempt(made["state"], made["nonce"], made["code_verifier"])

    def claims(self, redirect_uri: str, attempt: Attempt, answer: Mapping[str, str]) -> Mapping[str, Any]:
        """What the provider says of the person, once its signature and the nonce are checked."""
        if not attempt.state or not hmac.compare_digest(
            answer.get("state", "").encode(), attempt.state.encode()
        ):
            raise UserError("This sign-in began in another browser, or too long ago. Start again.")
        if "code" not in answer:
            raise UserError("The provider did not let you in. Ask whoever runs it for access to runglass.")
        with shielded(_failed):
            token = self._app.fetch_access_token(
                redirect_uri, code=answer["code"], code_verifier=attempt.code_verifier
            )
            token["userinfo"] = self._app.parse_id_token(token, nonce=attempt.nonce)
            claims = dict(token["userinfo"])  # Raises if there is no ID token.
            # In the code flow a provider may keep the address for its UserInfo endpoint.
            if "email" not in claims:
                claims = {**self._app.userinfo(token=token), **claims}
        return claims


def member_for(db: Database, provider: Provider, claims: Mapping[str, Any], now: int) -> Member:
    """The first sign-in finds a member by address; later ones go by the provider's lasting id."""
    subject = f"{claims['iss']} {claims['sub']}"
    with db.transaction():
        if known := members.by_subject(db, subject):
            return known
        verified = claims.get("email_verified", provider.trust_email) in (True, "true")
        if not verified or not isinstance(claims.get("email"), str):
            raise UserError(
                "The provider gave no verified email address. Verify yours there, or tell an admin."
            )
        email = address(claims["email"])
        member = members.by_email(db, email)
        if member is None and email.rpartition("@")[2] in provider.domains:
            member = members.add(db, email, "member", now)
        if member is None or not member.may_sign_in:
            raise UserError(f"{email} is not in this team. Ask an admin to invite you.")
        if member.subject and member.subject.startswith(f"{claims['iss']} "):
            raise UserError(f"{email} belongs to another account at the provider. An admin can reset that.")
        members.change(db, member.id, subject=subject)
        return member
