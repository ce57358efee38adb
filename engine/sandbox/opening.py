"""Chooses the sandbox that the settings and the machine allow.

Each kind is imported only once it is wanted: bubblewrap's modules load on Linux alone.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from ..core.cancel import CancelToken
from ..core.errors import MissingToolError
from ..core.frozen import Frozen
from ..core.people import NO_SANDBOX
from ..core.settings import Settings
from .protocol import Limits, Sandbox

if TYPE_CHECKING:
    from .bubblewrap import Bubblewrap
    from .docker.sandbox import Docker

Kind = Literal["bubblewrap", "docker"]


class SandboxInfo(Frozen):
    kind: Kind | None = None
    problem: str | None = None
    """Why there is none, and what to do about it."""
    engine: str = ""
    """Docker's version and address."""
    image: str = ""
    ready: bool = False
    """Whether it opens at once, with no image to build or pull first."""


@contextmanager
def open_sandbox(
    settings: Settings,
    cancel: CancelToken,
    limits: Limits | None = None,
    *,
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[Sandbox]:
    """An empty sandbox, closed with the block. Raises `MissingToolError` when there is none.

    `say` is told the progress of a first use, which may take minutes.
    """
    with _discreetly(settings):
        sandbox = _open(settings, cancel, limits or _limits_of(settings), say)
    with closing(sandbox), cancel.calling(sandbox.abort):
        yield sandbox


def _open(
    settings: Settings, cancel: CancelToken, limits: Limits, say: Callable[[str], None]
) -> "Bubblewrap | Docker":
    kind = _choose(settings)
    cancel.check()
    if kind == "bubblewrap":
        from . import bubblewrap

        return bubblewrap.Bubblewrap(settings, cancel, limits)
    from .docker import image
    from .docker import sandbox as docker

    return docker.Docker(settings, cancel, limits, image.provide(settings, cancel, say))


@contextmanager
def _discreetly(settings: Settings) -> Iterator[None]:
    """The cause names the machine's folders and engine, which are no business of a visitor's."""
    try:
        yield
    except MissingToolError:
        if not settings.is_visitor:
            raise
        raise MissingToolError(NO_SANDBOX) from None


def _limits_of(settings: Settings) -> Limits:
    return Limits(
        memory_mb=settings.sandbox_memory_mb,
        disk_mb=settings.sandbox_disk_mb,
        processes=settings.sandbox_processes,
        cores=settings.sandbox_cores,
    )


def prepare_sandbox(settings: Settings, cancel: CancelToken, say: Callable[[str], None]) -> None:
    """Does the work of a first use now. If that fails, opening a sandbox will say why."""
    with suppress(MissingToolError):
        if _choose(settings) == "docker":
            from .docker import image

            image.provide(settings, cancel, say)


def sandbox_problem(settings: Settings) -> str | None:
    """Why no sandbox can be opened, and what to do about it. Cheap enough for every page view."""
    try:
        with _discreetly(settings):
            _choose(settings)
    except MissingToolError as error:
        return str(error)
    return None


def describe_sandbox(settings: Settings) -> SandboxInfo:
    """Which one would be opened. Nothing is built or started."""
    try:
        if _choose(settings) == "bubblewrap":
            return SandboxInfo(kind="bubblewrap", ready=True)
        from .docker import engine, image

        name = image.name_for(settings)
        with engine.connect() as api:
            ready = image.exists(api, name)
        return SandboxInfo(kind="docker", engine=engine.probe(), image=name, ready=ready)
    except MissingToolError as error:
        return SandboxInfo(problem=str(error))


def _choose(settings: Settings) -> Kind:
    if settings.sandbox == "none":
        raise MissingToolError(
            "The sandbox is turned off, so nothing is run. Unset REPOWRIGHT_SANDBOX to use it."
        )
    if settings.sandbox == "bubblewrap":
        return _bubblewrap(settings)
    if settings.sandbox == "docker" or sys.platform != "linux":
        return _docker(settings)
    try:
        return _bubblewrap(settings)
    except MissingToolError as first:
        try:
            return _docker(settings)
        except MissingToolError as second:
            raise MissingToolError(f"{first}\nDocker would serve instead. {second}") from None


def _bubblewrap(settings: Settings) -> Kind:
    if sys.platform != "linux":
        raise MissingToolError("bubblewrap needs Linux. Unset REPOWRIGHT_SANDBOX to use Docker.")
    from .launch import find_launcher

    find_launcher()
    if settings.hosted:
        from .cgroups import proven_homes
        from .folders import in_memory

        proven_homes(settings.cgroup)
        in_memory(settings.cache / "sandboxes", settings.sandbox_disk_mb)
    return "bubblewrap"


def _docker(settings: Settings) -> Kind:
    from .docker.engine import probe

    probe(capped=bool(settings.hosted))
    return "docker"
