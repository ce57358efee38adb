"""Reads what a project declares, from whichever files it declares it in. Nothing is run."""

import ast
import configparser
import posixpath
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...core.errors import InputError
from ...core.report import Finding
from ...core.text import decode
from ...core.tree import Tree
from .packages import logical_lines, name_of, requirement
from .syntax import last_name, parsed, text_of

Use = Literal["run", "test", "other", "constraint"]

LOCK_PATH = "requirements.lock"
REQUIREMENTS_PATHS: dict[str, Use] = {
    "requirements.txt": "run",
    "requirements-dev.txt": "test",
    LOCK_PATH: "constraint",
}
TEST_GROUP = re.compile(r"(hatch-|unit-?)?test(s|ing)?([-_]?(deps|dependencies))?|dev(elop\w*)?")
_LIST_NAME = re.compile(r"((?:[\w-]+/)?)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.txt")
_INCLUDE = re.compile(r"(-r|-c|--requirement[= ]|--constraint[= ]) ?(\S+)")
_ITSELF = re.compile(r"(-e ?|--editable[= ])?(file:)?\./?(\[[\w, -]*\])?")
_INLINE = re.compile(r"^# /// script\n((?:#.*\n)+?)# ///$", re.MULTILINE)


@dataclass(frozen=True)
class Need:
    text: str
    use: Use
    path: str
    line: int | None = None
    group: str = ""
    """The extra or dependency group that it is in."""

    @property
    def name(self) -> str:
        return name_of(self.text)


@dataclass
class Manifest:
    needs: list[Need] = field(default_factory=list)
    """As they are written, so some may be addresses or paths."""
    problems: list[Finding] = field(default_factory=list)
    name: str = ""
    packaged: bool = False
    """It is meant to be installed itself."""
    computed: bool = False
    """Its requirements are known for sure only once it is built."""
    builders: list[str] = field(default_factory=lambda: ["setuptools", "wheel"])
    python: str = ""
    scripts: dict[str, str] = field(default_factory=dict)
    other_index: bool = False


def read_manifest(tree: Tree, *, ours: bool) -> Manifest:
    manifest = Manifest()
    if ours:
        for path, use in REQUIREMENTS_PATHS.items():
            _list(manifest, tree, path, use, set())
        return manifest
    _pyproject(manifest, tree)
    _setuptools(manifest, tree)
    _others(manifest, tree)
    own = any(need.use == "run" for need in manifest.needs)
    lists = [found for path in sorted(tree) if (found := _LIST_NAME.fullmatch(path))]
    nested = not own and not manifest.packaged and "requirements.txt" not in tree
    for found in lists:
        folder, words = found[1], set(re.split(r"[-_./]", found[2])) - {"requirements"}
        if any(map(TEST_GROUP.fullmatch, words or {folder.rstrip("/")})):
            use = "test"
        elif words - {"base", "common", "main", "prod"} or (folder and not nested):
            use = "other"
        else:
            # Beside a package's own metadata, such a file holds its developers' pins.
            use = "test" if own and manifest.packaged else "run"
        _list(manifest, tree, found[0], "other" if folder.startswith("doc") else use, set())
    _own_extras(manifest)
    return manifest


def _list(manifest: Manifest, tree: Tree, path: str, use: Use, seen: set[str]) -> None:
    if path in seen or path not in tree:
        return
    seen.add(path)
    for number, line in logical_lines(_text(manifest, tree, path)):
        _line(manifest, tree, Need(line, use, path, number), seen)


def _line(manifest: Manifest, tree: Tree, need: Need, seen: set[str]) -> None:
    if found := _INCLUDE.fullmatch(need.text):
        other = posixpath.normpath(posixpath.join(posixpath.dirname(need.path), found[2]))
        if other not in tree:
            manifest.needs.append(need)
        elif "-c" not in found[1]:
            _list(manifest, tree, other, need.use, seen)
        elif need.use != "other":
            _list(manifest, tree, other, "constraint", seen)
    elif (found := _ITSELF.fullmatch(need.text)) and manifest.name:
        manifest.needs.append(replace(need, text=manifest.name + (found[3] or "")))
    elif re.match(r"-[if]|--(extra-)?index-url|--find-links", need.text):
        manifest.other_index = True
    elif not need.text.startswith("--") or need.text.startswith("--editable"):
        manifest.needs.append(need)


def _add(manifest: Manifest, tree: Tree, path: str, lines: object, group: str | None) -> None:
    """`group` is None for what the project always needs."""
    tested = TEST_GROUP.fullmatch(group or "")
    use: Use = "run" if group is None else "test" if tested else "other"
    written = text_of(tree[path].data)
    if isinstance(lines, str):
        lines = [line for _, line in logical_lines(lines)]
    for text in lines if isinstance(lines, list | tuple) else ():
        if isinstance(text, str) and text.strip():
            start = re.escape(re.split(r"[^\w.-]", text)[0])
            found = re.search(rf"""(["']|^[ \t]*){start}(?![\w.-])""", written, re.MULTILINE)
            line = written.count("\n", 0, found.start()) + 1 if found else None
            _line(manifest, tree, Need(text.strip(), use, path, line, group or ""), set())


