"""What is checked in a web app, in what order, and where its files are."""

from ..steps import BLUEPRINT as BLUEPRINT
from ..steps import Step
from .blueprint import Blueprint

BLUEPRINT_PATH = "design/blueprint.json"
SETUP_PATH = "scripts/setup"
REQUIREMENTS_PATHS = ("app/backend/requirements.txt", "app/backend/requirements-dev.txt")
PACKAGE_PATH = "app/frontend/package.json"
LOCK_PATH = "app/frontend/package-lock.json"
BUILT_PAGE = "app/frontend/dist/index.html"
DEMO_PATH = "app/database/demo.json"
AXE_PATH = "app/frontend/node_modules/axe-core/axe.min.js"
TOOL_FOLDERS = ("", "app/frontend/", "app/backend/")
"""Where tools run, and so what the paths in their messages start from."""

TYPECHECK_COMMAND = "scripts/typecheck"
BUILD_COMMAND = "cd app/frontend && npm run --silent build"
PORT = 8123
"""Not the app's default, so that an app which ignores PORT is caught."""
ACCESS_PORT = 8124
ACCESS_ENVIRONMENT = {"DEMO_ACCOUNTS": "false"}

NODE_PROBE = (
    "command -v npm && node -e 'const [a, b] = process.versions.node.split(`.`).map(Number);"
    " process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)'"
)
NODE_ADVICE = (
    "Node.js with npm is missing or too old. Install Node.js 22.12 or newer (20.19 also works), "
    "then check again."
)


STEPS = (
    Step(name="install", title="It installs", activity="Installing its packages"),
    Step(
        name="types",
        title="Its code has no type errors",
        activity="Checking the types",
        needs=("install",),
    ),
    Step(
        name="build",
        title="Its front end builds",
        activity="Building the front end",
        needs=("install",),
    ),
    Step(
        name="tests",
        title="Its own tests pass",
        activity="Running its tests",
        needs=("install",),
    ),
    Step(name="start", title="It starts", activity="Starting the app", needs=("build",)),
    Step(
        name="pages",
        title="Every page opens in a browser, with no errors",
        activity="Opening every page in a browser",
        needs=("blueprint", "start"),
    ),
    Step(
        name="accessibility",
        title="Its pages have no serious accessibility problem",
        activity="Checking accessibility",
        needs=("blueprint", "start"),
        after=("pages",),
    ),
    # These change rows, which must stay out of the screenshots and of each other's way.
    Step(
        name="markup",
        title="What people type is shown as text, and never run",
        activity="Storing markup and opening the pages that show it",
        needs=("blueprint", "start"),
        after=("pages",),
    ),
    Step(
        name="form",
        title="A form filled in the browser reaches the database",
        activity="Filling in a form",
        needs=("blueprint", "start"),
        after=("markup",),
    ),
    Step(
        name="api",
        title="Records can be added, read, changed and deleted",
        activity="Adding, changing and deleting records",
        needs=("blueprint", "start"),
        after=("form",),
    ),
    Step(
        name="access",
        title="People can see and do only what they are allowed to",
        activity="Trying every address as every kind of user",
        needs=("blueprint", "start"),
    ),
    # It comes last, and so can report a secret in any reply that the others saw.
    Step(
        name="inputs",
        title="No input crashes it, and no reply gives a secret away",
        activity="Sending odd and wrong input to every address",
        needs=("blueprint", "start"),
        after=("api", "access"),
    ),
    # It has a server and a browser of its own, and its waits suffer beside the tour of the pages.
    Step(
        name="journey",
        title="A user's whole journey works",
        activity="Following a user's journey",
        needs=("blueprint", "build"),
        after=("pages",),
    ),
)


def steps_for(blueprint: Blueprint | None, *, journey: bool) -> tuple[Step, ...]:
    """Apps of the first release have neither a journey nor axe-core."""
    absent = {"journey": not journey, "accessibility": blueprint and blueprint.version == 1}
    return tuple(step for step in STEPS if not absent.get(step.name))
