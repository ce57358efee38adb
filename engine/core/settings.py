"""Settings, from `REPOWRIGHT_*` variables and a `.env` file in the current folder."""

import os
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal, Self

from dotenv import dotenv_values
from platformdirs import user_cache_path, user_data_path
from pydantic import Field, IPvAnyNetwork, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .brief import MAX_REPAIR_ROUNDS
from .data import MAX_ROWS
from .errors import InputError
from .models import MAX_CAP, Provider
from .people import LOCAL_OWNER, checked_entry, checked_origin, discreetly
from .text import decode

_PREFIX = "REPOWRIGHT_"
_SHORTEST_TOKEN = 16

_WAYS_IN = {"oidc-": "oidc", "anon-": "anonymous"}
"""A visitor's id is one of these and 40 digits."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, extra="ignore", frozen=True, allow_inf_nan=False
    )

    home: Path = user_data_path("repowright", appauthor=False)
    cache: Path = user_cache_path("repowright", appauthor=False)
    """Models and packages. All of it can be fetched again, so installations may share it."""
    database_url: SecretStr | None = None
    secret_key: SecretStr | None = None
    workers: int = Field(default=2, ge=0)
    worker_timeout: float = Field(default=15, ge=2, le=3600)
    """Seconds of silence after which a process is taken for dead."""
    drain_seconds: float = Field(default=60, ge=0)
    """How long a worker that is told to stop lets its runs go on, before it hands them over."""
    person_running: int = Field(default=2, ge=1)
    """How many of one person's runs go at once, in hosted mode."""
    run_minutes: float = Field(default=60, gt=0)
    """A visitor's run pauses once it has held a worker for this long."""

    hosted: Literal["oidc", "anonymous"] | None = None
    """How visitors are told apart. None is local mode: one user, and no sign-in."""
    public_url: str | None = None
    """Where visitors reach a hosted dashboard."""
    workspace_days: float = Field(default=7, gt=0, le=365)
    """An anonymous workspace expires this long after its last use."""
    workspaces_per_hour: int = Field(default=60, ge=1)
    """New anonymous workspaces from one address."""
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    allowed_emails: Annotated[tuple[str, ...], NoDecode] = ()
    """Verified addresses, and whole domains, that may sign in. With none, anyone may."""
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """Whose X-Forwarded-For is believed, beside loopback's."""

    log_format: Literal["json", "text"] | None = None
    """None is JSON in hosted mode, and otherwise text."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_token: SecretStr | None = Field(default=None, min_length=_SHORTEST_TOKEN)

    sandbox: Literal["auto", "docker", "bubblewrap", "none"] = "auto"
    docker_image: str | None = None
    """None builds Repowright's own."""
    docker_network: str = "bridge"
    """The engine's network for installs, and for building the image."""
    build_images: bool = True
    """Whether a web app's containers are built and started, where an engine has their bases."""
    sandbox_memory_mb: int = Field(default=4096, ge=64, le=1 << 24)
    sandbox_disk_mb: int = Field(default=2048, ge=16, le=1 << 24)
    sandbox_processes: int = Field(default=1024, ge=32, le=1 << 20)
    sandbox_cores: float = Field(default=4, ge=0.1, le=1024)
    cgroup: str | None = None
    """The control group beneath which hosted sandboxes get theirs. None is this process's own."""
    install_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """Where hosted installs may go, beside the package indexes and public addresses."""
    package_cache_mb: int = Field(default=2048, ge=1)
    """For each owner, in hosted mode."""
    package_cache_days: float = Field(default=7, gt=0)
    max_package_caches: int = Field(default=20, ge=1)
    chromium: Path | None = None
    install_timeout: float = Field(default=600, gt=0)
    command_timeout: float = Field(default=180, gt=0)

    preview_domain: str | None = None
    """A wildcard domain that leads to the previews' port. None uses `localhost`."""
    preview_host: str = "127.0.0.1"
    preview_port: int = Field(default=0, ge=0, le=65535)
    preview_idle: float = Field(default=900, gt=0)
    max_previews: int = Field(default=3, ge=1)

    max_tokens: int = Field(default=300_000, gt=0, le=MAX_CAP)
    max_cost_usd: float = Field(default=5.0, gt=0, le=MAX_CAP)
    model_timeout: float = Field(default=600, gt=0)
    """Seconds that a model may stay silent."""
    parallel_calls: int = Field(default=8, ge=1, le=64)
    repair_rounds: int = Field(default=3, ge=0, le=MAX_REPAIR_ROUNDS)
    environment: bool = True
    """Whether a web app gets an OpenEnv environment, where its build does not say."""
    dataset_rows: int = Field(default=20_000, ge=1, le=MAX_ROWS)

    shared_provider: Provider | None = None
    """Whose key visitors may spend. None is the first provider that the environment sets up."""
    shared_models: Annotated[tuple[str, ...], NoDecode] = ()
    """What visitors may use on that key. With none, the provider's default."""
    quota_tokens: int = Field(default=600_000, ge=0, le=MAX_CAP)
    """Of that key, for one visitor and day. With 0, visitors must bring their own."""
    quota_usd: float = Field(default=3.0, gt=0, le=MAX_CAP)
    total_quota_tokens: int = Field(default=6_000_000, ge=0, le=MAX_CAP)
    """For all visitors together."""
    total_quota_usd: float = Field(default=30.0, gt=0, le=MAX_CAP)
    model_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """Where a visitor's base URL may lead, beside public addresses."""
    key_hours: float = Field(default=12, gt=0, le=24 * 365)
    """How long a visitor's key is kept for a run that waits for an answer."""
    person_runs: int = Field(default=5, ge=1)
    """A visitor's runs that are queued, running or waiting for an answer."""
    person_previews: int = Field(default=2, ge=1)
    person_storage_mb: float = Field(default=200, gt=0, le=MAX_CAP)
    total_storage_mb: float = Field(default=20_000, gt=0, le=MAX_CAP)
    """Past this, visitors can store nothing more."""

    access_tokens: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    """For the REST API."""
    max_body_mb: float = Field(default=32, gt=0)
    rate_limit: int = Field(default=120, ge=1)
    """POST requests a minute from one address. It may make ten times as many others."""
    max_waiting: int = Field(default=100, ge=1)
    """Unfinished jobs, past which the REST API takes no more."""
    pages_timeout: float = Field(default=900, gt=0)
    task_provider: Provider | None = None
    task_model: str | None = None
    callback_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """Where callbacks may go, beside public addresses."""

    _owner: str | None = None

    @property
    def owner(self) -> str | None:
        """Whose package caches a hosted sandbox uses. With none, it gets empty ones."""
        return self._owner

    def worded(self, error: Exception) -> str:
        """As its owner may read it."""
        return discreetly(error) if self.is_visitor else str(error)

    @property
    def is_visitor(self) -> bool:
        """Whether that owner is held to the quotas, and gets nothing else of the environment."""
        return self.hosted is not None and self._owner not in (None, LOCAL_OWNER)

    def for_owner(self, owner: str) -> Self:
        """A visitor stays one in a process that was not told that its store is hosted."""
        theirs = self.model_copy(update={"hosted": self.hosted or _WAYS_IN.get(owner[:-40])})
        theirs._owner = owner
        return theirs

    @field_validator(
        "access_tokens", "callback_networks", "model_networks", "shared_models", mode="before"
    )
    @classmethod
    def _listed(cls, given: object) -> object:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("allowed_emails", "trusted_proxies", "install_networks", mode="before")
    @classmethod
    def _listed_in_small_letters(cls, given: object) -> object:
        return given.lower().replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("allowed_emails")
    @classmethod
    def _addresses_or_domains(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(checked_entry, entries))

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        return url and checked_origin(url)

    @field_validator("access_tokens")
    @classmethod
    def _hard_to_guess(cls, tokens: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        if any(len(token) < _SHORTEST_TOKEN for token in tokens):
            raise ValueError(f"each token needs at least {_SHORTEST_TOKEN} characters")
        return tokens

    @field_validator("cgroup")
    @classmethod
    def _name_of_a_group(cls, name: str | None) -> str | None:
        if name and (name[0] != "/" or ".." in name.split("/") or name.startswith("/sys/")):
            raise ValueError("it must be like /system.slice/a.service, as in /proc/self/cgroup")
        return name

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return full_path(path)


def full_path(path: Path) -> Path:
    # Path.expanduser raises for an unknown ~name, which a shell leaves as it is.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def environment() -> dict[str, str]:
    """The process's variables over those of `.env`. Providers' keys are read from here."""
    return {name: value for name, value in {**_dotenv(), **os.environ}.items() if value}


def load_settings() -> Settings:
    values = {
        name.removeprefix(_PREFIX).lower(): value
        for name, value in environment().items()
        if name.startswith(_PREFIX)
    }
    try:
        return Settings(**values)  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"{_PREFIX}{problem['loc'][0]}".upper()
        raise InputError(f"{name} is wrong: {problem['msg']}. Correct it or unset it.") from None


def _dotenv() -> dict[str, str | None]:
    path = Path(".env")
    if not path.is_file():
        return {}
    return dict(dotenv_values(stream=StringIO(decode(path.read_bytes(), ".env"))))
