"""What `st.App` needs in each mode. A hosted dashboard that lacks a setting does not start."""

import logging
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import streamlit as st
from pydantic import SecretStr
from starlette.middleware import Middleware
from streamlit import config

from engine.api.callers import behind_proxies, is_loopback
from engine.core.errors import InputError, RepowrightError
from engine.core.logs import configure_server_logs
from engine.core.people import DASHBOARD_KEY
from engine.core.settings import Settings, load_settings
from engine.runs.previews import address_of
from pages.serving.hosted import Hosted
from pages.serving.local import LocalOnly
from pages.serving.sign_in import auth_section

_log = logging.getLogger("repowright")
_WRONG_CALL = 2
_COMMUNITY_CLOUD = "/mount/src"
"""Where it puts a repository."""


class Mode(NamedTuple):
    settings: Settings
    middleware: list[Middleware]
    secrets: dict[str, Any] | None = None


def mode_or_exit() -> Mode:
    # This puts the file's top-level values into the environment, where settings are read.
    written = st.secrets.to_dict() if st.secrets.load_if_toml_exists() else {}
    try:
        settings = load_settings()
        configure_server_logs(settings)
        return _hosted(settings, written.get("auth", {})) if settings.hosted else _local(settings)
    except (RepowrightError, OSError) as error:
        sys.stderr.write(f"{error}\n")
        raise SystemExit(_WRONG_CALL) from None


def _local(settings: Settings) -> Mode:
    # Its proxy is not ours, so nothing says that `LocalOnly` could tell it from a local browser.
    if Path(__file__).is_relative_to(_COMMUNITY_CLOUD):
        raise InputError(
            "This looks like Streamlit Community Cloud, where local mode would give everyone your "
            "projects and keys. Set REPOWRIGHT_HOSTED in the app's secrets: see docs/hosting.md."
        )
    if settings.oidc_issuer or settings.allowed_emails:
        raise InputError(
            "REPOWRIGHT_OIDC_ISSUER and REPOWRIGHT_ALLOWED_EMAILS keep nobody out of local mode. "
            "Set REPOWRIGHT_HOSTED to oidc, or unset them."
        )
    key = os.environ.get(DASHBOARD_KEY)
    keys = (SecretStr(key), *settings.access_tokens) if key else ()
    return Mode(settings, [Middleware(LocalOnly, keys)])


def _hosted(settings: Settings, written: dict[str, Any]) -> Mode:
    if settings.public_url is None:
        raise InputError(
            "Hosted mode needs REPOWRIGHT_PUBLIC_URL: the address at which visitors open the "
            "dashboard, such as https://apps.example.com."
        )
    if settings.hosted == "anonymous" and settings.allowed_emails:
        raise InputError(
            "REPOWRIGHT_ALLOWED_EMAILS would keep nobody out, since anonymous visitors have no "
            "email. Set REPOWRIGHT_HOSTED to oidc, or unset the list."
        )
    if st.get_option("server.baseUrlPath").strip("/"):
        raise InputError("Hosted mode needs a host name of its own. Unset server.baseUrlPath.")
    unguarded = not st.get_option("server.enableXsrfProtection")
    if unguarded or st.get_option("server.trustedUserHeaders"):
        raise InputError(
            "Hosted mode tells visitors apart by their cookies alone. In Streamlit's settings, "
            "unset server.trustedUserHeaders and server.enableXsrfProtection."
        )
    address_of(settings.preview_domain, settings.preview_port)
    secrets = {"auth": auth_section(settings, written)} if settings.hosted == "oidc" else None
    _warn(settings, urlsplit(settings.public_url))
    # `Hosted` judges hosts and origins, more strictly than Streamlit can be told to.
    config.set_option("server.allowedHosts", ["*"])
    config.set_option("server.corsAllowedOrigins", [settings.public_url])
    config.set_option("client.showErrorDetails", "none")
    return Mode(settings, [behind_proxies(settings), Middleware(Hosted, settings)], secrets)


def _warn(settings: Settings, public: SplitResult) -> None:
    """Of what works, but is seldom meant."""
    if is_loopback(public.hostname):
        return
    if public.scheme == "http":
        _log.warning("REPOWRIGHT_PUBLIC_URL is not https: cookies and keys travel unencrypted.")
    if settings.preview_domain is None:
        _log.warning("Visitors cannot open previews until REPOWRIGHT_PREVIEW_DOMAIN is set.")
    if settings.hosted == "oidc" and not settings.allowed_emails:
        _log.warning("Anyone whom the provider knows may sign in. See REPOWRIGHT_ALLOWED_EMAILS.")
