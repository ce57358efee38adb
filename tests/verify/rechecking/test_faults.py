"""A fault seeded in each kind of file is found by the check of that edit, as by a full check."""

import pytest

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.python import frame as python
from engine.stacks.site import frame as site
from engine.verify.rechecking import choose, recheck_tree
from engine.verify.spared import NOTHING
from tests.apps import tree_of
from tests.verify.conftest import Checked, edited
from tests.verify.python.projects import TALLY, TALLY_PLAN
from tests.verify.rechecking.test_choosing import CART, CHECKOUT, report
from tests.verify.site.dice import PLAN, WRITTEN

pytestmark = pytest.mark.full

FAILING = File(b"def test_sums():\n    assert sum([1, 1]) == 3\n", origin="user")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return Settings(_env_file=None, home=tmp_path_factory.mktemp("home"), build_images=False)


def rechecked(kind, before, earlier, tree, settings):
    spared = choose(kind, before, earlier, tree)
    assert spared != NOTHING
    quiet = {"notify": lambda *_, **__: None, "cancel": CancelToken()}
    return recheck_tree(tree, earlier, spared, settings=settings, kind=kind, **quiet)


def faults(found):
    """What failed, and in which files."""
    checks = (*found.checks, *(found.containers.checks if found.containers else ()))
    named = [*((c.name, c) for c in checks), *((need.id, need) for need in found.requirements)]
    return {
        (name, finding.path)
        for name, result in named
        if result.status == "failed"
        for finding in result.findings
    }


def test_a_seeded_edit_of_a_web_app_is_found_either_way(settings):
    sound = tree_of("shop")
    raw = "<p dangerouslySetInnerHTML={{ __html: name }} /><img src={product?.photo ?? ''} />"
    cart = edited(sound, CART, '<div className="min-w-32', f'{raw}<div className="min-w-32')
    edits = [
        {CART: edited(cart, CART, "Place order", "Buy")[CART]},
        {"app/backend/tests/test_own.py": FAILING},
        {
            ACCEPTANCE_PATH: edited(sound, ACCEPTANCE_PATH, '["stock"] == 3', '["stock"] == 9')[
                ACCEPTANCE_PATH
            ]
        },
        {
            "Dockerfile": edited(sound, "Dockerfile", "COPY app/database/", "COPY gone/")[
                "Dockerfile"
            ]
        },
    ]
    # The sound shop passes all, as its own tests show.
    earlier = report().model_copy(update={"environment": None})
    found = [
        faults(rechecked("webapp", sound, earlier, sound | e, settings).executed) for e in edits
    ]
    assert [{name for name, _ in each} for each in found] == [
        {"accessibility", "markup", "R2", "Journey"},
        {"tests"},
        {"R1"},
        {"paths"},
    ]
    seeded = sound | {path: file for edit in edits for path, file in edit.items()}
    assert set().union(*found) == faults(Checked(seeded, settings).report)
    assert choose("webapp", sound, earlier, edited(sound, CHECKOUT, "def ", "deff ")) == NOTHING


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [("python", '== "ccc"', '== "a"'), ("site", 'have_text("7")', 'have_text("8", timeout=200)')],
)
def test_a_seeded_edit_of_another_kind_is_found_either_way(settings, kind, right, wrong):
    sound = (
        python.integrate(TALLY_PLAN, TALLY) if kind == "python" else site.integrate(PLAN, WRITTEN)
    )
    earlier = Checked(sound, settings).report
    assert earlier.verdict == "verified"
    for tree in (
        edited(sound, ACCEPTANCE_PATH, right, wrong),
        {**sound, "tests/test_own.py": FAILING},
    ):
        found, full = (
            rechecked(kind, sound, earlier, tree, settings),
            Checked(tree, settings).report,
        )
        assert faults(found.executed) == faults(full) != set()
        assert "start" in found.carried
    doc = rechecked(kind, sound, earlier, edited(sound, "README.md", "#", "# Our"), settings)
    assert {"install", "tests", "R1"} <= set(doc.carried)
    assert (doc.assumed.verdict, doc.executed.verdict) == ("verified", "unchecked")


def test_a_test_that_no_longer_proves_anything_is_found(settings):
    sound = python.integrate(TALLY_PLAN, TALLY)
    tree = edited(sound, ACCEPTANCE_PATH, 'assert longest("a ccc bb") == "ccc"', 'longest("a")')
    found = rechecked("python", sound, Checked(sound, settings).report, tree, settings)
    assert [(need.id, need.status) for need in found.retried] == [("R2", "unproven")]
