"""Makes a sandbox ready to run a project's environment."""

from ...core.tree import Tree
from ...stacks.kinds import kind_of
from ...stacks.openenv import checks
from ...stacks.openenv.skeleton import Skeleton, stem_in
from ...stacks.webapp.environment.render import skeleton_of
from ...stacks.webapp.evolving import blueprint_of
from ..bytecode import supply_bytecode
from ..python.preparing import prepare
from ..trial import Trial
from ..webapp.manifests import safe_requirements
from ..webapp.tools import check_install, skip_if_offline


def skeleton_in(tree: Tree) -> Skeleton:
    stem = stem_in(tree)
    return Skeleton(stem) if kind_of(tree) == "python" else skeleton_of(blueprint_of(tree), stem)


def install(trial: Trial, is_built: bool = False) -> None:
    """No code of the project's is in the sandbox until the last use of the network.

    If the front end `is_built` elsewhere, only a server in Node.js needs the app's own set-up.
    """
    skeleton = skeleton_in(trial.tree)
    paths = filter(None, (checks.REQUIREMENTS_PATH, skeleton.packages))
    lists = {path: safe_requirements(trial.tree, path) for path in paths}
    trial.sandbox.put({**lists, checks.SETUP_PATH: skeleton.pristine_setup()})
    result = trial.run(checks.SETUP_COMMAND, timeout=trial.settings.install_timeout, network=True)
    skip_if_offline(result)
    if result.exit_code:
        raise trial.failure(checks.SETUP_COMMAND, result, "INSTALL_TIMEOUT")
    supply_bytecode(trial, checks.VENV)
    if is_built and not skeleton.node:
        trial.sandbox.put(trial.tree)
    else:
        (check_install if skeleton.browser else prepare)(trial)


def patience(trial: Trial) -> dict[str, str]:
    """What is slow on a busy machine is no fault of a task's."""
    seconds = f"{trial.settings.command_timeout / 12:.1f}"
    return {"BROWSER_WAIT": seconds, "CALL_WAIT": seconds}