def _pyproject(manifest: Manifest, tree: Tree) -> None:
    path = "pyproject.toml"
    document = _toml(manifest, tree, path)
    if not document:
        return
    project, tool = _table(document, "project"), _table(document, "tool")
    poetry = _table(tool, "poetry")
    manifest.name = str(project.get("name") or poetry.get("name") or "")
    manifest.python = str(project.get("requires-python", ""))
    for owner in (project, poetry):
        manifest.scripts |= {name: str(to) for name, to in _table(owner, "scripts").items()}
    if isinstance(builders := _table(document, "build-system").get("requires"), list):
        manifest.builders = [str(builder) for builder in builders]
    installed = manifest.scripts or any(each.startswith("src/") for each in tree)
    manifest.packaged = bool("build-system" in document or (project and installed)) and not (
        poetry.get("package-mode") is False or _table(tool, "uv").get("package") is False
    )
    manifest.computed = "dependencies" in str(project.get("dynamic")) or not (project or poetry)

    _add(manifest, tree, path, project.get("dependencies"), None)
    groups = _table(document, "dependency-groups")
    for name, lines in (
        *_table(project, "optional-dependencies").items(),
        *((name, _with_included(groups, name, set())) for name in groups),
        *_table(tool, "pdm", "dev-dependencies").items(),
        ("dev", _table(tool, "uv").get("dev-dependencies")),
        ("test", _table(tool, "tox", "env_run_base").get("deps")),
    ):
        _add(manifest, tree, path, lines, name)
    for name in (environments := _table(tool, "hatch", "envs")):
        for key in ("dependencies", "extra-dependencies"):
            lines = _table(environments, name).get(key)
            _add(manifest, tree, path, lines, "dev" if name == "default" else name)
    _keyed(manifest, tree, path, _table(poetry, "dependencies"), None)
    _keyed(manifest, tree, path, _table(poetry, "dev-dependencies"), "dev")
    for name in _table(poetry, "group"):
        _keyed(manifest, tree, path, _table(poetry, "group", name, "dependencies"), name)
    elsewhere = {name_of(name) for name in _table(tool, "uv", "sources")} - {name_of(manifest.name)}
    manifest.needs = [
        replace(need, text=f"{need.name} @ tool.uv.sources") if need.name in elsewhere else need
        for need in manifest.needs
    ]
    manifest.other_index |= "source" in poetry or "index" in _table(tool, "uv")


def _with_included(groups: dict[str, Any], name: str, seen: set[str]) -> list[Any]:
    if name in seen or not isinstance(groups.get(name), list):
        return []
    seen.add(name)
    lines = []
    for item in groups[name]:
        included = str(item.get("include-group")) if isinstance(item, dict) else None
        lines += _with_included(groups, included, seen) if included else [item]
    return lines


def _keyed(
    manifest: Manifest, tree: Tree, path: str, table: dict[str, Any], group: str | None
) -> None:
    """Poetry's and Pipenv's form: a table by name."""
    for name, value in table.items():
        detail = value if isinstance(value, dict) else {"version": value}
        version = _specifier(detail.get("version"))
        if name == "python":
            manifest.python = version
            continue
        extras = detail.get("extras")
        text = name + (f"[{','.join(map(str, extras))}]" if isinstance(extras, list) else "")
        place = detail.get("git") or detail.get("path") or detail.get("url")
        text += f" @ {place}" if place else version
        markers = [f"({detail['markers']})"] if "markers" in detail else []
        for clause in filter(None, _specifier(detail.get("python")).split(",")):
            markers.append(re.sub(r"([<>=!~]+)(.*)", r'python_version \1 "\2"', clause))
        if "platform" in detail:
            markers.append(f'sys_platform == "{detail["platform"]}"')
        text += f" ; {' and '.join(markers)}" if markers else ""
        _add(manifest, tree, path, [text], "optional" if detail.get("optional") else group)


def _specifier(version: object) -> str:
    """Poetry's carets and tildes in standard form. A choice of ranges becomes any version."""
    if not isinstance(version, str) or "|" in version:
        return ""
    clauses = []
    for sign, number in re.findall(r"([\^~<>=!]*) *(\d[\w.*+!]*)", version):
        parts = [int(part[:9]) for part in re.findall(r"\d+", number)[:3]]
        if sign == "^":
            kept = next((n for n, part in enumerate(parts) if part), len(parts) - 1)
        elif sign == "~":
            kept = min(1, len(parts) - 1)
        else:
            clauses.append(("==" if sign in ("", "=") else sign) + number)
            continue
        clauses += [f">={number}", "<" + ".".join(map(str, [*parts[:kept], parts[kept] + 1]))]
    return ",".join(clauses)


