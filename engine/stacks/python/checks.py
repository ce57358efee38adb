"""What is checked in a Python project, and in what order."""

from ..steps import BLUEPRINT as BLUEPRINT
from ..steps import Step

PORT = 8123
"""Not a usual default, so that a server which ignores PORT is caught."""
HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "MPLBACKEND": "agg"}
"""A sandbox has no screen and no speaker."""


SYNTAX = Step(name="syntax", title="Its code is valid Python", activity="Reading the code")
IMPORTS = Step(name="imports", title="Its files fit together", activity="Following its imports")
STUBS = Step(name="stubs", title="No function is left unwritten", activity="Looking for stubs")
LINT = Step(name="lint", title="Its code has no plain errors", activity="Looking for errors")

_RUNNABLE = ("syntax", "install")


def steps(*, ours: bool) -> tuple[Step, ...]:
    """Those that need the sandbox."""
    return (
        Step(name="install", title="It installs", activity="Installing its packages"),
        Step(
            name="packages",
            title="It declares every package that it uses",
            activity="Comparing its imports with its packages",
            needs=("install",),
        ),
        Step(
            name="modules",
            title="Each of its modules loads",
            activity="Importing each module",
            needs=_RUNNABLE,
            # Others' tests may use the project's folder, a fixed port or the one database.
            after=() if ours else ("tests",),
        ),
        Step(
            name="tests",
            # An acceptance test that fails, fails its requirement and not this check.
            title="Its tests run" if ours else "Its tests pass",
            activity="Running its tests",
            needs=_RUNNABLE,
        ),
        Step(
            name="start",
            title="It starts",
            activity="Starting it",
            needs=_RUNNABLE,
            after=("modules",),
        ),
    )
