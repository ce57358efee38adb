"""What a door asks for, and the checks that refuse it before anything is stored."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SecretStr, ValidationError

from ..core.brief import MAX_BLUEPRINT_BYTES, Brief, checked_description, suggested_name
from ..core.errors import InputError
from ..core.models import MAX_CAP, Caps, ModelChoice
from ..llm import environment_key, resolve_choice


@dataclass(frozen=True)
class Request:
    description: str = ""
    name: str | None = None
    rebuild: bool = True
    """A name that is taken gives that project a new revision, rather than being refused."""
    kind: str | None = None
    blueprint: Path | tuple[str, bytes] | None = None
    """A file, or the name and contents of an upload. With one, no model is asked."""
    choice: ModelChoice = field(default_factory=ModelChoice)
    key: SecretStr | None = None
    operator: bool = False
    """The caller owns the environment, so its key may go to a base URL that the caller gave."""
    max_tokens: int | None = None
    max_cost_usd: float | None = None


@dataclass(frozen=True)
class Accepted:
    brief: Brief
    blueprint: bytes | None
    choice: ModelChoice
    key: SecretStr | None
    suggested_name: str


def accept(request: Request) -> Accepted:
    if request.kind not in (None, "webapp"):
        raise InputError(
            f"The kind {request.kind!r} cannot be built. This release builds web apps only: "
            "leave the kind out, or give webapp."
        )
    if request.blueprint is None:
        brief = Brief(description=checked_description(request.description))
        choice, key = model_for(request, request.choice)
        return Accepted(brief, None, choice, key, suggested_name(brief.description))

    from ..stacks.webapp.reading import read_blueprint

    name, data = _contents(request.blueprint)
    blueprint = read_blueprint(data, name)
    given = request.description.strip()
    brief = Brief(description=checked_description(given) if given else blueprint.summary)
    canonical = blueprint.model_dump_json().encode()
    return Accepted(brief, canonical, ModelChoice(), None, suggested_name(blueprint.title))


def model_for(request: Request, choice: ModelChoice) -> tuple[ModelChoice, SecretStr | None]:
    """The choice with its defaults, and the key that travels with the run."""
    key = request.key
    if key is None and request.operator:
        provider = choice.provider or resolve_choice(choice, None).provider
        choice = choice.model_copy(update={"provider": provider})
        key = environment_key(provider) if provider else None
    return resolve_choice(choice, key), key


def amended(earlier: ModelChoice, given: ModelChoice) -> ModelChoice:
    """The model that a resumed run goes on with."""
    if given.provider not in (None, earlier.provider):
        return given
    return earlier.model_copy(update=given.model_dump(exclude_none=True))


def caps_for(request: Request, default: Caps) -> Caps:
    tokens, cost = request.max_tokens, request.max_cost_usd
    try:
        return Caps(
            tokens=default.tokens if tokens is None else tokens,
            cost_usd=default.cost_usd if cost is None else cost,
        )
    except ValidationError:
        raise InputError(
            f"A cap on tokens or cost must be above 0 and at most {MAX_CAP:,}."
        ) from None


def _contents(blueprint: Path | tuple[str, bytes]) -> tuple[str, bytes]:
    if not isinstance(blueprint, Path):
        return blueprint
    try:
        with blueprint.open("rb") as file:
            return str(blueprint), file.read(MAX_BLUEPRINT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {blueprint}: {error.strerror}. Check the path.") from None
