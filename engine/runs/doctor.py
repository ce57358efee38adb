"""Says what will be used on this machine. Nothing is fetched or built, and no model is called."""

import re
from typing import NamedTuple

from .. import llm
from ..core.cancel import CancelToken
from ..core.equipment import Tool, ToolStatus
from ..core.errors import InputError, MissingToolError, SandboxError
from ..core.settings import Settings
from ..sandbox import Sandbox, SandboxInfo, describe_sandbox, open_sandbox
from ..sandbox.browser import driver_problem
from .access import refuse_visitor
from .installing import advice_for
from .request import Request, model_for

_SECONDS = 60
_VERSION = re.compile(r"\d+(\.\d+)+")


class _Program(NamedTuple):
    name: str
    title: str
    product: str
    needed_for: str
    optional: bool
    probe: str
    """A shell line that prints its version, and fails if the checks could not use it."""


def examine_machine(settings: Settings) -> list[Tool]:
    """The programs are looked for inside the sandbox, since that is where they are used."""
    refuse_visitor(settings, "Looking at the server")
    info = describe_sandbox(settings)
    try:
        programs = _inside(settings, info)
    except SandboxError as error:
        info = SandboxInfo(problem=str(error))
        programs = _inside(settings, info)
    return [_sandbox(info), *map(_driven, programs), _engine(settings)]


def examine_model(request: Request, settings: Settings) -> Tool:
    """A key is only said to be there. Whether it works takes a call."""
    refuse_visitor(settings, "Looking at the server")
    about = {"name": "model", "title": "Model", "needed_for": "designing and writing projects"}
    try:
        choice, _ = model_for(request, request.choice, settings)
    except InputError as error:
        return Tool.model_validate({**about, "status": "missing", "advice": str(error)})
    provider = next(each for each in llm.describe_providers() if each.id == choice.provider)
    status, advice, model = "ready", "", choice.model
    if provider.id == "builtin":
        from ..llm.builtin.weights import downloaded

        there = downloaded(model, settings.cache)
        status, model = "ready" if there else "on_first_use", there or model
        advice = "" if there else "It is downloaded when it is first needed. "
        advice += "For a stronger one, set OPENAI_API_KEY, GOOGLE_API_KEY or ANTHROPIC_API_KEY."
    if settings.hosted and llm.shared_offer(settings) is None:
        advice = f"Visitors are offered no model, and must bring their own key. {advice}".strip()
    found = f"{provider.label}: {model or provider.default_model or 'the model that it serves'}"
    return Tool.model_validate({**about, "status": status, "found": found, "advice": advice})


def _sandbox(info: SandboxInfo) -> Tool:
    later = "Its image is made on first use, which takes a few minutes." if info.kind else ""
    return Tool(
        name="sandbox",
        title="Sandbox",
        status="missing" if info.problem else "ready" if info.ready else "on_first_use",
        found=f"{info.engine}, image {info.image}" if info.engine else info.kind or "",
        needed_for="running any check or preview",
        advice=info.problem or ("" if info.ready else later),
    )


def _programs() -> tuple[_Program, ...]:
    from ..stacks.webapp.checks import NODE_PROBE
    from ..verify.containers.parsing import FIND_COMPOSE
    from ..verify.postgres import FIND_POSTGRES

    pages, apps = "checking web apps and sites", "installing and building web apps"
    postgres = f'folder=$({FIND_POSTGRES}) && "$folder/postgres" --version'
    compose = f'found=$({FIND_COMPOSE}) && "$found" version --short'
    node = f"({NODE_PROBE}) >/dev/null && node --version"
    return (
        _Program("browser", "Browser", "Chromium", pages, False, "chromium --version"),
        _Program("node", "Node.js", "Node.js", apps, False, node),
        _Program("postgres", "PostgreSQL", "PostgreSQL", "projects on PostgreSQL", True, postgres),
        _Program("compose", "Compose", "Docker Compose", "checking container files", True, compose),
    )


def _inside(settings: Settings, info: SandboxInfo) -> list[Tool]:
    if info.problem:
        return [_tool(one, "unknown", advice="It needs a sandbox first.") for one in _programs()]
    if not info.ready:
        found = "the one in the sandbox's image"
        return [_tool(one, "on_first_use", found) for one in _programs()]
    with open_sandbox(settings, CancelToken()) as sandbox:
        return [_probed(sandbox, one, info) for one in _programs()]


def _probed(sandbox: Sandbox, program: _Program, info: SandboxInfo) -> Tool:
    result = sandbox.run(f"({program.probe}) 2>/dev/null", timeout=_SECONDS)
    if result.exit_code:
        advice = advice_for(program.name, image=info.image)
        return _tool(program, "missing", advice=f"It is missing or too old. {advice}")
    version = _VERSION.search(result.output)
    return _tool(program, "ready", f"{program.product} {version[0] if version else ''}".strip())


def _driven(tool: Tool) -> Tool:
    """The browser is of no use without its driver, which runs on this machine."""
    if tool.name != "browser" or not (problem := driver_problem()):
        return tool
    advice = f"{tool.advice}\n{problem}".strip()
    return tool.model_copy(update={"status": "missing", "found": "", "advice": advice})


def _tool(program: _Program, status: ToolStatus, found: str = "", advice: str = "") -> Tool:
    return Tool(
        name=program.name,
        title=program.title,
        status=status,
        found=found,
        needed_for=program.needed_for,
        optional=program.optional,
        advice=advice,
    )


def _engine(settings: Settings) -> Tool:
    from ..sandbox.docker import engine, image
    from ..stacks.webapp.containers.images import BASES

    program = _Program("images", "Base images", "", "building and starting containers", True, "")
    if settings.hosted:
        return _tool(program, "missing", advice="Hosted mode builds no images.")
    if not settings.build_images or settings.sandbox == "none":
        return _tool(program, "missing", advice="The settings turn these builds off.")
    try:
        found = engine.probe()
        with engine.connect() as api:
            lacking = [name for name in BASES if not image.exists(api, name)]
    except MissingToolError as error:
        return _tool(program, "missing", advice=str(error))
    if lacking:
        pulls = " && ".join(f"docker pull {name}" for name in lacking)
        return _tool(program, "missing", found, f"Get them with: {pulls}")
    return _tool(program, "ready", found)
