"""Tells who a caller is, from a provider's claims, a workspace's secret or an API token."""

import json
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Literal

from limits import RateLimitItemPerHour
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from ..core.errors import BusyError, InputError
from ..core.people import Person, is_listed
from ..core.settings import Settings
from ..core.text import storable
from ..core.tree import digest
from ..store import keys, people
from ..store.tables import now
from .access import Access
from .tokens import digest_of

SHORTEST_SECRET = 32
_WORKSPACE_SECRET = re.compile(r"[\w-]{43}", re.ASCII)
_LONGEST_NAME = 200
# A write on every request would make readers wait for each other.
_PRECISION = timedelta(minutes=1)
_newcomers = MovingWindowRateLimiter(MemoryStorage())


class NotAdmittedError(InputError):
    """The caller is not someone whom this installation serves."""


def new_workspace_secret() -> str:
    return secrets.token_urlsafe(32)


def is_workspace_secret(text: str) -> bool:
    return bool(_WORKSPACE_SECRET.fullmatch(text))


def cookie_secret(settings: Settings) -> str:
    """The same in every process and after a restart, so that nobody is signed out."""
    if settings.secret_key and len(settings.secret_key) < SHORTEST_SECRET:
        raise InputError(
            "Whoever guesses REPOWRIGHT_SECRET_KEY can sign in as anyone. Give it "
            f"{SHORTEST_SECRET} random characters or more, as `openssl rand -hex 32` prints."
        )
    return keys.derived(settings, "sign-in cookies")


def network_of(address: str) -> str:
    """What counts as one caller. A household has a whole IPv6 network to itself."""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


class Reception:
    """Each answer is someone for `Runs.acting_for`. A visit keeps a workspace alive."""

    def __init__(self, access: Access) -> None:
        self._settings, self._database = access.settings, access.database

    def signed_in(self, claims: Mapping[str, object]) -> Person:
        """Of an ID token that has been verified. An email can change hands, so it names nobody."""
        self._require("oidc")
        issuer, subject, email = (_text(claims, name) for name in ("iss", "sub", "email"))
        if not (issuer and subject):
            raise NotAdmittedError("The sign-in provider did not say who you are. Sign in again.")
        # Some providers send the flag as text.
        vouched = claims.get("email_verified") is True or claims.get("email_verified") == "true"
        verified = storable(email) if email and vouched else None
        if not self._is_allowed(verified):
            raise NotAdmittedError(
                f"{verified} is not on this server's list. Ask its operator to add it."
                if verified
                else "This server admits only listed email addresses, and your provider has not "
                "verified one for you. Verify it there, then sign in again."
            )
        names = (_text(claims, "name"), email, _text(claims, "preferred_username"), subject)
        name = next(filter(None, (" ".join(storable(each).split()) for each in names)), "")
        person = _newcomer("oidc", json.dumps([issuer, subject]), name[:_LONGEST_NAME], verified)
        return self._seen(person, people.find(self._database, person.id))

    def anonymous(self, secret: str, address: str) -> Person:
        """Only the secret's hash is stored, as the id."""
        self._require("anonymous")
        if not is_workspace_secret(secret):
            raise NotAdmittedError(
                "Your workspace is kept in a cookie, and this browser sent none. Allow cookies "
                "for this site, then reload the page."
            )
        person = _newcomer("anonymous", secret, "Guest", None)
        known = people.find(self._database, person.id)
        if self._is_over(known):
            raise NotAdmittedError(
                "Your workspace has expired, and what was in it is being deleted. Reload the page "
                "to start a new one."
            )
        limit = RateLimitItemPerHour(self._settings.workspaces_per_hour)
        if known is None and not _newcomers.hit(limit, network_of(address)):
            raise BusyError("Too many new workspaces have come from your network. Try in an hour.")
        return self._seen(person, known)

    def has_expired(self, secret: str) -> bool:
        """Until it is deleted. From then on the secret is that of a new, empty workspace."""
        if self._settings.hosted != "anonymous":
            return False
        return self._is_over(people.find(self._database, _owner("anonymous", secret)))

    def bearer(self, token: str) -> Person | None:
        """A token is good for only as long as its owner could open the dashboard."""
        if (found := people.token_with(self._database, digest_of(token))) is None:
            return None
        owner, stored = found
        person = people.find(self._database, owner)
        if person is None or person.kind != self._settings.hosted or self._is_over(person):
            return None
        if person.kind == "oidc" and not self._is_allowed(person.email):
            return None
        if stored.used_at is None or now() - stored.used_at > _PRECISION:
            people.note_use(self._database, stored.id)
        return self._seen(person.model_copy(update={"seen_at": now()}), person)

    def _require(self, mode: str) -> None:
        if self._settings.hosted != mode:
            raise NotAdmittedError(f"That way in needs REPOWRIGHT_HOSTED={mode}.")

    def _is_over(self, person: Person | None) -> bool:
        if person is None or person.kind != "anonymous":
            return False
        return now() - person.seen_at > timedelta(days=self._settings.workspace_days)

    def _is_allowed(self, email: str | None) -> bool:
        entries = self._settings.allowed_emails
        return not entries or is_listed(email, entries)

    def _seen(self, person: Person, known: Person | None) -> Person:
        if known is None:
            people.add(self._database, person)
            # Another tab may have been first.
            return people.find(self._database, person.id) or person
        precision = min(_PRECISION, timedelta(days=self._settings.workspace_days) / 10)
        same = (known.name, known.email) == (person.name, person.email)
        if same and person.seen_at - known.seen_at < precision:
            return known
        people.refresh(self._database, person)
        return person.model_copy(update={"created_at": known.created_at})


def _newcomer(
    kind: Literal["oidc", "anonymous"], identity: str, name: str, email: str | None
) -> Person:
    owner, at = _owner(kind, identity), now()
    return Person(id=owner, kind=kind, name=name, email=email, created_at=at, seen_at=at)


def _owner(kind: str, identity: str) -> str:
    """The same after its data is deleted, so that deleting gives no new quota."""
    return f"{kind[:4]}-{digest(identity.encode())[:40]}"


def _text(claims: Mapping[str, object], name: str) -> str:
    return value if isinstance(value := claims.get(name), str) else ""
