"""The blueprint of a project that agents write: a Python project or a static site."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from ..core.errors import InputError
from ..core.frozen import Frozen
from ..core.tree import checked_path

BLUEPRINT_PATH = "design/blueprint.json"
ACCEPTANCE_PATH = "tests/test_acceptance.py"
"""QA's one file. The tests of requirement R2 are its functions `test_r2` and `test_r2_…`."""
MAX_FILES = 60


def _inside(path: str) -> str:
    try:
        return checked_path(path)
    except InputError as error:
        raise ValueError(str(error)) from None


FilePath = Annotated[str, StringConstraints(max_length=200), AfterValidator(_inside)]
Line = Annotated[str, StringConstraints(max_length=600, pattern=r"^[^\x00-\x1f\x7f]*$")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Z_][A-Z0-9_]{0,63}$")]


class Requirement(Frozen):
    id: Annotated[str, StringConstraints(pattern=r"^R[1-9]\d{0,2}$")]
    text: Line
    quote: Line = ""
    """The brief's own words."""
    met_by: tuple[Line, ...] = ()
    """The code that meets it: `path:function`, `path:Class.method` or `path:Class`."""
    fixed: bool = False
    """It is about the theme or fixed content, so a direct assertion proves it."""


class PlannedFile(Frozen):
    path: FilePath
    purpose: Line
    interface: str = ""
    """What other files and the tests may rely on: signatures with behaviour, or visible parts."""
    imports: tuple[FilePath, ...] = ()
    """The planned files that it depends on."""
    lines: int = Field(default=80, ge=0)
    """A guess at its length."""


class Entry(Frozen):
    """How a Python project is started: `python -m MODULE ARGUMENTS`."""

    style: Literal["command", "interactive", "server", "library"]
    """A server listens on PORT. A library has nothing to start, and its module is imported."""
    module: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$")]
    arguments: tuple[Line, ...] = ()
    """For a sample run, which needs no network and must end with status 0."""
    input: tuple[Line, ...] = ()
    """The lines that an interactive program is given in a sample run."""
    path: Annotated[str, StringConstraints(pattern=r"^/[!-~]*$")] = "/"
    """An address at which a server answers a GET with a status below 400."""


class Setting(Frozen):
    """An environment variable that the project reads."""

    name: Variable
    purpose: Line
    example: Line = ""


class Service(Frozen):
    """An outside service, which the checks can only fake."""

    name: Line
    fake: Line
    """What stands in for it."""


class Plan(Frozen):
    version: Literal[1] = 1
    kind: Literal["python", "site"]
    title: Annotated[Line, StringConstraints(min_length=1, max_length=80)]
    summary: Line = ""
    usage: str = ""
    """How it is used, as plain text for the README."""
    requirements: tuple[Requirement, ...] = ()
    undelivered: tuple[Line, ...] = ()
    files: tuple[PlannedFile, ...] = Field(min_length=1, max_length=MAX_FILES)
    entry: Entry | None = None
    """None for a site, which starts at index.html."""
    packages: tuple[Line, ...] = ()
    """From the package index, as in requirements.txt."""
    postgres: bool = False
    """It finds a PostgreSQL database at DATABASE_URL, a plain postgresql:// address."""
    settings: tuple[Setting, ...] = ()
    services: tuple[Service, ...] = ()
    element_ids: tuple[Line, ...] = ()
    """Those that the brief dictates for a site."""
    disputes: tuple[Line, ...] = ()
    """Acceptance tests that repair disputed, and what QA decided."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for what, values in (
            ("file", [file.path.casefold() for file in self.files]),
            ("requirement", [need.id for need in self.requirements]),
        ):
            if len(set(values)) < len(values):
                raise ValueError(f"a {what} is listed twice")
        if self.kind == "python" and self.entry is None:
            raise ValueError("a Python project needs an entry")
        return self


def requirement_of(test_name: str) -> str | None:
    """The id of the requirement that an acceptance test is for."""
    found = re.match(r"test_r(\d+)(?![a-z0-9])", test_name, re.IGNORECASE)
    return f"R{int(found[1])}" if found else None
