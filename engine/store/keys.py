"""Providers' keys are stored only sealed with the installation's secret."""

import base64
import hashlib
import hmac
import secrets
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock
from pydantic import SecretStr

from ..core.errors import Paused
from ..core.logs import hide
from ..core.settings import Settings


def seal(settings: Settings, key: SecretStr | None) -> str | None:
    return _cipher(settings).encrypt(key.get_secret_value().encode()).decode() if key else None


def unseal(settings: Settings, sealed: str | None) -> SecretStr | None:
    try:
        return hide(SecretStr(_cipher(settings).decrypt(sealed).decode())) if sealed else None
    except InvalidToken:
        raise Paused(
            "The run's API key cannot be read, because REPOWRIGHT_SECRET_KEY differs from the one "
            "that it was stored with. Resume the run and give the key again."
        ) from None


def opens(settings: Settings, sealed: str) -> bool:
    with suppress(Paused):
        return unseal(settings, sealed) is not None
    return False


def mark(settings: Settings) -> str:
    """The same for all who can read each other's keys, and of no help in reading them."""
    return derived(settings, "mark")[:16]


def derived(settings: Settings, purpose: str) -> str:
    return hmac.new(_secret(settings), purpose.encode(), hashlib.sha256).hexdigest()


def _cipher(settings: Settings) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(_secret(settings)).digest()))


def _secret(settings: Settings) -> bytes:
    given = settings.secret_key
    return (given.get_secret_value() if given else _own(settings)).encode()


def _own(settings: Settings) -> str:
    path = settings.home / "secret.key"
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.home / "store.lock"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_urlsafe(32), encoding="ascii")
        return path.read_text(encoding="ascii").strip()
