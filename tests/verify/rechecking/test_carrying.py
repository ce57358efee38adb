"""What is carried over of the environment and the containers, with their checks faked."""

import pytest

from engine.core.cancel import CancelToken
from engine.verify import Evidence
from engine.verify.environment import Checked
from engine.verify.rechecking import carrying
from tests.verify.rechecking.test_choosing import BADGE, after, report, shop, touched


@pytest.fixture
def recheck(monkeypatch, settings):
    def without(spared, found):
        left = tuple(check for check in found.checks if check.name not in spared.checks)
        return found.model_copy(update={"checks": left})

    def check_tree(_, *, spared, **__):
        containers = None if "containers" in spared.checks else report().containers
        asides = {"containers": containers, "environment": None}
        return Evidence(report=without(spared, report()).model_copy(update=asides))

    def check_environment(tree, _, *, spared, **__):
        return Checked(without(spared, report().environment), tree)

    def recheck(path):
        tree = touched(shop(), path)
        given = {"settings": settings, "notify": print, "cancel": CancelToken()}
        return carrying.recheck_tree(tree, report(), after(tree), kind="webapp", **given)

    monkeypatch.setattr(carrying, "check_tree", check_tree)
    monkeypatch.setattr(carrying, "check_environment", check_environment)
    return recheck


def test_a_part_that_is_carried_whole_has_not_been_shown_to_run(recheck):
    found = recheck("README.md")
    assert (found.assumed, found.ran, found.retried) == (report(), [], [])
    assert {aside.status for aside in found.executed.asides.values()} == {"unchecked"}


def test_the_front_end_affects_only_the_environments_browser(recheck):
    found = recheck(BADGE)
    assert found.assumed == report()
    environment = found.executed.environment
    assert [check.status for check in environment.checks] == ["passed", "skipped", "passed"]
    assert (environment.status, found.executed.containers.status) == ("unchecked", "not_built")
