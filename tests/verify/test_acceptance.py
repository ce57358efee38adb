"""Running tests and proving requirements, with a real pytest in the real sandbox."""

import pytest

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import open_sandbox
from engine.stacks.acceptance import failing_tests, with_expected_failures
from engine.stacks.plan import ACCEPTANCE_PATH, Plan
from engine.verify.acceptance import Case, judge, prove, run_tests, unproven
from engine.verify.trial import Failed, Trial

PYTEST = ".venv/bin/python -m pytest"
CODE = """\
def add(a, b): return a + b
def refuse(n): raise ValueError(n)
def spare(): return 1
def words(): return ["a"]
def ready(): return True
def table(): return {"a": 1}
def half(n): return n // 0
def guarded(): assert spare(); return 2
def banner(): return "hello"
TABLE = dict(table())
seen = []
"""
HEAD = "import pytest\nimport sums\n"


def disabled(path, text, names):
    """The same size as the original, which a stale compiled file would not notice."""
    lines = text.split("\n")
    chosen = [line for line in lines if line.startswith(tuple(f"def {name}(" for name in names))]
    for line in chosen:
        text = text.replace(line, f"{line.partition(':')[0]}: pass".ljust(len(line)))
    return [text] if chosen else []


def plan_for(*met_by):
    needs = [
        {"id": f"R{number}", "text": "It works.", "fixed": names is None}
        | {"met_by": [f"sums.py:{name}" for name in (names or "").split()]}
        for number, names in enumerate(met_by, start=1)
    ]
    return Plan.model_validate(
        {"kind": "python", "title": "Sums", "requirements": needs}
        | {"files": [{"path": "sums.py", "purpose": ""}]}
        | {"entry": {"style": "library", "module": "sums"}}
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    settings, cancel = Settings(home=tmp_path_factory.mktemp("home")), CancelToken()
    with open_sandbox(settings, cancel) as sandbox:
        install = f"uv venv -q .venv && uv pip install -q pytest=={pytest.__version__}"
        result = sandbox.run(install, timeout=300, network=True)
        assert result.exit_code == 0, result.output

        def put(tests, **changes):
            tree = {"sums.py": File(CODE.encode()), ACCEPTANCE_PATH: File(tests.encode())}
            sandbox.run("rm -rf tests __pycache__", timeout=60)
            sandbox.put(tree)
            return Trial(
                "tests", tree, sandbox, settings.model_copy(update=changes), cancel, [], []
            )

        yield put


def proofs(trial, plan):
    def starts():
        return trial.sandbox.run("python3 -c 'import sums'", timeout=60).exit_code == 0

    cases = run_tests(trial, PYTEST)
    results = prove(trial, plan, cases, PYTEST, disabled=disabled, starts=starts)
    assert trial.sandbox.get()["sums.py"].data.decode() == CODE
    return results


def expect(results, *wanted):
    assert [result.status for result in results] == [status for status, _ in wanted], results
    for result, (_, words) in zip(results, wanted, strict=True):
        assert words in result.reason


def test_only_a_failed_assertion_proves_a_requirement(project):
    trial = project(
        f"""{HEAD}
def test_r1_adds(): assert sums.add(1, 2) == 3
def test_r1_again(): assert sums.add(2, 2) == 4
def test_r2_vacuous(): assert callable(sums.add)
def test_r3_refuses():
    with pytest.raises(ValueError): sums.refuse(1)
def test_r4_import_error(): assert sums.TABLE["a"] == 1
def test_r5_fixed(): assert sums.banner() == "hello"
def test_r6_nameless(): assert sums.add(1, 1) == 2
def test_r7_wrong(): assert sums.add(1, 2) == 4
def test_r7_crashes(): assert sums.half(2) == 1
def test_r7_right(): assert sums.add(1, 2) == 3
"""
    )
    plan = plan_for("add", "add", "refuse", "table", None, "absent", "add", "add")
    results = proofs(trial, plan)
    expect(
        results,
        ("proven", "test_r1_adds fails once sums.py:add is switched off"),
        ("unproven", "still passed"),
        ("proven", "test_r3_refuses fails"),
        ("unproven", "only crashed"),
        ("proven", "fixed content"),
        ("unproven", "not found: sums.py:absent"),
        ("failed", "2 of its 3 tests failed"),
        ("unproven", "no test"),
    )
    assert results[0].tests == tuple(f"{ACCEPTANCE_PATH}::test_r1_{n}" for n in ("adds", "again"))
    wrong, crash = results[6].findings
    assert (wrong.path, wrong.line) == (ACCEPTANCE_PATH, 12)
    assert "assert 3 == 4" in wrong.message
    assert (crash.path, crash.line) == ("sums.py", 7)
    assert crash.message.startswith("test_r7_crashes: ZeroDivisionError")
    # The first run, one for each distinct piece of code, and one to confirm.
    assert len(trial.commands) == 5

    reasons = failing_tests(results)
    assert set(reasons) == {"test_r7_wrong", "test_r7_crashes"}
    marked = project(with_expected_failures(trial.tree[ACCEPTANCE_PATH].data.decode(), reasons))
    cases = run_tests(marked, PYTEST)
    assert {case.outcome for case in cases} == {"passed", "xfailed"}
    after = unproven(plan, "No time.", cases)
    assert (after[0].status, after[0].reason) == ("unproven", "No time.")
    assert (after[6].status, len(after[6].findings)) == ("failed", 2)


@pytest.mark.full
def test_what_only_looks_like_proof_is_none(project):
    trial = project(
        """import subprocess, pytest
@pytest.fixture
def sums():
    import sums
    return sums
def test_r1_crashes(sums): assert sums.words()[0] == "a"
def test_r2_trips_the_codes_own_assert(sums): assert sums.guarded() == 2
def test_r3_sees_only_a_start(): assert subprocess.run(["python3", "sums.py"]).returncode == 0
def test_r4_adds(sums):
    sums.seen.append(1)
    assert sums.add(1, 2) == 3
def test_r5_leans_on_another(sums): assert sums.seen
@pytest.mark.parametrize("n", [1, 2])
def test_r6_needs_one_alone(sums, n): assert sums.add(n, sums.TABLE["a"]) == n + 1
def test_r7_skipped(): pytest.skip()
def test_r8_hangs(sums):
    while not sums.ready(): pass
    assert sums.ready()
"""
    )
    plan = plan_for("words", "spare", "table", "add", "banner", "table add", None, "ready")
    expect(
        proofs(trial, plan),
        ("unproven", "only crashed"),
        ("unproven", "only crashed"),
        ("unproven", "no longer started"),
        ("proven", "test_r4_adds"),
        ("unproven", "did not pass again"),
        ("proven", "once sums.py:add is"),
        ("unproven", "Not all of its tests ran"),
        ("unproven", "never ended"),
    )


@pytest.mark.parametrize(
    ("tests", "words", "line"),
    [
        ("from sums import absent", "cannot import name 'absent'", 3),
        pytest.param(
            "def test_r1(): import os; os._exit(0)", "never ended", None, marks=pytest.mark.full
        ),
        pytest.param(
            "def test_r1():\n    while True: pass", "stopped after", 4, marks=pytest.mark.full
        ),
    ],
)
def test_tests_that_do_not_run_to_their_end_fail(project, tests, words, line):
    with pytest.raises(Failed) as failure:
        run_tests(project(HEAD + tests), PYTEST, patience=2)
    finding = failure.value.findings[0]
    assert (finding.path, finding.line) == (ACCEPTANCE_PATH, line)
    assert words in finding.message


def test_a_command_that_runs_no_tests_gives_no_cases(project):
    trial = project("")
    assert run_tests(trial, "true") == []
    with pytest.raises(Failed):
        run_tests(trial, "false")


def test_a_failing_acceptance_test_fails_only_its_requirement():
    def faults(plan, *cases):
        try:
            judge([Case(path=p, name=name, outcome=outcome) for p, name, outcome in cases], plan)
        except Failed as failure:
            return " ".join(finding.message for finding in failure.findings)
        return ""

    plan, passing = plan_for("add"), ("tests/test_own.py", "test_a", "passed")
    failing = (ACCEPTANCE_PATH, "test_r1_adds", "failed")
    assert faults(plan, passing, failing) == ""
    assert "test_r1_adds" in faults(None, passing, failing)
    assert "test_r1_b" in faults(plan, passing, ("tests/test_own.py", "test_r1_b", "error"))
    assert "No test passed" in faults(plan, failing)
    assert "No tests were found" in faults(plan)
