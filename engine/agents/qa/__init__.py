"""QA writes the acceptance tests from the brief and the plan. No task of its holds the code."""

from collections.abc import Callable, Mapping, Sequence

from ...core.brief import Brief
from ...core.report import RequirementResult
from ...core.tree import Tree
from ...stacks.plan import ACCEPTANCE_PATH, Plan
from ...stacks.written import stack_of
from ..loop import perform
from ..permissions import elided, keeping_tests
from ..tasks import Crew, Dispute, Result, Role, Task
from ..workspace import Workspace
from .small import tests_by_example

QA = Role("qa", turns=3)
REFEREE = Role("referee", turns=2, must_change=False)


def write_tests(brief: Brief, plan: Plan, versions: Mapping[str, str], crew: Crew) -> Result:
    if crew.model.profile.grammar:
        return tests_by_example(plan, crew)
    context = {"brief": brief.text, "versions": versions, "tests": "", "weak": ()}
    return perform(_task(QA, "Writing the acceptance tests", plan, {}, context, elided), crew)


def strengthen(
    brief: Brief, plan: Plan, tree: Tree, weak: Sequence[RequirementResult], crew: Crew
) -> Result:
    """More tests for requirements whose tests pass but prove nothing. The old ones stay."""
    context = {"brief": brief.text, "versions": {}, "tests": _text(tree), "weak": weak}
    title = "Adding tests for what is unproven"
    return perform(_task(QA, title, plan, tree, context, keeping_tests(())), crew)


def rule_on(
    dispute: Dispute, brief: Brief, plan: Plan, tree: Tree, failure: str, crew: Crew
) -> tuple[Result, str]:
    """QA's ruling, and the sentence that the report gives it."""
    context = {"brief": brief.text, "tests": _text(tree), "dispute": dispute, "failure": failure}
    title = f"Ruling on {dispute.test}"
    task = _task(REFEREE, title, plan, tree, context, keeping_tests([dispute.test]))
    ruling = perform(task, crew)
    if ruling.stopped:
        ruling = Result(changes={})
    outcome = "QA agreed, and rewrote the test." if ruling.changes else "QA kept the test."
    return ruling, f"Repair disputed {dispute.test}. {outcome} The reason given: {dispute.reason}"


def _task(
    role: Role,
    title: str,
    plan: Plan,
    tree: Tree,
    context: Mapping[str, object],
    objection: Callable[[str, str | None, str, Tree], str | None],
) -> Task:
    own = {path: file for path, file in tree.items() if path == ACCEPTANCE_PATH}
    return Task(
        role=role,
        title=title,
        context={"plan": plan, "path": ACCEPTANCE_PATH, **context},
        workspace=Workspace(own, ACCEPTANCE_PATH.__eq__, objection),
        lint=lambda _, files: stack_of(plan.kind).inspect_tests(files, plan),
        owed=(ACCEPTANCE_PATH,),
        # In a ruling, a block of code may be only a quotation.
        focus=() if own else (ACCEPTANCE_PATH,),
    )


def _text(tree: Tree) -> str:
    return tree[ACCEPTANCE_PATH].data.decode(errors="replace")
