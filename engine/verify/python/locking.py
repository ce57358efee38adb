"""Pins every package that a plan needs, so that the project installs as it was checked."""

from ...core.cancel import CancelToken
from ...core.errors import MissingToolError
from ...core.settings import Settings
from ...core.tree import File
from ...sandbox import open_sandbox
from ...stacks.plan import Plan
from ...stacks.python.packages import development_packages, runtime_packages, split_requirements
from .installing import UV_SETTINGS

# For this system alone: a lock for all systems may pick a version that has no wheel for this one.
_COMMAND = (
    'uv pip compile -q --python "$(command -v python3)" --only-binary :all: '
    "--no-header --no-annotate wanted.txt -o pinned.txt"
)


def lock_packages(plan: Plan, *, settings: Settings, cancel: CancelToken) -> str | None:
    """None with no sandbox, or if they cannot be resolved. The install check then says why."""
    wanted = "\n".join((*runtime_packages(plan), *development_packages(plan)))
    try:
        with open_sandbox(settings, cancel) as sandbox:
            sandbox.put({"wanted.txt": File(wanted.encode())})
            timeout = settings.install_timeout
            if sandbox.run(_COMMAND, env=UV_SETTINGS, timeout=timeout, network=True).exit_code:
                return None
            pinned = sandbox.get()["pinned.txt"].data.decode(errors="replace")
    except MissingToolError:
        return None
    return "".join(f"{pin}\n" for pin in split_requirements(pinned))
