"""Requirements: reading them, which imports they provide, and which of them do not exist."""

import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...core.report import Report
from ..plan import Plan

_TABLE = tomllib.loads(Path(__file__).with_name("known.toml").read_text(encoding="utf-8"))
_KNOWN: dict[str, str] = {name.replace("-", "_"): name for name in _TABLE["plain"].split()}
_KNOWN |= {module.lower(): package for module, package in _TABLE["renamed"].items()}
_KNOWN_NAMES = {canonicalize_name(package.partition("[")[0]) for package in _KNOWN.values()}

# With those of later versions, which sound code imports under a guard.
STANDARD = sys.stdlib_module_names | {"__main__", "annotationlib", "compression", "test"}
_HARMLESS = re.compile(r"(?!.*(\s-|--))[\w .,\[\]<>=!~*+;\"'()-]{1,500}", re.ASCII)
# An installer takes such a name for a file, and builds it.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z2?|gz|bz2|xz|lz|lzma|zst|egg)$", re.IGNORECASE)
_AFFIX = re.compile(r"^(python-?|py-?|django-)|(-?python|-?py|-binary|-cpu|-ce|-headless|\d+)$")

POSTGRES_DRIVER = re.compile(r"psycopg(2|2cffi)?(-binary)?|asyncpg|pg8000")
NO_SUCH_PACKAGE = "The package index has no package named `{}`. Use a real one, or do without."
NO_SUCH_VERSION = "The package index has no such version of `{}`. Name a real one, or none."


def requirement(line: str) -> Requirement | None:
    """None unless it is a package from the index: no option, address or path."""
    try:
        found = Requirement(line.strip())
    except (InvalidRequirement, RecursionError):
        return None
    safe = not found.url and _HARMLESS.fullmatch(str(found)) and not _ARCHIVE.search(found.name)
    return found if safe else None


def name_of(line: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", line.strip(), maxsplit=1)[0])


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """A requirements file's lines, with their numbers and without comments or hashes."""
    pending, first = "", 1
    for number, line in enumerate(re.split(r"\r\n?|\n", text.lstrip("\ufeff") + "\n"), start=1):
        first = first if pending else number
        pending += re.sub(r"(^|\s)#.*", "", line).rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1] + " "
            continue
        whole, pending = " ".join(re.sub(r"--hash[= ]\S+", "", pending).split()), ""
        if whole:
            yield first, whole


def split_requirements(text: str) -> tuple[str, ...]:
    """The packages in a requirements.txt. Options, addresses and paths are left out."""
    found = (requirement(line) for _, line in logical_lines(text))
    return tuple(dict.fromkeys(str(each) for each in found if each))


def runtime_packages(plan: Plan) -> tuple[str, ...]:
    return split_requirements("\n".join(plan.packages))


def development_packages(plan: Plan) -> tuple[str, ...]:
    names = {name_of(line) for line in plan.packages}
    # Starlette's test client needs one or the other, depending on its version.
    clients = ("httpx", "httpx2") if names & {"fastapi", "starlette"} else ()
    driver = ("psycopg[binary]",) if plan.postgres else ()
    return ("pytest", "pytest-timeout", "coverage>=7.10.6", *clients, *driver)


def known_package(module: str) -> str | None:
    """What to declare for this import, if it is well known."""
    parts = module.lower().split(".")
    return _KNOWN.get(".".join(parts[:2])) or _KNOWN.get(parts[0])


def is_known(package: str) -> bool:
    return name_of(package) in _KNOWN_NAMES


def provides(package: str, module: str) -> bool:
    """A guess from the names alone. Only an install can tell for sure."""
    name, top = name_of(package), canonicalize_name(module.partition(".")[0])
    if known := known_package(module):
        if is_known(name):
            return name == name_of(known)
        return _stem(name) in (_stem(name_of(known)), _stem(top))
    return _stem(name) == _stem(top) or (not is_known(name) and top in name.split("-"))


def any_provides(packages: Iterable[str], module: str) -> bool:
    return any(provides(package, module) for package in packages)


def _stem(name: str) -> str:
    return _AFFIX.sub("", name.removesuffix("-headless").removesuffix("-binary")).replace("-", "")


def invented_packages(report: Report | None) -> set[str]:
    """The normalised names of the declared packages that the index does not have."""
    return _named(report, NO_SUCH_PACKAGE)


def invented_versions(report: Report | None) -> set[str]:
    return _named(report, NO_SUCH_VERSION)


def _named(report: Report | None, template: str) -> set[str]:
    pattern = re.compile(re.escape(template.partition("{")[0]) + r"([\w.-]+)")
    return {
        name_of(found[1])
        for check in (report.checks if report else ())
        if check.name == "install"
        for finding in check.findings
        if (found := pattern.match(finding.message))
    }
