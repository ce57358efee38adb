"""What is checked in an environment, and where its files are."""

from ..steps import Step

MANIFEST_PATH = "env/openenv.yaml"
SETUP_PATH = "env/scripts/setup"
LEFT_OUT_PATH = "env/tasks/left_out.json"
REQUIREMENTS_PATH = "env/requirements.txt"
VENV = "env/.venv"
SETUP_COMMAND = f"{SETUP_PATH} --packages-only"
CHECK_COMMAND = "env/scripts/check"
BROWSER_SAMPLE = 2
"""A task takes ten times as long in the browser, so a run solves only so many there."""

INSTALL = Step(
    name="env-install",
    title="The environment installs",
    activity="Installing the OpenEnv environment",
)
TOOLS = Step(
    name="env-tools",
    title="The environment keeps to OpenEnv's contract, and its rewards tell right from wrong",
    activity="Solving and failing each of the environment's tasks",
    needs=(INSTALL.name,),
)
BROWSER = Step(
    name="env-browser",
    title="Tasks of the environment can be solved in a browser",
    activity="Solving tasks of the environment in a browser",
    needs=(INSTALL.name,),
)
