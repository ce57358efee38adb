"""What is left out after an edit. Nothing is run here."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.recheck import Recheck
from engine.core.report import Aside, Check, Report, RequirementResult
from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.checks import STEPS
from engine.stacks.webapp.frame import COMMANDS
from engine.verify.rechecking import carry, choose
from engine.verify.rechecking.reads import ENVIRONMENT, READS
from engine.verify.spared import NOTHING
from tests.apps import tree_of
from tests.verify.conftest import appended, edited

CART = "app/frontend/src/screens/CartScreen.tsx"
BADGE = "app/frontend/src/components/ui/Badge.tsx"
CHECKOUT = "app/backend/server/features/checkout.py"
NAMES = [step.name for step in STEPS]
ALL = {*NAMES, "containers", *(step.name for step in ENVIRONMENT)}
NEEDS = {"R1", "R2", "R3", "R4", "R5"}
OF_THE_SERVER = {"tests", "api", "access", "inputs", "env-tools"}
shop = cache(lambda: tree_of("shop"))


def report(statuses=(), needs=()):
    def checks(steps):
        known = dict(statuses)
        return [Check(name=s.name, title="", status=known.get(s.name, "passed")) for s in steps]

    return Report(
        checks=checks(STEPS),
        commands=COMMANDS,
        requirements=[
            RequirementResult(id=need, text="", status=dict(needs).get(need, "proven"))
            for need in sorted({*NEEDS, *dict(needs)})
        ],
        containers=Aside(status="not_built", summary=""),
        environment=Aside(status="runs", summary="", checks=checks(ENVIRONMENT)),
    )


def touched(tree, *paths):
    """A file that is not there is added."""
    for path in paths:
        file = tree.get(path, File(b""))
        tree = {**tree, path: replace(file, data=file.data + b"\n", origin="user")}
    return tree


def after(tree, earlier=None, before=None):
    return choose("webapp", before or shop(), earlier or report(), tree)


@pytest.mark.parametrize(
    ("path", "run"),
    [
        ("README.md", set()),
        ("docs/notes.md", set()),
        ("app/backend/tests/test_own.py", {"install", "types", "tests"}),
        ("tests/test_journey.py", {"install", "build", "journey"}),
        ("Dockerfile", {"install", "build", "start", "containers"}),
        ("env/README.md", {step.name for step in ENVIRONMENT}),
        (BADGE, ALL - OF_THE_SERVER),
        *((path, ALL) for path in (CHECKOUT, "app/database/demo.json", "scripts/start")),
        *((path, ALL) for path in ("app/frontend/package.json", "design/spec.api.json", "what")),
    ],
)
def test_what_reads_a_file_runs_whether_it_is_edited_added_or_deleted(path, run):
    there = touched(shop(), path)
    gone = {other: file for other, file in shop().items() if other != path}
    for before, tree in ((shop(), there), (gone, there), (there, gone)):
        assert ALL - after(tree, before=before).checks == run


def test_a_file_that_names_another_reads_it():
    before = appended(shop(), CHECKOUT, "TERMS = 'README.md'\n")
    assert after(touched(before, "README.md"), before=before) == NOTHING
    before = appended(shop(), CHECKOUT, "PAGES = ROOT / 'frontend'\n")
    assert after(touched(before, BADGE), before=before) == NOTHING


def test_the_back_ends_tests_do_not_read_the_others():
    before = touched(shop(), "app/backend/tests/api/test_products.py")
    assert "tests" in after(touched(before, ACCEPTANCE_PATH), before=before).checks


def test_nothing_is_known_of_others_projects_or_under_the_users_scripts():
    before = touched(shop(), "scripts/test")
    assert after(touched(before, "README.md"), before=before) == NOTHING
    theirs = {"a.py": File(b""), "README.md": File(b"")}
    assert choose("python", theirs, report(), touched(theirs, "README.md")) == NOTHING


def test_an_edited_test_proves_only_its_own_requirement_again():
    spared = after(edited(shop(), ACCEPTANCE_PATH, "refused(409)", "refused(400)"))
    assert spared.proofs == NEEDS - {"R1"}
    assert [test.partition("::")[2][:7] for test in spared.only_tests] == ["test_r1"] * 2
    for shared in ("LIMIT = 1\n", "class TestMore:\n    def test_r1(self): ...\n", "def (\n"):
        spared = after(appended(shop(), ACCEPTANCE_PATH, shared))
        assert (spared.proofs, spared.only_tests) == (set(), ())


@pytest.mark.parametrize(
    ("added", "settled"),
    [
        ("", {"R1", "R3", "R4"}),
        ("def test_r1_x(user):\n    user.request('GET', f'/api/{1}')", {"R1", "R3", "R4"}),
        ("def test_r1_x(user):\n    user.request('GET', '/')", {"R3", "R4"}),
        (
            "def go(u):\n    u.open()\ndef on(u):\n    go(u)\ndef test_r3_x(u):\n    on(u)",
            {"R1", "R4"},
        ),
        ("@fixture\ndef cart(user):\n    user.open()\ndef test_r4_x(cart): ...", {"R1", "R3"}),
        ("@fixture(autouse=True)\ndef cart(user):\n    user.open()", set()),
        ("from helpers import go", set()),
    ],
)
def test_a_front_end_edit_spares_only_the_tests_that_cannot_reach_a_page(added, settled):
    before = appended(shop(), ACCEPTANCE_PATH, f"\n{added}\n")
    assert after(touched(before, BADGE), before=before).proofs == settled


@pytest.mark.parametrize(
    ("added", "stays"),
    [
        ("const sizes = [1, 2];\nconst twice = (n: number) => Math.abs(n);", True),
        ('import "./cart.css";', False),
        ('document.title = "Cart";', False),
        ("const started = localStorage.clear();", False),
    ],
)
def test_an_edit_stays_within_a_page_unless_loading_it_does_something(added, stays):
    assert after(appended(shop(), CART, added)).only_screens == ({CART} if stays else set())


def test_a_page_that_another_imports_is_not_on_its_own():
    before = appended(shop(), BADGE, 'import "@/screens/CartScreen";\n')
    assert not after(touched(before, CART), before=before).only_screens


def test_what_failed_runs_again_with_all_that_it_takes_from():
    tree = touched(shop(), "README.md")
    assert {"inputs", "api", "access", "pages"} <= ALL - after(
        tree, report({"inputs": "failed"})
    ).checks
    spared = after(tree, report(needs={"R2": "failed", "R3": "unproven"}))
    assert (ALL - spared.checks, spared.proofs) == (
        {"install", "build", "journey"},
        {"R1", "R4", "R5"},
    )
    assert after(tree, report(needs={"Journey": "failed"})).only_tests == ()


PATHS = st.sets(
    st.sampled_from(
        [
            *("README.md", "Dockerfile", "env/README.md", CART, BADGE, CHECKOUT, ACCEPTANCE_PATH),
            *("tests/conftest.py", "tests/test_journey.py", "app/backend/tests/test_own.py"),
        ]
    ),
    min_size=1,
    max_size=2,
)
STATUSES = st.dictionaries(
    st.sampled_from(NAMES), st.sampled_from(["failed", "skipped"]), max_size=2
)


@settings(max_examples=40, deadline=None)
@given(PATHS, PATHS, STATUSES)
def test_the_choice_is_safe_whatever_was_edited(some, more, statuses):
    earlier, reads = report(statuses), READS["webapp"]
    tree = touched(shop(), *some)
    spared, less = after(tree, earlier), after(touched(tree, *more), earlier)
    assert less.checks <= spared.checks
    assert less.proofs <= spared.proofs
    assert after(touched(tree, "unheard/of"), earlier) == NOTHING
    assert spared.checks.isdisjoint(statuses)
    for step in reads.steps:
        if step.name in spared.checks:
            assert set(reads.by_check[step.name]).isdisjoint(map(reads.area_of, some))
        else:
            assert spared.checks.isdisjoint(step.needs)

    ran = tuple(check for check in report().checks if check.name not in spared.checks)
    found = carry(report().model_copy(update={"checks": ran}), earlier, spared)
    assert [check.name for check in found.assumed.checks] == NAMES
    passed = {check.name for check in found.executed.checks if check.status == "passed"}
    assert passed == set(NAMES) - spared.checks - set(found.narrowed)
    assert (found.executed.verdict == "verified") == found.is_full
    assert Recheck.model_validate_json(found.model_dump_json()) == found
