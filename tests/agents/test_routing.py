import pytest

from engine.agents.team.desk import TeamDesk
from engine.agents.team.routing import route
from engine.core.report import Finding, Report, RequirementResult
from engine.core.tree import File
from engine.llm import ToolCall
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.frame import COMMANDS
from engine.stacks.webapp.names import name_app
from tests.agents.scripted import crew_of
from tests.apps import blueprint_of, written_for

SHOP = name_app(blueprint_of("shop"))
TREE = {**written_for("shop"), ACCEPTANCE_PATH: File(b"def test_it(): ...\n")}
RULE = "app/backend/server/features/within_stock.py"


@pytest.mark.parametrize(
    ("need", "path", "address", "ruled", "owner"),
    [
        ("R1", ACCEPTANCE_PATH, "", (), "backend"),
        ("R1", ACCEPTANCE_PATH, "/cart?step=2", (), "frontend"),
        ("R1", ACCEPTANCE_PATH, "/orders/3", (), "qa"),
        ("R1", ACCEPTANCE_PATH, "/orders/3", ("test_it",), "backend"),
        ("R2", ACCEPTANCE_PATH, "", (), "frontend"),
        ("R2", RULE, "/cart", (), "backend"),
        ("R4", ACCEPTANCE_PATH, "", (), "qa"),
        ("Journey", ACCEPTANCE_PATH, "", (), "backend"),
    ],
)
def test_a_failing_test_goes_to_the_likeliest_owner(need, path, address, ruled, owner):
    snapshot = f"\nAria snapshot: {address}\n- main" if address else ""
    finding = Finding(path=path, message=f"test_it: no{snapshot}")
    failed = RequirementResult(id=need, text="", status="failed", findings=[finding])
    routed = route(
        Report(checks=[], commands=COMMANDS, requirements=[failed]), [], SHOP, TREE, ruled
    )
    assert [*(member.name for member in routed.orders), *(n.to for n in routed.disputes)] == [owner]


@pytest.mark.parametrize(("others", "is_done"), [((), True), (("A label is missing.",), False)])
def test_a_dispute_ends_a_task_only_if_nothing_else_is_left(others, is_done):
    desk = TeamDesk("frontend", "", SHOP, crew_of(), ("test_it",), ("test_it: no", *others))
    desk.use(ToolCall(id="1", name="dispute", arguments={"test": "test_it", "reason": "Wrong."}))
    assert desk.has_passed_on_all() == is_done