def _setuptools(manifest: Manifest, tree: Tree) -> None:
    config = read_ini(tree, "setup.cfg")
    declared = {**config.get("metadata", {}), **config.get("options", {})}
    declared["extras_require"] = config.get("options.extras_require")
    declared["entry_points"] = config.get("options.entry_points")
    for path, options in (("setup.cfg", declared), ("setup.py", _setup_arguments(tree))):
        if options is None or (path == "setup.cfg" and "options" not in config):
            continue
        manifest.packaged = manifest.computed = True
        manifest.name = manifest.name or str(options.get("name") or "project")
        manifest.python = manifest.python or str(options.get("python_requires") or "")
        if not str(options.get("install_requires")).strip().startswith("file:"):
            _add(manifest, tree, path, options.get("install_requires"), None)
        _add(manifest, tree, path, options.get("tests_require"), "test")
        for extra, lines in _table(options, "extras_require").items():
            if not str(lines).strip().startswith("file:"):
                _add(manifest, tree, path, lines, str(extra))
        if isinstance(builders := options.get("setup_requires"), list):
            manifest.builders += map(str, builders)
        scripts = str(_table(options, "entry_points").get("console_scripts"))
        manifest.scripts |= dict(re.findall(r"(\w[\w.-]*) *= *([\w.]+:[\w.]+)", scripts))


def _setup_arguments(tree: Tree) -> dict[str, Any] | None:
    """Those of setup.py's call that are plain values, or names for plain values."""
    nodes = list(ast.walk(m)) if "setup.py" in tree and (m := parsed(tree["setup.py"].data)) else []
    calls = [node for node in nodes if isinstance(node, ast.Call) and last_name(node) == "setup"]
    if not calls or not re.search(rb"setuptools|distutils", tree["setup.py"].data):
        return None
    named = {last_name(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    arguments = {}
    for keyword in calls[-1].keywords:
        value = keyword.value
        with suppress(ValueError, TypeError, RecursionError):
            value = named.get(value.id, value) if isinstance(value, ast.Name) else value
            arguments[keyword.arg or ""] = ast.literal_eval(value)
    return arguments


def _others(manifest: Manifest, tree: Tree) -> None:
    pipfile = _toml(manifest, tree, "Pipfile")
    _keyed(manifest, tree, "Pipfile", _table(pipfile, "packages"), None)
    _keyed(manifest, tree, "Pipfile", _table(pipfile, "dev-packages"), "dev")
    if tox := read_ini(tree, "tox.ini").get("testenv"):
        lines = [line for _, line in logical_lines(tox.get("deps", ""))]
        _add(manifest, tree, "tox.ini", [line for line in lines if requirement(line)], "test")
        if manifest.name and (extras := re.findall(r"^[\w-]+$", tox.get("extras", ""), re.M)):
            _add(manifest, tree, "tox.ini", [f"{manifest.name}[{','.join(extras)}]"], "test")
    for path in (path for path in tree if path.endswith(".py") and b"# ///" in tree[path].data):
        if found := _INLINE.search(text_of(tree[path].data)):
            with suppress(tomllib.TOMLDecodeError):
                lines = tomllib.loads(re.sub(r"(?m)^# ?", "", found[1])).get("dependencies", [])
                _add(manifest, tree, path, lines, "script" if manifest.packaged else None)


def _own_extras(manifest: Manifest) -> None:
    """A project may ask for its own extras, which the index must not be asked for."""
    own = name_of(manifest.name)
    waiting = [need for need in manifest.needs if own and need.name == own]
    groups = list(manifest.needs)
    manifest.needs = [need for need in manifest.needs if need not in waiting]
    seen = set()
    while waiting:
        asking = waiting.pop()
        found = requirement(asking.text)
        for need in groups if found and asking.use in ("run", "test") else ():
            if found and need.group in found.extras and (need, asking.use) not in seen:
                seen.add((need, asking.use))
                (waiting if need.name == own else manifest.needs).append(
                    replace(need, use=asking.use)
                )


def read_ini(tree: Tree, path: str) -> dict[str, dict[str, Any]]:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text_of(tree[path].data) if path in tree else "")
    return {name: dict(parser[name]) for name in parser.sections()}


def _toml(manifest: Manifest, tree: Tree, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(manifest, tree, path)) if path in tree else {}
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        message = f"This is not valid TOML: {error}."
        manifest.problems.append(Finding(path=path, line=at and int(at[1]), message=message))
        return {}


def _text(manifest: Manifest, tree: Tree, path: str) -> str:
    try:
        return decode(tree[path].data, path)
    except InputError as error:
        manifest.problems.append(Finding(path=path, message=str(error)))
        return ""


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
