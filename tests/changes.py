"""Projects to change, a model that is scripted by role, and checks that marks in the files fail."""

import json
import threading
from datetime import UTC, datetime

from engine.core.models import ModelChoice
from engine.core.report import Check, Commands, Finding, Report, RequirementResult
from engine.core.tree import File
from engine.deliver.archive import pack
from engine.runs import Request
from engine.stacks.plan import ACCEPTANCE_PATH, BLUEPRINT_PATH, Plan
from engine.stacks.python.frame import integrate
from tests.standins import MODEL
from tests.tally import CORE, MAIN, PLAN, TESTS, edit, file

CORE_PATH = "tally/core.py"
PAGE = (
    '<!doctype html>\n<html lang="en">\n<title>Cafe</title>\n<h1>Cafe</h1>\n<p>Open daily.</p>\n'
    "<ul>\n<li>Tea</li>\n<li>Cake</li>\n</ul>\n<footer>Since 1990</footer>\n</html>\n"
)
_OPENINGS = {
    "You change the design of": "design",
    "You plan a change": "plan",
    "You change the front end": "frontend",
    "You change the back end": "backend",
    "You change a ": "writer",
    "You keep the acceptance tests": "qa",
    "You repair a": "repair",
    "You are the back-end engineer": "mender",
}


class Script:
    """Gives each role its replies in turn, and after those it is done."""

    def __init__(self, **replies):
        self.replies, self.prompts, self._lock = {}, {}, threading.Lock()
        self.then(**replies)

    def then(self, **replies):
        for role, more in replies.items():
            self.replies.setdefault(role, []).extend(more if isinstance(more, list) else [more])
        return self

    def __call__(self, request):
        role = next(role for words, role in _OPENINGS.items() if words in request.texts[0])
        with self._lock:
            self.prompts.setdefault(role, []).append(request.text)
            reply = self.replies[role].pop(0) if self.replies.get(role) else "Done."
        reply = reply() if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, dict) else reply


def tally():
    needs = [{**need, "id": f"R{n}"} for n, need in enumerate(PLAN["requirements"], 1)]
    plan = Plan.model_validate({**PLAN, "kind": "python", "requirements": needs})
    texts = {CORE_PATH: CORE, "tally/__main__.py": MAIN, ACCEPTANCE_PATH: TESTS}
    written = {path: File(text.encode(), origin="agent") for path, text in texts.items()}
    return integrate(plan, written, "pytest==8.0.0")


def cafe():
    return {"index.html": File(PAGE.encode()), "style.css": File(b"h1 { color: brown; }\n")}


def largest(mark=""):
    """The replies that give Tally a function."""
    code = f"def largest(numbers: list[float]) -> float:\n    return max(numbers){mark}"
    opening = "def total(numbers: list[float]) -> float:"
    test = (
        "from tally.core import largest\n\n\ndef test_r3_max():\n    assert largest([1, 4]) == 4\n"
    )
    need = {"text": "It finds the largest.", "quote": "largest", "met_by": [f"{CORE_PATH}:largest"]}
    interface = PLAN["files"][0]["interface"] + "; largest(numbers) -> float"
    return {
        "plan": {
            "summary": "It now finds the largest number.",
            "do": "Add largest().",
            "files": [CORE_PATH],
            "design": {"summary": "Sums and more.", "files": {CORE_PATH: {"interface": interface}}},
            "requirements": {"R3": need},
        },
        "writer": edit(CORE_PATH, opening, f"{code}\n\n\n{opening}"),
        "qa": file("tests/test_new.py", test),
    }


def marked(_work, tree, _kind, **_options):
    """In place of `Work.check`. BROKEN fails a check, and `FAILS R1` that requirement."""
    texts = {path: each.data.decode(errors="replace") for path, each in tree.items()}
    faults = [Finding(path=p, message="It is broken.") for p in texts if "BROKEN" in texts[p]]
    design = json.loads(texts.get(BLUEPRINT_PATH, "{}"))
    needs = []
    for need in design.get("requirements", ()):
        fails = any(f"FAILS {need['id']}" in text for text in texts.values())
        status = "unproven" if faults else "failed" if fails else "proven"
        findings = [Finding(message=f"{need['id']} is wrong")] if status == "failed" else []
        needs.append(
            RequirementResult(id=need["id"], text=need["text"], status=status, findings=findings)
        )
    check = Check(name="tests", title="", status="failed" if faults else "passed", findings=faults)
    return Report(
        checks=[check],
        commands=Commands(setup="", start="", test=""),
        requirements=needs,
        undelivered=design.get("undelivered", ()),
    ), ()


def finish(runs, run):
    return runs.wait(run.id, lambda event: None)


def imported(runs, tree, name="project"):
    data = pack(tree, name, datetime.now(UTC))
    return finish(runs, runs.library.import_zip(f"{name}.zip", data))


def model_at(server, **options):
    choice = ModelChoice(provider="compatible", model=MODEL, base_url=server.base_url())
    return Request(choice=choice, **options)


def text_of(runs, run, path):
    return runs.read(runs.view(run.id).revision.id, path).decode()


def by_hand(runs, run, path, old, new):
    text, revision = text_of(runs, run, path), runs.view(run.id).revision
    assert old in text
    runs.keep_draft(revision.id, path, text.replace(old, new, 1))
    return runs.save_drafts(revision.id)


def write_out(tree, folder):
    for path, each in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch(mode=0o755 if each.executable else 0o644)
        (folder / path).write_bytes(each.data)
