"""The kit's patterns for custom pages, in a real browser and under every check."""

import pytest

from engine.core.cancel import CancelToken
from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.verify import check_tree
from tests.apps import tree_of
from tests.conftest import FIXTURES


@pytest.mark.full
def test_a_page_made_of_the_patterns_works_and_is_accessible(settings, tmp_path):
    own = {
        "app/frontend/src/screens/CartScreen.tsx": "CartScreen.tsx",
        ACCEPTANCE_PATH: "acceptance.py",
    }
    tree = tree_of("shop") | {
        path: File((FIXTURES / "patterns" / name).read_bytes(), origin="agent")
        for path, name in own.items()
    }
    evidence = check_tree(
        tree, settings=settings, notify=lambda *_, **__: None, cancel=CancelToken()
    )
    for shot in evidence.screenshots:
        (tmp_path / f"{shot.title}-{shot.device}.png").write_bytes(shot.png)
    report = evidence.report
    assert [check.findings for check in report.checks if check.status != "passed"] == []
    assert next(need for need in report.requirements if need.id == "R2").status == "proven"
