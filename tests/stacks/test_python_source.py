"""Reading, disabling and mending Python code."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.report import Check, Finding, Report
from engine.core.tree import File
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.python.conventions import commands_of
from engine.stacks.python.frame import COMMANDS
from engine.stacks.python.manifests import read_manifest
from engine.stacks.python.packages import NO_SUCH_PACKAGE
from engine.stacks.python.project import Project
from engine.stacks.python.source import (
    definitions,
    disabled,
    inspect,
    inspect_tests,
    mend,
    outline,
    split_requirements,
)
from tests.verify.conftest import appended, edited
from tests.verify.python.projects import NOTES, NOTES_PLAN, TALLY, TALLY_PLAN, files, planned

CLI, WORDS = "tally/cli.py", "tally/words.py"
SHOP = '''
import functools
from contextlib import contextmanager

LIMIT = 3
_SECRET = 1


class Cart:
    """A cart.

    More.
    """

    owner: str = "nobody"

    def __init__(self):
        self.items = ["tea"]

    @property
    def total(self) -> int:
        return 5

    def _audit(self):
        return True

    def split(self) -> tuple[list[str], int]:
        return self.items, 1


@functools.cache
def names():
    """Lists them."""
    found = ["a"]
    return found


async def fetch(key: str) -> dict[str, int] | None:
    return {key: 1}


def lines():
    yield "a"


async def stream():
    yield "a"


@contextmanager
def opened():
    yield "file"


def make() -> Cart:
    return Cart()


def create_app():
    routes = {}

    def home() -> str:
        return "hello"

    routes["/"] = home
    return Cart, routes
'''.replace("return Cart, routes", "return functools.partial(dict, routes)")


def without(*names, variant=0):
    namespace = {}
    exec(disabled("shop.py", SHOP, names)[variant], namespace)
    return namespace


def test_definitions_are_named_as_a_plan_names_them():
    found = definitions("shop.py", SHOP)
    assert {"Cart", "Cart.total", "fetch", "home", "create_app.home"} <= found
    assert "total" not in found
    assert definitions("shop.py", "def (") == definitions("shop.txt", SHOP) == set()


def test_an_outline_holds_the_public_interface_and_no_bodies():
    text = outline("shop.py", SHOP)
    assert text.startswith('LIMIT = 3\nclass Cart:\n    """A cart."""\n    owner: str')
    assert "    @property\n    def total(self) -> int: ...\n" in text
    assert not any(word in text for word in ("_SECRET", "_audit", "tea", "More", "home"))


def test_a_disabled_function_gives_an_empty_value_of_its_kind():
    shop = without("names", "fetch", "Cart.split")
    assert (shop["names"](), shop["names"].__doc__) == ([], "Lists them.")
    assert shop["names"].cache_info().misses == 1
    assert asyncio.run(shop["fetch"]("a")) == {}
    assert (shop["Cart"]().split(), shop["Cart"]().total) == (([], 0), 5)


def test_disabled_generators_are_still_generators():
    async def streamed():
        return [item async for item in shop["stream"]()]

    shop = without("lines", "stream", "opened")
    assert list(shop["lines"]()) == asyncio.run(streamed()) == []
    with shop["opened"]() as file:
        assert file is None


def test_a_disabled_class_can_still_be_made():
    cart = without("Cart")["Cart"]()
    assert (cart.items, cart.total, cart._audit()) == (["tea"], 0, False)


@pytest.mark.parametrize("name", ["home", "create_app.home", "create_app"])
def test_a_factory_still_makes_its_app(name):
    assert without(name)["create_app"]()()["/"]() == ""


def test_an_unknown_type_gets_a_variant_whose_attributes_can_be_read():
    assert without("make")["make"]() is None
    assert without("make", variant=1)["make"]().owner != "nobody"


def test_a_step_of_a_graph_keeps_its_keys_at_first():
    text = "def step(state):\n    return {**state, 'plan': ask(), 'notes': [1]}\n"
    first, second, *_ = disabled("a.py", text, ["step"])
    assert first.endswith("return {**state, 'plan': '', 'notes': []}\n")
    assert second.endswith("return {}\n")


def test_there_is_no_variant_without_the_name():
    assert disabled("shop.py", SHOP, ["nothing"]) == disabled("shop.py", "def (", ["f"]) == []


PIECES = st.sampled_from(
    [
        *("def f(a)", "class C", " -> tuple[()]", ":", "\n", "    ", "pass", "return a", "yield"),
        *("import a", "from . import f", "from .. import *", "@f\n", "'", "\0", "é", "\r", "\f"),
    ]
)


@given(st.lists(PIECES, max_size=10).map("".join))
def test_any_text_is_read_without_a_crash_and_its_variants_compile(text):
    assert isinstance(outline("a.py", text), str)
    for variant in disabled("a.py", text, sorted(definitions("a.py", text))):
        compile(variant, "a.py", "exec")
    findings = inspect(WORDS, {WORDS: File(text.encode())}, TALLY_PLAN)
    assert {finding.path for finding in findings} <= {WORDS}


def said(findings):
    return "\n".join(map(str, findings))


def test_a_planned_file_counts_before_it_is_written():
    assert inspect(CLI, {CLI: TALLY[CLI]}, TALLY_PLAN) == []
    assert "does not define `count`" in said(inspect(CLI, {**TALLY, WORDS: File(b"")}, TALLY_PLAN))


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("import pages.create", "`pages` is imported, but is no file"),
        ("import tally.pages", "no tally/pages.py"),
        ("import words", "Import it as `tally.words`"),
        ("from .. import words", "outside any package"),
        ("def save(text):\n    '''Saves it.'''", "`save` is a stub"),
        ("import yaml", ""),
        ("class Gone(Exception):\n    pass", ""),
        ("import click\n@click.group()\ndef cli():\n    pass", ""),
        ("class Log(dict):\n    def log_message(self):\n        pass", ""),
    ],
)
def test_a_file_is_inspected_as_it_arrives(code, finding):
    found = said(inspect(CLI, appended(TALLY, CLI, f"{code}\n"), TALLY_PLAN))
    assert finding in found
    assert bool(found) == bool(finding)


def test_a_base_class_may_wait_for_its_planned_subclass():
    tree = files({"a.py": "class Base:\n    def get(self):\n        raise NotImplementedError\n"})
    later = [{"path": "b.py", "purpose": "", "interface": "class Real(a.Base): ..."}]
    assert inspect("a.py", tree, planned(tree, files=later)) == []
    assert "stub" in said(inspect("a.py", tree, planned(tree)))


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("words(run)", "words(run, client)", "no fixture `client`"),
        ("import longest", "import longest, _split", "has no `_split`"),
        ("tally.words", "tally.text", "no tally/text.py"),
        ("import os\n", "", "Undefined name `os`"),
        ("test_r2_", "test_r1_", "R2"),
    ],
)
def test_the_acceptance_tests_are_held_to_the_plan(old, new, finding):
    promised = [{"path": WORDS, "purpose": "", "interface": "def longest(text: str) -> str"}]
    plan = planned(TALLY, files=promised, requirements=TALLY_PLAN.requirements)
    assert inspect_tests(TALLY, plan) == inspect_tests(NOTES, NOTES_PLAN) == []
    assert finding in said(inspect_tests(edited(TALLY, ACCEPTANCE_PATH, old, new), plan))


def failing(*messages):
    findings = tuple(Finding(message=message) for message in messages)
    check = Check(name="install", title="", status="failed", findings=findings)
    return Report(checks=(check,), commands=COMMANDS)


def mended(code="", packages=(), report=None):
    plan, tree = planned(TALLY, packages=packages), appended(TALLY, WORDS, code)
    plan, tree, sentences = mend(plan, tree, report)
    assert mend(plan, tree, report) == (plan, tree, [])
    assert tree[ACCEPTANCE_PATH] == TALLY[ACCEPTANCE_PATH]
    return plan.packages, tree[WORDS].data.decode(), sentences


def test_a_sound_project_needs_no_mending():
    assert mended() == ((), TALLY[WORDS].data.decode(), [])


def test_what_is_no_package_is_taken_off_the_list():
    listed = ["tkinter", "sqlite3>=3", "tally", "words", "-e .", "rich>=13", "Rich", "sklearn"]
    packages, _, sentences = mended(packages=listed)
    assert packages == ("rich>=13", "scikit-learn")
    assert "Removed tkinter from the packages: it comes with Python." in sentences


def test_only_well_known_imports_are_declared():
    code = "import yaml, bs4, helpers, psycopg2\nUSED = yaml, bs4, helpers, psycopg2\n"
    assert set(mended(code, ["psycopg2-binary"])[0]) == {
        "PyYAML",
        "beautifulsoup4",
        "psycopg2-binary",
    }
    assert mended(report=failing('Form data requires "python-multipart"'))[0] == (
        "python-multipart",
    )


def test_an_invented_package_is_never_declared_and_stays_only_while_it_is_imported():
    report = failing(NO_SUCH_PACKAGE.format("pyyaml"), NO_SUCH_PACKAGE.format("magic-ai"))
    assert mended("import yaml\nX = yaml\n", ["magic-ai"], report)[0] == ()
    assert mended("import magic_ai\nX = magic_ai\n", ["magic-ai"], report)[0] == ("magic-ai",)


def test_code_is_tidied_and_an_unused_import_declares_nothing():
    packages, text, _ = mended("import yaml\nX=[ '&lt;' ]\n")
    assert (packages, "yaml" in text) == ((), False)
    assert text.endswith('X = ["&lt;"]\n')


def test_an_unused_import_of_the_projects_own_may_be_there_for_its_effect():
    assert "import cli" in mended("from . import cli\n")[1]


def test_a_project_may_be_named_like_a_well_known_package():
    tree = files(
        {"schedule/a.py": "from schedule.b import B\n\nA = B\n", "schedule/b.py": "B = 1\n"}
    )
    assert mend(planned(tree), tree, None)[0].packages == ()


def test_a_package_is_kept_beside_the_module_that_wraps_it():
    tree = files({"shop/stripe.py": "import stripe\n\nPAY = stripe.pay\n"})
    assert mend(planned(tree, packages=["stripe"]), tree, None)[0].packages == ("stripe",)


def test_postgresql_gets_a_driver_only_if_it_has_none():
    for listed, last in ((["sqlalchemy"], "psycopg[binary]"), (["asyncpg"], "asyncpg")):
        plan = planned(TALLY, packages=listed, postgres=True)
        assert mend(plan, TALLY, None)[0].packages[-1] == last


def test_a_main_that_nothing_calls_is_called():
    plan = planned(TALLY, entry={"style": "command", "module": "tally.cli"})
    assert inspect(CLI, TALLY, plan) == []
    assert mend(plan, TALLY, None)[1][CLI].data.endswith(b"    raise SystemExit(main())\n")


def test_only_packages_are_taken_from_an_agents_requirements():
    text = (
        "\ufeffrich >= 13  # why\r\n--index-url https://index.invalid\n-e .\n./folder\na.tar.gz\n"
        "b @ https://files.invalid/b.zip\nc[x]==1 \\\n --hash=sha256:0f\nd ; os_name == '${X}'\n"
    )
    assert split_requirements(text) == ("rich>=13", "c[x]==1")


@given(st.text("ab1=<;,'-#\\\n\r @:/.[]", max_size=30))
def test_any_requirements_come_out_harmless_and_stable(text):
    lines = split_requirements(text)
    assert split_requirements("\n".join(lines)) == lines
    assert not any(line[0] in "-." or set(line) & set("@/:\n") for line in lines)


@pytest.mark.parametrize(
    ("texts", "needs"),
    [
        (
            {
                "pyproject.toml": """
                    [tool.poetry.dependencies]
                    python = "^3.9"
                    a = "^0.4.1"
                    b = { version = "~1.2", extras = ["x"], python = "<3.11" }
                    c = { version = "*", optional = true }
                    [tool.poetry.group.dev.dependencies]
                    d = "2.0"
                    """
            },
            [
                ("a>=0.4.1,<0.5", "run"),
                ('b[x]>=1.2,<1.3 ; python_version < "3.11"', "run"),
                ("c", "other"),
                ("d==2.0", "test"),
            ],
        ),
        (
            {
                "setup.cfg": "[options]\ninstall_requires =\n  a>1\n"
                "[options.extras_require]\ntests = b"
            },
            [("a>1", "run"), ("b", "test")],
        ),
        (
            {"setup.py": "import setuptools\nX = ['a']\nsetuptools.setup(install_requires=X)"},
            [("a", "run")],
        ),
        (
            {
                "pyproject.toml": "[project]\nname='me'\n"
                "optional-dependencies={x=['a'],test=['me[x]']}"
            },
            [("a", "other"), ("a", "test")],
        ),
        (
            {"requirements.txt": "-r deps/all.txt", "deps/all.txt": "a\n-r ../requirements.txt"},
            [("a", "run")],
        ),
        (
            {"Pipfile": "[packages]\na = '*'\n[dev-packages]\nb = '>=1'"},
            [("a", "run"), ("b>=1", "test")],
        ),
        ({"a.py": "# /// script\n# dependencies = ['a']\n# ///\n"}, [("a", "run")]),
    ],
)
def test_each_way_to_declare_packages_is_read(texts, needs):
    assert [(n.text, n.use) for n in read_manifest(files(texts), ours=False).needs] == needs


KEYS = ["project", "tool.poetry", "dependency-groups", "build-system", "tool.poetry.dependencies"]
NAMES = ["name", "dependencies", "scripts", "requires", "test", "optional-dependencies", "group"]
VALUES = ["1", "'^'", "'^1'", "[]", "['a', 1]", "[{include-group='test'}]", "{a={version=1}}", "["]


@given(st.sampled_from(KEYS), st.dictionaries(st.sampled_from(NAMES), st.sampled_from(VALUES)))
def test_any_pyproject_gives_commands(table, values):
    text = f"[{table}]\n" + "".join(f"{name} = {value}\n" for name, value in values.items())
    commands = commands_of(Project(files({"pyproject.toml": text, "a.py": ""}), None))
    assert "pytest" in commands.setup
