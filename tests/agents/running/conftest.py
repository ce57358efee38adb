"""The tools that execute share one real sandbox."""

from contextlib import ExitStack, nullcontext

import pytest

from engine.agents.tools import open_bench
from engine.agents.workspace import Workspace
from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.sandbox import open_sandbox
from tests.agents.running.shop import TREE
from tests.agents.test_tools import call, lint


@pytest.fixture(scope="package")
def sandbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    with open_sandbox(Settings(home=folder, cache=folder), CancelToken()) as opened:
        assert opened.run("uv venv -q --python python3", timeout=60).exit_code == 0
        yield opened


@pytest.fixture
def workspace():
    return Workspace(
        dict(TREE),
        may_write=lambda path: not path.startswith(("tests/", "scripts/")),
        objection=lambda path, old, new, tree: "No elisions." if "as before" in new else None,
    )


@pytest.fixture
def tools(sandbox, workspace, settings):
    """Opens a bench on the shared sandbox, which holds TREE and nothing else but .venv."""
    sandbox.run("find . -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +", timeout=60)
    sandbox.put(TREE)
    with ExitStack() as stack:

        def opened(cancel=None, **changed):
            bench = stack.enter_context(
                open_bench(
                    workspace,
                    machine=lambda: nullcontext(sandbox),
                    lint=lint,
                    settings=settings.model_copy(update=changed),
                    cancel=cancel or CancelToken(),
                )
            )
            return lambda name, **arguments: bench.use(call(name, **arguments))

        yield opened


@pytest.fixture
def use(tools):
    return tools()


@pytest.fixture
def shell(use):
    return lambda command, **more: use("shell", command=command, **more)
