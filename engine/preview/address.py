"""Where visitors find previews: each is a name of its own below one domain."""

import re
from dataclasses import dataclass

from ..core.errors import InputError

ADDRESS_SECONDS = 15 * 60
"""For how long a visitor's address works after they last used the project's page."""
_DOMAIN = re.compile(
    r"(?:(?P<scheme>https?)://)?(?:\*?\.)?(?P<name>(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*)"
    r"(?P<port>:\d{1,5})?/?"
)


@dataclass(frozen=True)
class Address:
    scheme: str
    name: str
    port: str
    """With its colon, or empty."""

    @property
    def secure(self) -> bool:
        """Whether browsers take cookies marked Secure from it."""
        return self.scheme == "https" or f".{self.name}".endswith(".localhost")

    def origin(self, token: str) -> str:
        return f"{self.scheme}://{token}.{self.name}{self.port}"

    def token_in(self, host: str) -> str | None:
        """A proxy may have changed the port, so that is not looked at."""
        token, _, name = host.lower().partition(":")[0].partition(".")
        return token if name == self.name else None


def address_of(domain: str | None, port: int) -> Address:
    """A domain is behind a proxy: HTTPS on the usual port, unless it says otherwise."""
    domain = (domain or "localhost").strip().lower()
    if domain == "localhost":
        return Address("http", domain, f":{port}")
    if not (found := _DOMAIN.fullmatch(domain)):
        raise InputError(
            "REPOWRIGHT_PREVIEW_DOMAIN is not a domain. Write it as previews.example.com, "
            "or as http://previews.example.com:8080."
        )
    return Address(found["scheme"] or "https", found["name"], found["port"] or "")
