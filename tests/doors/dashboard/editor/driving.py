"""A small stored project, and the steps that people take in its editor."""

import re

from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from engine.core.report import Check, Commands, Finding, Report, RequirementResult
from engine.store import blobs, projects
from tests.doors.dashboard.driving import editor, type_at_top
from tests.driving import until
from tests.runs.seeding import revise, seed

CODE = "".join(f"def step_{n}(total):\n    return total + {n}  # adds\n\n" for n in range(100))
FILES = {
    "README.md": "# Sums\n\nIt adds up.\n",
    "notes.txt": "".join(f"note {number}\n" for number in range(1, 13)),
    "sums/core.py": CODE,
    "sums/cli.py": "print('sums')\n",
    ".env.example": "KEY=\n",
}
COMMANDS = Commands(setup="true", start="true", test="true")
PASSED = Report(checks=(Check(name="a", title="It starts", status="passed"),), commands=COMMANDS)
FAILED = Report(
    checks=(
        Check(
            name="lint",
            title="Its code has no slips",
            status="failed",
            findings=(
                Finding(path="sums/core.py", line=242, message="The name `totl` is not defined."),
                Finding(path="gone.py", line=1, message="It is missing."),
            ),
        ),
    ),
    requirements=(
        RequirementResult(
            id="R1",
            text="It prints the sum.",
            status="failed",
            reason="Its test fails.",
            findings=(Finding(path="sums/cli.py", line=1, message="assert 'sums' == '3'"),),
        ),
    ),
    commands=COMMANDS,
)


class Site:
    def __init__(self, url, home, database):
        self.url, self.home, self.database = url, home, database

    def open(self, page, files=FILES, report=PASSED, query="tab=Files", choice=None):
        self.run = seed(self.database, files, report, choice)
        self.visit(page, query)

    def visit(self, page, query="tab=Files"):
        page.goto(f"{self.url}/project?run={self.run.id}&{query}")

    def draft(self, path):
        draft = projects.get_drafts(self.database, self.run.project_id).get(path)
        return draft.text if draft else ""

    def saved(self):
        latest = projects.latest_revision(self.database, self.run.project_id)
        return {path: f.data for path, f in blobs.get_tree(self.database, latest.tree).items()}

    def revise(self, changes):
        revise(self.database, self.run.project_id, changes)


def row(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def button(page, name):
    """Its whole label, after the name of any icon."""
    label = re.escape(name).replace("/", r"\/").replace(r"\ ", " ")
    return page.get_by_role("button", name=re.compile(rf"(^|\s){label}$"))


def shows(page, text):
    expect(editor(page).locator(".ace_content")).to_contain_text(text)


def is_open(page, path):
    expect(page.locator(f'.root[data-path="{path}"]')).to_be_visible()


def stored(page):
    expect(page.get_by_text("What you type is kept.")).to_be_visible()


def type_at(page, line, text):
    type_at_top(page, "")
    for _ in range(line - 1):
        page.keyboard.press("ArrowDown")
    page.keyboard.insert_text(text)


def is_marked(page, text):
    """The marker is on screen, behind the line that has this text."""
    marker = editor(page).locator(".wanted-line")
    expect(marker).to_be_visible()
    line = editor(page).locator(".ace_line", has_text=text)
    until(lambda: abs(line.bounding_box()["y"] - marker.bounding_box()["y"]) < 2)


def messages(page):
    """All that the server sends to the page from now on."""
    heard = []
    page.on(
        "websocket",
        lambda socket: socket.on("framereceived", lambda f: heard.append(ForwardMsg.FromString(f))),
    )
    return heard
