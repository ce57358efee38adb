"""Finishes and checks a run's environment, once, after the last repair."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ..agents.adapting import write_adapter
from ..agents.scenarios import write_scenarios
from ..agents.tasks import Crew
from ..core.errors import ModelError, Paused
from ..core.records import Shot
from ..core.report import Aside, Report
from ..core.tree import Tree, tree_digest
from ..stacks.kinds import plan_of
from ..stacks.openenv import checks
from ..stacks.plan import BLUEPRINT_PATH
from ..stacks.python.environment import ADAPTER_PATHS, render_skeleton
from ..stacks.webapp.environment.scenarios import SCENARIOS_PATH, file_of
from ..stacks.webapp.evolving import blueprint_of
from ..stacks.webapp.names import NamedApp, name_app
from ..store import blobs, chains, projects, runs
from ..verify.environment import Checked, ahead, check_environment
from .landing import locked_in, own_revisions
from .work import Work

Check = Callable[[Tree], Checked | None]

_NOTE = "Finished the environment"
_MOST_FINDINGS = 15


def check_beside_environment(work: Work, tree: Tree) -> tuple[Report, tuple[Shot, ...]]:
    """For a tree that no repair will follow, so that its environment need not wait."""
    with ahead(tree, work.settings, work.cancel, test=work.run.brief.test) as begun:
        report, shots = work.check(tree, work.run.brief.kind, lend=begun.lend)
        if checked := begun.flawless(report, work.notify):
            work.environments[tree_digest(tree)] = checked
    return report, shots


def with_environment_checked(work: Work, revision_id: str) -> str:
    """Gives the id of the revision, which is a new one if files of env/ have changed."""
    database, run = work.database, runs.get(work.database, work.run.id)
    if run.report is None:
        return revision_id
    tree, (own, edited) = work.tree(revision_id), own_revisions(work)
    written = {checks.LEFT_OUT_PATH, SCENARIOS_PATH, *ADAPTER_PATHS}
    may_write = bool(own) and not edited and written.isdisjoint(locked_in(work))
    afresh = partial(
        check_environment,
        app_report=run.report,
        settings=work.settings,
        notify=work.notify,
        cancel=work.cancel,
        may_leave_out=may_write,
        test=run.brief.test,
        pages=work.pages.get(tree_digest(tree)),
    )

    def check(files: Tree) -> Checked | None:
        return work.environments.get(tree_digest(files)) or afresh(files)

    if not may_write or run.job not in ("design", "change"):
        checked = check(tree)
    elif run.brief.kind == "python":
        checked = _adapted(work, tree, run.report, check)
    else:
        is_sound = run.brief.test and run.report.verdict != "failed"
        checked = check(_with_scenarios(work, tree) if is_sound else tree)
    if checked is None:
        return revision_id
    report = run.report.model_copy(update={"environment": checked.aside})
    if checked.tree == tree:
        runs.set_report(database, work.run, report, run.shots)
        return revision_id
    frame = projects.revision(database, revision_id).frame
    made = {"tree": blobs.put_tree(database, checked.tree), "frame": frame, "note": _NOTE}
    is_stored = any((each.tree, each.note) == (made["tree"], _NOTE) for each in own)
    if is_stored or chains.extend(database, work.run, own[-1], clashes=(), **made):
        return runs.advance(database, work.run, report=report, shots=run.shots, **made)
    # The user has saved an edit meanwhile, so the files must stay as they are.
    return with_environment_checked(work, revision_id)


@contextmanager
def _optional_crew(work: Work) -> Iterator[Crew]:
    """The project is finished, and must not fail or wait for want of a model."""
    try:
        with work.crew() as crew:
            yield crew
    except (ModelError, Paused) as error:
        work.notify("notice", f"The model could not work on the environment. {error}")


def _with_scenarios(work: Work, tree: Tree) -> Tree:
    """A model writes them in a build, and again in a change that alters the actions."""
    there, change = tree.get(SCENARIOS_PATH), work.run.brief.change
    if checks.MANIFEST_PATH not in tree:
        return tree
    app = name_app(blueprint_of(tree))
    if all(action.kind != "action" for action in app.blueprint.actions):
        return tree
    if change:
        # The frame has the design that the tasks were written for, whatever was done to the file.
        frame = blobs.get_tree(work.database, projects.revision(work.database, change.base).frame)
        before = _surface(name_app(blueprint_of(frame))) if BLUEPRINT_PATH in frame else None
        if (there and there.origin == "user") or before == _surface(app):
            return tree
    found = []
    with _optional_crew(work) as crew:
        if not crew.model.profile.grammar:
            found = write_scenarios(app, crew.model, work.notify)
    return {**tree, SCENARIOS_PATH: file_of(found, app)} if found else tree


def _surface(app: NamedApp) -> object:
    return app.blueprint.actions, [named.plural for named in app.entities]


def _adapted(work: Work, tree: Tree, report: Report, check: Check) -> Checked | None:
    """A build gets an adapter, which is mended once if it has to be. So is a changed project's."""
    brief, plan = work.run.brief, plan_of(tree)
    is_new = checks.MANIFEST_PATH not in tree
    is_wanted = brief.environment and brief.domain in ("cli", "game") and not brief.change
    if plan is None or (is_new and not is_wanted):
        return None
    if is_new:
        why, adapted = _with_adapter(work, tree, report)
        if why:
            return Checked(
                Aside(status="not_built", summary=f"There is none, because {why}."), tree
            )
        tree = adapted
    first = check(tree)
    if first is None or not first.problems:
        return first
    mended = tree
    with _optional_crew(work) as crew:
        is_users = any(path in tree and tree[path].origin == "user" for path in ADAPTER_PATHS)
        if not crew.model.profile.grammar and not is_users:
            mended = write_adapter(plan, tree, first.problems[:_MOST_FINDINGS], crew).applied_to(
                tree
            )
    second = check(mended) if mended != tree else None
    return second if second and second.merit > first.merit else first


def _with_adapter(work: Work, tree: Tree, report: Report) -> tuple[str, Tree]:
    """Why there is none, or else the tree with it."""
    plan = plan_of(tree)
    assert plan
    if any(path.startswith("env/") for path in tree):
        return "the project has a folder env/ of its own", tree
    if report.verdict == "failed":
        return "the project failed its own checks", tree
    with _optional_crew(work) as crew:
        if crew.model.profile.grammar:
            return "the built-in model cannot write its adapter", tree
        framed = {**tree, **render_skeleton(plan)}
        whole = write_adapter(plan, framed, (), crew).applied_to(framed)
        if all(path in whole for path in ADAPTER_PATHS):
            return "", dict(sorted(whole.items()))
    return "no model wrote its adapter", tree
