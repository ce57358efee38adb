import pytest

from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.webapp.features import features_of, files_of, without
from engine.stacks.webapp.integrating import integrate
from engine.stacks.webapp.names import SCREENS_FOLDER, name_app
from tests.apps import blueprint_of, written_for
from tests.stacks.slots import FEATURES_FOLDER

SHOP = blueprint_of("shop")
FEATURES = {feature.part: feature for feature in features_of(name_app(SHOP))}


def written(text):
    return File(text.encode(), origin="agent")


def test_a_page_goes_with_its_links_and_its_requirements():
    left = without(SHOP, [FEATURES["page:cart"]], "it broke")
    assert [page.id for page in left.pages] == ["home", "contact", "sales"]
    assert [item.link for item in left.pages[0].blocks[0].items] == ["list:product"]
    assert [need.id for need in left.requirements] == ["R1", "R3", "R4", "R5"]
    assert left.undelivered[0] == "The page “Cart” was taken out: it broke."
    assert SHOP.requirements[1].text in left.undelivered[1]


def test_a_custom_page_falls_back_on_its_blocks():
    home = SHOP.pages[0].model_copy(update={"custom": "A grand entrance."})
    grand = SHOP.model_copy(update={"pages": (home, *SHOP.pages[1:])})
    [feature] = [f for f in features_of(name_app(grand)) if f.part == "page:home"]
    assert without(grand, [feature], "it broke").pages == SHOP.pages


def test_a_feature_holds_the_files_that_it_imports():
    tree = {
        f"{FEATURES_FOLDER}pay.py": written("from server.features import (\n    prices,\n)\n"),
        f"{FEATURES_FOLDER}prices.py": written("from .tax import RATE\n"),
        f"{FEATURES_FOLDER}tax.py": written("from . import prices\nRATE = 2\n"),
        f"{FEATURES_FOLDER}spare.py": written("import pay\n"),
        f"{SCREENS_FOLDER}tax.tsx": written(""),
    }
    names = {path.rpartition("/")[2] for path in files_of([f"{FEATURES_FOLDER}pay.py"], tree)}
    assert names == {"pay.py", "prices.py", "tax.py"}


@pytest.mark.parametrize("part", ["action:checkout", "rule:within_stock", "page:cart"])
def test_an_unwritten_feature_leaves_no_trace(part):
    files = written_for("shop")
    del files[FEATURES[part].file]
    [need] = [need for need in SHOP.requirements if part in need.met_by]
    test = f"def test_{need.id.lower()}_"
    assert test in files[ACCEPTANCE_PATH].data.decode()
    tree, left = integrate(SHOP, files, "nobody wrote it")
    assert need not in left.requirements
    assert test not in tree[ACCEPTANCE_PATH].data.decode()
    assert "def test_r4_" in tree[ACCEPTANCE_PATH].data.decode()
    module = FEATURES[part].file.rpartition("/")[2].partition(".")[0].encode()
    code = [
        f for p, f in tree.items() if p.endswith((".py", ".ts", ".tsx")) and f.origin == "frame"
    ]
    assert not [
        f for f in code if b"features." + module in f.data or b"screens/" + module in f.data
    ]
    assert integrate(left, tree, "nobody wrote it") == (tree, left)
