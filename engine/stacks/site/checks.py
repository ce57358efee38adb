"""What is checked in a site, and in what order."""

from ..steps import BLUEPRINT as BLUEPRINT
from ..steps import Step

SOURCE = Step(
    name="source",
    title="Its code has no errors, and refers only to its own files",
    activity="Reading the code",
)
INSTALL = Step(name="install", title="Its test tools install", activity="Installing the test tools")
START = Step(name="start", title="It starts", activity="Starting the site", after=("install",))
PAGES = Step(
    name="pages",
    title="Every page opens in a browser, offline, with no errors or dead links",
    activity="Opening every page in a browser",
    after=("install",),
)
IDS = Step(
    name="ids",
    title="It has the element ids that were asked for",
    activity="Looking for the element ids",
    needs=("pages",),
)
TESTS = Step(name="tests", title="Its tests run", activity="Running its tests", needs=("install",))
