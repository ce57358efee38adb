"""A scripted team builds the shop. Unless a test is `full`, marks in the files fail the checks."""

import json
import threading
from io import BytesIO

import pytest
from PIL import Image

from engine import public, verify
from engine.agents import designer
from engine.core.report import Check, Finding, Report, RequirementResult, Screenshot
from engine.pipeline.beginnings import Beginnings
from engine.runs import open_runs
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.checks import DEMO_PATH
from engine.stacks.webapp.frame import COMMANDS
from engine.verify.evidence import Evidence
from tests.apps import blueprint_of, team_role_of, tree_of, written_for
from tests.standins import MODEL, Call, Say, StandIn
from tests.tally import edit, file

CHECKOUT = "app/backend/server/features/checkout.py"
CART = "app/frontend/src/screens/CartScreen.tsx"
FOLDERS = {"backend": "app/backend/", "frontend": "app/frontend/", "qa": "tests/"}


def files_by(role, **added):
    texts = {path: f.data.decode() for path, f in written_for("shop").items()}
    ends = {CHECKOUT: added.get("checkout", ""), CART: added.get("cart", "")}
    own = [path for path in texts if path.startswith(FOLDERS[role])]
    return "".join(file(path, texts[path] + ends.get(path, "")) for path in own)


class Team:
    """Each role's last reply repeats."""

    def __init__(self, **replies):
        self.replies = {
            **{role: [files_by(role)] for role in FOLDERS},
            "look": ['{"flaws": []}'],
            **replies,
        }
        self.prompts = {}
        self._lock = threading.Lock()

    def __call__(self, request):
        role = team_role_of(request)
        with self._lock:
            self.prompts.setdefault(role, []).append(request.text)
            asked = len(self.prompts[role])
        return self.replies[role][min(asked, len(self.replies[role])) - 1]


def screenshot():
    Image.new("RGB", (1280, 800), "white").save(out := BytesIO(), "PNG")
    return out.getvalue()


def marked(tree, **_):
    texts = {path: f.data.decode(errors="replace") for path, f in tree.items()}
    faults = [Finding(path=p, message="It is broken.") for p in texts if "BROKEN" in texts[p]]
    needs = json.loads(texts["design/blueprint.json"])
    results = []
    for need in needs["requirements"]:
        test = f"test_{need['id'].lower()}_wrong"
        fails = f"def {test}():\n    assert len('ab') == 3" in texts[ACCEPTANCE_PATH]
        results.append(
            RequirementResult(
                id=need["id"],
                text=need["text"],
                status="failed" if fails else "proven",
                tests=(f"{ACCEPTANCE_PATH}::{test}",),
                findings=(Finding(path=ACCEPTANCE_PATH, message=f"{test}: no"),) if fails else (),
            )
        )
    check = Check(name="types", title="", status="failed" if faults else "passed", findings=faults)
    report = Report(
        checks=(check,), commands=COMMANDS, requirements=results, undelivered=needs["undelivered"]
    )
    shot = Screenshot(title="Cart", device="laptop", png=screenshot())
    return Evidence(report=report, screenshots=(shot,), commands=())


@pytest.fixture
def build(monkeypatch, request):
    if not request.node.get_closest_marker("full"):
        monkeypatch.setattr(verify, "check_tree", marked)
        monkeypatch.setattr(Beginnings, "begin_install", lambda *_: None)

    def build(team, blueprint=None, **options):
        monkeypatch.setattr(designer, "design_app", lambda *_: blueprint or blueprint_of("shop"))
        with StandIn(team) as server:
            outcome = public.build(
                "A shop", kind="webapp", model=MODEL, base_url=server.base_url(), **options
            )
        assert outcome.error is None
        return outcome

    return build


def messages(outcome):
    with open_runs() as runs:
        events = [event for event in runs.events(outcome.run) if event.kind == "message"]
    return [(event.data["sort"], event.data["sender"], event.data["to"]) for event in events]


def test_findings_go_to_their_owners_who_mend_them_side_by_side(build):
    both = threading.Barrier(2, timeout=60)

    class Meeting(Team):
        def __call__(self, request):
            if "# Findings" in request.text:
                both.wait()
            return super().__call__(request)

    team = Meeting(
        backend=[files_by("backend", checkout="# BROKEN\n"), edit(CHECKOUT, "# BROKEN", "")],
        frontend=[files_by("frontend", cart="// BROKEN\n"), edit(CART, "// BROKEN", "")],
    )
    assert build(team).verdict == "verified"
    assert f"{CHECKOUT}: It is broken." in team.prompts["backend"][1]
    assert CART not in team.prompts["backend"][1]
    assert f"{CART}: It is broken." in team.prompts["frontend"][1]
    assert '<file path="app/' not in "".join(team.prompts["qa"])


