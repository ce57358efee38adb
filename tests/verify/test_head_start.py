import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import SandboxError
from engine.stacks.webapp.checks import PACKAGE_PATH, STEPS
from engine.stacks.webapp.choice import PAIRS, Stack
from engine.stacks.webapp.frame import render, stock_manifests
from engine.verify import check_tree
from engine.verify.spared import Spared
from engine.verify.trial import Skipped
from engine.verify.webapp import head_start, tools
from tests.verify.conftest import NOTES, edited, frame


@pytest.mark.parametrize(("backend", "database"), PAIRS)
def test_every_frame_has_its_stacks_stock_manifests(backend, database):
    stack = Stack(backend=backend, database=database)
    stock, tree = stock_manifests(stack), render(NOTES.model_copy(update=dict(stack)))
    assert {path: tree[path] for path in stock} == stock


@pytest.fixture
def installs(monkeypatch):
    """The sandboxes that were installed in. An exception put in first is raised in its turn."""
    seen = []

    def install_packages(trial):
        if seen and isinstance(seen[0], Exception):
            raise seen.pop()
        seen.append(trial.sandbox)
        trial.log.append(f"install {len(seen)}")
        return {}

    for module in (head_start, tools):
        monkeypatch.setattr(module, "install_packages", install_packages)
    return seen


def install_log(tree, settings, begun):
    spared = Spared(checks=frozenset({"containers", *(step.name for step in STEPS[1:])}))
    quiet = {"notify": lambda *_, **__: None, "cancel": CancelToken()}
    evidence = check_tree(tree, settings=settings, spared=spared, head_start=begun, **quiet)
    [install] = evidence.report.checks
    assert install.status == "passed"
    return install.log


def test_only_the_first_check_takes_it_over(settings, installs):
    begun = head_start.HeadStart(Stack(), settings)
    assert [install_log(frame(), settings, begun) for _ in range(2)] == ["install 1", "install 2"]
    assert installs[0] is not installs[1]


def test_other_manifests_are_installed_afresh(settings, installs):
    begun = head_start.HeadStart(Stack(), settings)
    assert begun.fits(frame())
    begun._installed.result()
    tree = edited(frame(), PACKAGE_PATH, '"clsx"', '"other"')
    assert install_log(tree, settings, begun) == "install 2"
    assert installs[0] is not installs[1]


def test_an_outage_during_the_design_is_not_held_against_the_check(settings, installs):
    installs.append(Skipped("The package index could not be reached."))
    assert install_log(frame(), settings, head_start.HeadStart(Stack(), settings)) == "install 1"


def test_a_sandbox_that_died_while_it_waited_is_replaced(settings, installs, monkeypatch):
    def gone(*_, **__):
        raise SandboxError("The engine has restarted.")

    begun = head_start.HeadStart(Stack(), settings)
    begun._installed.result()
    monkeypatch.setattr(installs[0], "run", gone)
    assert install_log(frame(), settings, begun) == "install 2"
    assert installs[0] is not installs[1]
