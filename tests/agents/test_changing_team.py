import json
from dataclasses import replace
from functools import cache

import pytest

from engine.agents.changing import Asked, Order, Revised, carry_out, revise
from engine.agents.changing.design import edited
from engine.agents.changing.splicing import pieces_of, spliced
from engine.agents.designer.growing import changed
from engine.agents.tasks import no_machine
from engine.agents.team.members import FRONTEND
from engine.agents.team.routing import route
from engine.agents.team.working import Team
from engine.core.brief import Brief
from engine.core.report import Check, Finding, Report, RequirementResult
from engine.core.settings import Settings
from engine.core.tree import File
from engine.llm import estimate_tokens
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.acceptance.switching import Switchboard
from engine.stacks.webapp.blueprint import Requirement
from engine.stacks.webapp.frame import COMMANDS
from engine.stacks.webapp.names import name_app
from tests.agents.scripted import crew_of
from tests.apps import blueprint_of, tree_of
from tests.stacks.slots import FEATURES_FOLDER
from tests.tally import edit, file

SHOP = blueprint_of("shop")
ASKED = Asked(Brief(description="A shop"), "Change it")
HEADER = "app/frontend/src/components/layout/PageHeader.tsx"
CHECKOUT = f"{FEATURES_FOLDER}checkout.py"
NEW = "tests/test_new.py"
NOTE = "// Mine: keep this.\n"
EDIT = edit(HEADER, "export function PageHeader(", "// Smaller.\nexport function PageHeader(")
SMALLER = Order(role="frontend", text="Make it smaller.", files=(HEADER,))


@cache
def shop():
    return tree_of("shop")


def by_hand():
    return {**shop(), HEADER: File(NOTE.encode() + shop()[HEADER].data, origin="user")}


def design(patch=None, needs=SHOP.requirements):
    return changed(edited(SHOP, patch or {}), requirements=needs)


def carried(*replies, new=SHOP, orders=(), tree=None, locked=(), asked=ASKED, **profile):
    """One role at a time, in the order front end, back end, database, QA."""
    crew = crew_of(*replies, **({"window": 100_000} | profile))
    crew = replace(crew, settings=Settings(parallel_calls=1))
    revised = Revised(blueprint=new, orders=orders, summary="A change.")
    result = carry_out(asked, SHOP, revised, tree or shop(), crew, locked)
    assert len(crew.model.calls) == len(replies)
    return result, crew


def test_a_change_that_the_frame_covers_calls_nobody():
    new = design({"entities": {"post": {"fields": {"author": {"type": "text"}}}}})
    assert carried(new=new)[0].changes == {}


def test_the_front_end_edits_the_frame_and_qa_only_adds():
    need = Requirement(id="R6", text="The header says Hi.", met_by=("edits:frontend",))
    test = "from harness import colours, expect\n\n\ndef test_r6_hi(user):\n"
    test += '    expect(user.open("/").get_by_text("Hi")).to_be_visible()\n'
    new = design(needs=(*SHOP.requirements, need))
    result, crew = carried(EDIT, file(NEW, test), new=new, orders=[SMALLER], tree=by_hand())
    assert result.changes.keys() == {HEADER, ACCEPTANCE_PATH}
    assert result.changes[HEADER].startswith(NOTE) and "// Smaller." in result.changes[HEADER]
    before = shop()[ACCEPTANCE_PATH].data.decode()
    assert result.changes[ACCEPTANCE_PATH].startswith(before)
    assert result.changes[ACCEPTANCE_PATH].endswith("to_be_visible()\n")
    front, qa = crew.model.prompt(0), crew.model.prompt(1)
    assert NOTE in front and "CartScreen()" not in front
    assert "def test_r1" not in qa and "PageHeader" not in qa
    assert estimate_tokens(front + qa) < 7500


