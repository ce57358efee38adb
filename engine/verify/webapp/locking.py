"""Adds the npm packages that custom pages import, pinned so that they install as checked."""

import json
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from ...core.cancel import CancelToken
from ...core.errors import MissingToolError
from ...core.settings import Settings
from ...core.tree import File, Tree
from ...sandbox import Sandbox, open_sandbox
from ...stacks.webapp.checks import LOCK_PATH, PACKAGE_PATH
from ...stacks.webapp.source.screens import package_of
from ..trial import Failed
from .manifests import installable

_FOLDER = PACKAGE_PATH.rpartition("/")[0]
_GROUPS = ("dependencies", "devDependencies")
# Nothing is unpacked or run. With no git, no dependency's repository is fetched and built either.
_ADD = (
    f"cd {_FOLDER} && npm install --package-lock-only --ignore-scripts --git=false --save-exact "
    "--omit-lockfile-registry-resolved --no-audit --no-fund --fetch-retries=1"
)


def lock_frontend(
    tree: Tree, packages: Iterable[str], *, settings: Settings, cancel: CancelToken
) -> dict[str, str]:
    """The new texts of package.json and its lock, or nothing if no package could be added.

    One that is unknown, or does not fit the others, is left out. The type check then says so.
    """
    wanted = sorted({name for name in packages if name and package_of(name) == name})
    try:
        manifests = installable(tree)
        own = json.loads(manifests[PACKAGE_PATH].data)
        wanted = [name for name in wanted if all(name not in own.get(g, ()) for g in _GROUPS)]
        if not wanted:
            return {}
        with open_sandbox(settings, cancel) as sandbox:
            locked = _locked(sandbox, manifests, wanted, settings.install_timeout)
    except (Failed, MissingToolError):
        return {}
    if locked is manifests:
        return {}
    package, added = json.loads(tree[PACKAGE_PATH].data), json.loads(locked[PACKAGE_PATH].data)
    package |= {group: added[group] for group in _GROUPS if group in added}
    lock = json.loads(locked[LOCK_PATH].data)
    for entry in lock["packages"].values():
        entry.pop("resolved", None)
    return {
        path: json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        for path, document in ((PACKAGE_PATH, package), (LOCK_PATH, lock))
    }


def _locked(sandbox: Sandbox, manifests: Tree, wanted: Sequence[str], timeout: float) -> Tree:
    for name in wanted:
        about = _about(sandbox, name, timeout)
        if not about or not (more := _with(sandbox, manifests, name, "--save-prod", timeout)):
            continue
        manifests = more
        if not (
            about.keys() & {"types", "typings"} or '"types' in json.dumps(about.get("exports"))
        ):
            types = "@types/" + name.removeprefix("@").replace("/", "__")
            # A deprecated one is a stub, left behind when the package took over its own types.
            if (about := _about(sandbox, types, timeout)) and "deprecated" not in about:
                manifests = _with(sandbox, manifests, types, "--save-dev", timeout) or manifests
    return manifests


def _about(sandbox: Sandbox, name: str, timeout: float) -> dict[str, Any]:
    """Empty for a package that the registry does not have."""
    keys = "name version types typings exports deprecated"
    command = f"npm view --json --fetch-retries=1 {shlex.quote(name)} {keys} > about/package.json"
    if sandbox.run(f"mkdir -p about && {command}", timeout=timeout, network=True).exit_code:
        return {}
    try:
        about = json.loads(sandbox.get("about")["about/package.json"].data)
    except (KeyError, ValueError):
        return {}
    return about if isinstance(about, dict) else {}


def _with(sandbox: Sandbox, manifests: Tree, name: str, group: str, timeout: float) -> Tree | None:
    """None if npm refuses it, or if it brings in anything that the install check would refuse."""
    sandbox.put(manifests)
    if sandbox.run(f"{_ADD} {group} {shlex.quote(name)}", timeout=timeout, network=True).exit_code:
        return None
    files = sandbox.get(_FOLDER)
    more = {**manifests, **{path: File(files[path].data) for path in (PACKAGE_PATH, LOCK_PATH)}}
    try:
        installable(more)
    except Failed:
        return None
    return more