def test_a_role_writes_only_its_own_folder(build):
    blueprint = blueprint_of("shop").model_dump()
    for entity in blueprint["entities"]:
        for field in entity["fields"]:
            field["examples"] = ()
    demo = json.loads(tree_of("shop")[DEMO_PATH].data)
    demo["products"][0]["name"] = "Moonlight fern"
    team = Team(database=[file(CHECKOUT, "x = 1\n"), file(DEMO_PATH, json.dumps(demo) + "\n")])
    outcome = build(team, type(blueprint_of("shop")).model_validate(blueprint))
    assert "is not yours to write" in team.prompts["database"][1]
    assert "def checkout" in (outcome.directory / CHECKOUT).read_text()
    assert "Moonlight fern" in (outcome.directory / DEMO_PATH).read_text(encoding="utf-8")


def test_roles_ask_tell_and_broadcast(build):
    ask = Call("ask", {"role": "product", "question": "Is shipping free?"})
    tell = Call("tell", {"role": "front end", "text": "Say that shipping is free."})
    broadcast = Call("broadcast", {"text": "Prices include tax."})
    team = Team(
        backend=[Say(calls=[ask]), Say(files_by("backend"), calls=[tell]), "Nothing changes."],
        frontend=[files_by("frontend", cart="// old\n"), edit(CART, "// old", "// free")],
        qa=[Say(files_by("qa"), calls=[broadcast])],
        answer=["Yes, always."],
    )
    outcome = build(team)
    assert sorted(messages(outcome)) == [
        ("answer", "product", "backend"),
        ("ask", "backend", "product"),
        ("broadcast", "qa", "everyone"),
        ("tell", "backend", "frontend"),
    ]
    assert "Yes, always." in team.prompts["backend"][1]
    assert "qa says: Prices include tax." in team.prompts["backend"][2]
    assert "backend says: Say that shipping is free." in team.prompts["frontend"][1]
    assert "// free" in (outcome.directory / CART).read_text(encoding="utf-8")


def test_what_qa_sees_goes_to_the_front_end(build):
    team = Team(
        look=['{"flaws": [{"picture": 1, "problem": "The total is cut off."}]}'],
        frontend=[files_by("frontend", cart="// narrow\n"), edit(CART, "// narrow", "// wide")],
    )
    outcome = build(team)
    assert "QA saw: The total is cut off." in team.prompts["frontend"][1]
    assert "// wide" in (outcome.directory / CART).read_text(encoding="utf-8")
    assert len(team.prompts["look"]) == 1


def with_wrong_test(number):
    test = f"\n\ndef test_r{number}_wrong():\n    assert len('ab') == 3\n</file>"
    return files_by("qa").replace("</file>", test)


def test_qa_has_the_first_look_at_a_failing_test_of_the_frame(build):
    team = Team(qa=[with_wrong_test(4), edit(ACCEPTANCE_PATH, "len('ab') == 3", "len('ab') == 2")])
    outcome = build(team)
    assert outcome.verdict == "verified"
    assert len(team.prompts["backend"]) == 1
    assert "QA corrected the test." in (outcome.directory / "design/blueprint.json").read_text()


def test_a_test_that_qa_keeps_ships_as_an_expected_failure(build):
    dispute = Call("dispute", {"test": "test_r1_wrong", "reason": "Two is not three."})
    team = Team(
        qa=[with_wrong_test(1), "It is right."],
        backend=[files_by("backend"), Say(calls=[dispute]), "I cannot mend it."],
    )
    outcome = build(team)
    assert outcome.verdict == "runs"
    assert "QA kept test_r1_wrong" in team.prompts["backend"][2]
    assert "xfail" in (outcome.directory / ACCEPTANCE_PATH).read_text(encoding="utf-8")
    assert "QA kept the test." in (outcome.directory / "design/blueprint.json").read_text()


def test_what_cannot_be_mended_is_taken_out_and_reported(build):
    team = Team(frontend=[files_by("frontend", cart="// BROKEN\n"), "I see no fault."])
    outcome = build(team)
    assert outcome.verdict == "runs"
    assert "The page “Cart” was taken out" in outcome.undelivered[0]
    assert not (outcome.directory / CART).exists()
    assert (outcome.directory / CHECKOUT).exists()


@pytest.mark.full
def test_the_app_runs_without_a_broken_action_and_the_page_that_needs_it(build):
    broken = "\n\nRATE: int = 'high'\n"
    team = Team(
        backend=[files_by("backend", checkout=broken), "I see no fault."],
        frontend=[files_by("frontend"), "I cannot do without it."],
        qa=[files_by("qa"), "It is right."],
    )
    outcome = build(team, rounds=1)
    assert outcome.verdict == "runs", [check.findings for check in outcome.checks]
    assert not any((outcome.directory / path).exists() for path in (CHECKOUT, CART))
    assert "“Place order” was taken out" in " ".join(outcome.undelivered)
    proven = {need.id for need in outcome.requirements if need.status == "proven"}
    assert proven == {"R3", "R4", "R5"}