def test_a_whole_file_never_undoes_a_hand_edit():
    stale = file(HEADER, shop()[HEADER].data.decode() + "// Smaller.\n")
    result, crew = carried(stale, EDIT, orders=[SMALLER], tree=by_hand())
    assert NOTE.strip() in crew.model.calls[1]["messages"][-1].text
    assert result.changes[HEADER].startswith(NOTE)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (EDIT, "locked by the project's author"),
        (file("app/database/migrations/versions/0002_x.py", "x = 1\n"), "not yours"),
        (file("design/notes.html", "<p>\n"), "not yours"),
        (file("tests/harness/more.py", "x = 1\n"), "not yours"),
        (file(f"{FEATURES_FOLDER}more.py", "x = 1\n"), "not yours"),
        ('<delete path="app/frontend/src/main.tsx"/>', "cannot be deleted"),
    ],
)
def test_locks_and_the_other_half_are_refused(reply, reason):
    result, crew = carried(reply, "It must be unlocked.", orders=[SMALLER], locked={HEADER})
    assert reason in crew.model.calls[1]["messages"][-1].text
    assert (result.changes, result.summary) == ({}, "It must be unlocked.")


def test_an_error_brings_the_files_that_it_names():
    asked = replace(
        ASKED, details='File "/project/app/backend/server/features/checkout.py", line 9'
    )
    _, crew = carried("Fine.", orders=[Order(role="backend", text="Fix it.")], asked=asked)
    assert crew.model.prompt(0).count('<file path="app/') == 1
    assert f'<file path="{CHECKOUT}">' in crew.model.prompt(0)


def test_a_rename_reaches_only_the_code_and_tests_that_use_it():
    new = design({"entities": {"product": {"fields": {"stock": {"name": "Supply"}}}}})
    tests = pieces_of(shop()[ACCEPTANCE_PATH].data.decode()).values()
    using = [piece.text for piece in tests if "stock" in piece.text]
    assert using
    renamed = "".join(
        edit(
            ACCEPTANCE_PATH, text, text.replace("stock=", "supply=").replace('"stock"', '"supply"')
        )
        for text in using
    )
    result, crew = carried("No.", renamed, new=new)
    back, qa = crew.model.prompt(0), crew.model.prompt(1)
    assert "Product.stock is now supply" in back and f'<file path="{CHECKOUT}">' in back
    assert f'<file path="{FEATURES_FOLDER}best_sellers.py">' not in back
    assert "def test_r5" not in qa
    assert "stock=" not in result.changes[ACCEPTANCE_PATH]
    assert "def test_r5" in result.changes[ACCEPTANCE_PATH]


def test_a_new_rule_is_written_and_an_altered_action_reworked():
    rule = {"description": "No shouting; else 422 on title.", "entity": "post"}
    patch = {"rules": {"calm": rule}, "actions": {"best_sellers": {"description": "Top 3."}}}
    code = "from server.toolkit import Context, InvalidValue, models\n\n\n"
    code += "def calm(context: Context, post: models.Post) -> None:\n"
    code += '    if post.title.isupper():\n        raise InvalidValue("title", "Quietly.")\n'
    asked = replace(ASKED, brief=Brief(description="A shop", test=False))
    result, crew = carried(
        "Done.", file(f"{FEATURES_FOLDER}calm.py", code), new=design(patch), asked=asked
    )
    assert "Rework app/backend/server/features/best_sellers.py" in crew.model.prompt(0)
    assert list(result.changes) == [f"{FEATURES_FOLDER}calm.py"]


def test_qa_cannot_touch_a_test_that_the_request_leaves_alone():
    needs = (*SHOP.requirements[:3], Requirement(id="R6", text="It lists.", met_by=("list:post",)))
    before = pieces_of(shop()[ACCEPTANCE_PATH].data.decode())
    first = next(name for name in before if name.startswith("test_r1"))
    good = 'def test_r6_lists(admin):\n    admin.add("journal")\n    assert admin.list("journal")\n'
    cheat = f"{good}\n\ndef {first}(user):\n    assert user\n"
    wrong = good.replace('list("journal")', 'list("blogs")')
    replies = (file(NEW, cheat), file(NEW, wrong), file(NEW, good))
    result, crew = carried(*replies, new=design(needs=needs))
    assert f"{first} must stay as it is" in crew.model.prompt(1)
    assert '`assert admin.list("blogs")`: There is no table' in crew.model.prompt(2)
    after = pieces_of(result.changes[ACCEPTANCE_PATH])
    assert after[first].text == before[first].text and "test_r6_lists" in after
    assert not any(name.startswith(("test_r4", "test_r5")) for name in after)


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_splicing_keeps_comments_and_line_ends(mark, end):
    old = '"""Doc."""\nfrom a import old, kept\n\n\n# Why.\ndef test_1():\n    old(kept)\n'
    new = "from a import kept, new\nimport b\ndef test_1():\n    new(kept)\ndef test_2():\n    b\n"
    text = spliced(
        mark + old.replace("\n", end), pieces_of(new).values(), ["from a import old, kept"]
    )
    expected = '"""Doc."""\nfrom a import kept, new\nimport b\n\n\n# Why.\ndef test_1():\n'
    expected += "    new(kept)\n\n\ndef test_2():\n    b\n"
    assert text == mark + expected.replace("\n", end)


