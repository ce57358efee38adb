"""The public Python API, imported as `repowright`. Everything else is private."""

from collections.abc import Callable
from pathlib import Path

from pydantic import SecretStr, ValidationError

from . import runs as _runs
from .core.errors import InputError, RepowrightError
from .core.events import Event
from .core.models import ModelChoice, Provider
from .core.outcome import Outcome

__all__ = ["Event", "InputError", "Outcome", "RepowrightError", "build", "verify"]


def build(
    description: str = "",
    *,
    name: str | None = None,
    output: str | Path = "generated",
    blueprint: str | Path | None = None,
    provider: Provider | None = None,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    on_event: Callable[[Event], object] | None = None,
) -> Outcome:
    """Build a project into `output`, as `repowright build` does, and wait for it.

    Bad input raises `InputError`. A run that fails or pauses is told by the outcome.
    """
    try:
        choice = ModelChoice(provider=provider, model=model, base_url=base_url)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]} is wrong: {problem['msg']}.") from None
    request = _runs.Request(
        description=description,
        name=name,
        blueprint=None if blueprint is None else Path(blueprint),
        choice=choice,
        key=SecretStr(api_key) if api_key else None,
        operator=True,
    )
    return _runs.build(request, Path(output), on_event or _ignore)


def verify(directory: str | Path, *, on_event: Callable[[Event], object] | None = None) -> Outcome:
    """Check the project in `directory` with no model, and change nothing."""
    return _runs.verify(Path(directory), on_event or _ignore)


def _ignore(_: Event) -> None:
    pass
