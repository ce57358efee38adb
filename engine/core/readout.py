"""A revision's report, arranged for someone who does not program. Every door shows the same."""

from typing import Literal

from .brief import Kind
from .frozen import Frozen
from .report import Report, RequirementResult

STATUS_NAMES = {"proven": "Proven", "failed": "Not met", "unproven": "Not proven"}
PROOF = (
    "Proven means that its test passes, and fails once the feature is switched off. Colours and "
    "fixed text need only a passing test."
)
UNPROVEN = (
    "These are unproven: the checks show that the pages, forms and data work, not that each of "
    "these is met. Try them yourself."
)
HOW_TO_RUN: dict[Kind, tuple[str, str]] = {
    "webapp": (
        "You need Python 3.11 and Node.js 20.19, or newer ones.",
        "Then open the address that it prints. If the app has sign-in, the first account that you "
        "register can see and change everything.",
    ),
    "python": (
        "You need Python 3.11 or newer.",
        "Its README.md says which arguments and settings it takes.",
    ),
    "site": (
        "The site is plain files, which any static host can serve. To try it here you need Python.",
        "Then open the address that it prints.",
    ),
}
DEMO_ACCOUNTS = (
    "On your own computer, its sign-in page offers these demo accounts. Each takes one click, and "
    "no password."
)


class ShownTest(Frozen):
    title: str
    """Its name as a phrase: "adds a tile"."""
    path: str
    source: str
    """Empty if the file does not show it."""


class Entry(Frozen):
    need: RequirementResult
    tests: tuple[ShownTest, ...]


class Journey(Frozen):
    text: str
    status: Literal["passed", "failed", "untested"]
    reason: str
    tests: tuple[ShownTest, ...] = ()
    findings: tuple[str, ...] = ()


class Account(Frozen):
    name: str
    role: str


class Readout(Frozen):
    report: Report
    entries: tuple[Entry, ...]
    journey: Journey | None
    faked: tuple[str, ...]
    notes: tuple[str, ...]
    """The report's notes, but for those on what is faked."""
    accounts: tuple[Account, ...]

    @property
    def figures(self) -> list[tuple[str, str]]:
        """What is counted, and the count."""
        checks = self.report.checks
        proven = sum(entry.need.status == "proven" for entry in self.entries)
        passed = sum(check.status == "passed" for check in checks)
        needs = [("Requirements proven", f"{proven} of {len(self.entries)}")]
        return [
            *(needs if self.entries else ()),
            ("Checks passed", f"{passed} of {len(checks)}"),
            ("Parts not delivered", str(len(self.report.undelivered))),
        ]


def shortfall(report: Report) -> str:
    """What keeps a project that runs from being verified. Empty for any other verdict."""
    if report.verdict != "runs":
        return ""
    failing = [need.id for need in report.requirements if need.status == "failed"]
    unproven = [need.id for need in report.requirements if need.status == "unproven"]
    sentences = (
        failing and f"Its tests show that it does not meet {', '.join(failing)}.",
        unproven and f"No test proves {', '.join(unproven)}.",
        report.undelivered and "Some of what you asked for is not in it: see Not delivered.",
        not report.requirements and "It has no requirements to prove.",
    )
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