def test_with_the_small_model_the_frame_adds_the_test():
    need = Requirement(id="R6", text="It lists.", met_by=("list:post",))
    result, _ = carried(new=design(needs=(*SHOP.requirements, need)), grammar=True)
    before = pieces_of(shop()[ACCEPTANCE_PATH].data.decode())
    after = pieces_of(result.changes[ACCEPTANCE_PATH])
    assert [name for name in after if name not in before and after[name].tests] == [
        "test_r6_list_post"
    ]


def test_a_finding_in_an_edited_frame_file_is_mended_there_but_for_locks():
    need = Requirement(id="R6", text="Smaller.", met_by=("edits:frontend",))
    app, tree = name_app(design(needs=(need,))), by_hand()
    failing = Finding(path=ACCEPTANCE_PATH, message="test_r6: no\nAria snapshot: /orders")
    unmet = RequirementResult(id="R6", text="", status="failed", findings=[failing])
    check = Check(
        name="types", title="Types", status="failed", findings=[Finding(path=HEADER, message="X")]
    )
    for checks, needs in (([check], []), ([], [unmet])):
        report = Report(checks=checks, commands=COMMANDS, requirements=needs)
        orders = route(report, [], app, tree, ()).orders
        assert list(orders) == [FRONTEND] and orders[FRONTEND].suspects == (HEADER,)
    for locked, written in (((), [HEADER]), ({HEADER}, [])):
        crew = crew_of(EDIT, "Unlock it.", window=100_000)
        team = Team(ASKED.brief, app, crew, locked, ASKED)
        result = team.mend(orders, tree, number=1, earlier=[], ruled=[], machine=no_machine)
        assert list(result.changes) == written and NOTE in crew.model.prompt(0)


def test_edits_are_switched_off_by_putting_the_frame_back():
    (variant,) = Switchboard(name_app(SHOP), by_hand()).variants(["edits:frontend"])
    assert {path: file.data for path, file in variant.items()} == {HEADER: shop()[HEADER].data}
    assert Switchboard(name_app(SHOP), shop()).variants(["edits:frontend"]) == []


def test_a_change_to_an_express_app_is_designed_and_written_in_typescript():
    old, tree = blueprint_of("shop-express"), tree_of("shop-express")
    rule = {"description": "No shouting; else 422 on title.", "entity": "post"}
    order = {"role": "backend", "do": "Log it.", "files": ["src/routes/journal.ts"]}
    answer = {"summary": "Done.", "design": {"rules": {"calm": rule}}, "orders": [order]}
    path = "app/backend/src/features/calm.ts"
    code = 'import { type Context, models } from "../toolkit.ts";\n\n'
    code += "export async function calm(context: Context, post: models.Post) {\n"
    code += "  post.title = post.title.toLowerCase();\n}\n"
    replies = (file(path, code.replace("models.Post", "models.Posts")), file(path, code))
    crew = crew_of(json.dumps(answer), *replies, window=100_000)
    asked = replace(ASKED, brief=Brief(description="A shop", test=False))
    revised = revise(asked, old, crew, tree)
    assert revised.blueprint.backend == "express"
    assert revised.orders[0].files == ("app/backend/src/routes/journal.ts",)
    assert carry_out(asked, old, revised, tree, crew).changes == {path: code}
    assert "`models` has no `Posts`" in crew.model.calls[2]["messages"][-1].text
    assert "routes/repairs.ts" in crew.model.prompt(0)
    assert ".py" not in crew.model.prompt(0) + crew.model.prompt(1)
