"""The checks that only read the code. They need no sandbox."""

import pytest

from engine.core.tree import File
from engine.stacks.python.frame import integrate
from tests.verify.conftest import Checked, appended, edited

from .projects import LIBRARY, NOTES, NOTES_PLAN, PING, PING_PLAN, TALLY, TALLY_PLAN, files

RUNNING = "install packages modules tests start"
OURS = integrate(TALLY_PLAN, TALLY)
WORDS, LOUD = "tally/words.py", "src/shout/loud.py"


@pytest.fixture
def read(settings):
    return lambda tree: Checked(tree, settings.model_copy(update={"sandbox": "none"}))


@pytest.mark.parametrize(
    "tree", [OURS, integrate(PING_PLAN, PING), integrate(NOTES_PLAN, NOTES), LIBRARY]
)
def test_a_sound_project_has_no_finding_and_is_unchecked_without_a_sandbox(read, tree):
    assert read(tree).expect(skipped=RUNNING).report.verdict == "unchecked"


def test_files_as_people_save_them_read_the_same(read):
    saved = {p: File(b"\xef\xbb\xbf" + f.data.replace(b"\n", b"\r\n")) for p, f in LIBRARY.items()}
    saved["src/shout/old.py"] = File("# coding: latin-1\nNAME = 'é'\n".encode("latin-1"))
    checked = read(saved).expect(skipped=RUNNING)
    assert checked.report.commands == read(LIBRARY).report.commands


FAULTS = {
    "an unclosed bracket": ("syntax", "x = (1,", "never closed"),
    "HTML-escaped code": ("syntax", "if 1 &lt; 2: pass", "HTML-escaped"),
    "a fence left in the file": ("syntax", "```", "not valid Python"),
    "a return outside a function": ("syntax", "return 1", "outside function"),
    "HTML-escaped code that parses": ("lint", "x = 1 &lt; 2", "HTML-escaped"),
    "an undefined name": ("lint", "def f(): return totl", "`totl`"),
    "a module that is not imported": ("lint", "def f(): return json.dumps(1)", "`json`"),
    "a name used before it is set": ("lint", "n = 1\ndef f(): n += 1", "`n`"),
    "a format with too few values": ("lint", "def f(): return '%s %s' % (1,)", "F507"),
    "an assertion that cannot fail": ("lint", "def f(x): assert (x, 'why')", "F631"),
    "a module that was never written": ("imports", "from .pages import create", "pages.py"),
    "a name that the module lacks": ("imports", "from .cli import mian", "Use `main`"),
    "a lazy import of nothing": ("imports", "def f(): from . import gone", "`gone`"),
    "a TODO and pass": ("stubs", "def save(x):\n    # TODO: write it\n    pass", "`save`"),
    "a TODO and a constant": ("stubs", "def load():\n    # TODO\n    return []", "`load`"),
    "an ellipsis for a value": ("stubs", "def size() -> int: ...", "`size`"),
    "a bare NotImplementedError": (
        "stubs",
        "def send(): raise NotImplementedError",
        "`send`",
    ),
    "a pass that is called": ("stubs", "x = lambda: send()\ndef send(): pass", "`send`"),
    "an empty method": (
        "stubs",
        "x = lambda: Store().get()\nclass Store:\n    def get(self) -> int: pass",
        "`Store.get`",
    ),
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(("tree", "path"), [(OURS, WORDS), (LIBRARY, LOUD)], ids=["ours", "theirs"])
@pytest.mark.parametrize(("check", "code", "said"), FAULTS.values(), ids=FAULTS)
def test_a_seeded_fault_is_found_by_its_check_alone(read, tree, path, check, code, said):
    checked = read(appended(tree, path, f"{code}\n")).expect(failed=check, skipped=RUNNING)
    assert said in checked.said(check)
    ((where, line),) = checked.places(check)
    assert where == path
    assert line > tree[path].data.count(b"\n")


def test_a_call_of_what_a_module_lacks_is_found(read):
    tree = appended(OURS, "tally/cli.py", "from . import words\nwords.total('')\nwords.count('')\n")
    checked = read(tree).expect(failed="imports", skipped=RUNNING)
    assert checked.said("imports").endswith(
        "does not define `total`. Define it, or use what is there."
    )


def test_an_entry_that_is_missing_or_does_nothing_is_found(read):
    gone = {path: file for path, file in OURS.items() if path != "tally/__main__.py"}
    assert "there is no tally/__main__.py" in read(gone).said("imports")
    idle = {**OURS, "tally/__main__.py": File(b"from .cli import main\n")}
    assert "does nothing" in read(idle).said("imports")


def test_a_damaged_plan_is_a_failed_check(read):
    checked = read(edited(OURS, "design/blueprint.json", '"title"', '"titel"'))
    assert (
        checked.expect(failed="blueprint", skipped=RUNNING).report.commands.test == "scripts/test"
    )


SOUND = {
    "names that a module makes as it runs": {
        "src/shout/lazy.py": "def __getattr__(name):\n    return name\n",
        "src/shout/uses.py": "from .lazy import anything\nfrom .lazy.moves import more\n",
    },
    "a file that the build writes": {"src/shout/about.py": "from ._version import version\n"},
    "a compiled module": {
        "src/shout/fast.pyx": "cdef int x\n",
        "src/shout/uses.py": "from .fast import x\n",
    },
    "a namespace package": {
        "src/acme/tools/a.py": "from acme.tools import b\nfrom .b import B\n",
        "src/acme/tools/b.py": "B = 1\n",
    },
    "a folder named like a package": {
        "alembic/env.py": "from alembic import context\n",
        "src/shout/migrate.py": "from alembic import command\n",
    },
    "a module named like a standard one": {
        "src/shout/json.py": "import json\nfrom json import loads\n"
    },
    "an __init__ that passes on its parent's None": {
        "src/shout/meta.py": "class M(type):\n def __init__(c, *a): return type.__init__(c, *a)\n"
    },
    "a package with a namesake deep inside": {
        "src/shout/v1/annotated.py": "X = 1\n",
        "src/shout/uses.py": "from annotated import MaxLen\n",
    },
    "a documented hook and a conditional stand-in": {
        "src/shout/hooks.py": """
            import os

            def modify(items) -> None:
                "Any plugin can implement this hook."

            if not os.environ.get("COMPLETE"):
                def complete(): pass

            modify(complete())
            """
    },
    "tests in a newer syntax": {"tests/test_new.py": "type Word = str\n"},
    "wrong code that a test expects": {"tests/test_error.py": "def test_it():\n    nowhere\n"},
    "abstract methods and overloads": {
        "src/shout/kinds.py": """
            from abc import abstractmethod
            from typing import overload

            class Base:
                @abstractmethod
                def size(self) -> int: ...

                def name(self) -> str:
                    raise NotImplementedError  # TODO: document

            class Child(Base):
                def size(self) -> int:
                    return self.name()

            @overload
            def twice(x: int) -> int: ...
            def twice(x):
                return x * 2

            def noop(*args):
                pass

            noop(twice(1))
            """
    },
}


@pytest.mark.parametrize("more", SOUND.values(), ids=SOUND)
def test_what_sound_projects_do_is_no_finding(read, more):
    read({**LIBRARY, **files(more)}).expect(skipped=RUNNING)


@pytest.mark.parametrize(
    ("texts", "setup", "start", "test"),
    [
        (
            {"main.py": "print(1)", "requirements.txt": "rich", "test_main.py": "def test(): ..."},
            "-r requirements.txt pytest coverage",
            ".venv/bin/python main.py",
            ".venv/bin/python -m pytest test_main.py",
        ),
        (
            {
                "app/__init__.py": "",
                "app/main.py": "from fastapi import FastAPI\napi = FastAPI()",
                "requirements.txt": "fastapi\nuvicorn",
                "requirements-dev.txt": "httpx>=0.2\nblack",
                "tests.py": "def test(): ...",
            },
            "-r requirements.txt 'httpx>=0.2' pytest coverage",
            ".venv/bin/python -m uvicorn app.main:api",
            ".venv/bin/python -m pytest -o 'python_files=test_*.py *_test.py tests.py' tests.py",
        ),
        (
            {"src/game/__init__.py": "", "src/game/__main__.py": "print(1)"},
            "pytest coverage",
            "PYTHONPATH=src .venv/bin/python -m game",
            "PYTHONPATH=src .venv/bin/python -m pytest",
        ),
        (
            {
                "setup.py": "from setuptools import setup\nsetup(name='one')",
                "one.py": "X = 1",
                "requirements/dev.txt": "virtualenv",
                "requirements/tests.txt": "freezegun",
            },
            "-e . freezegun pytest coverage",
            ".venv/bin/python -c 'import one'",
            ".venv/bin/python -m pytest",
        ),
    ],
)
def test_the_commands_of_others_projects_are_inferred(read, texts, setup, start, test):
    commands = read(files(texts)).report.commands
    assert commands.setup == f"python3 -m venv .venv && .venv/bin/python -m pip install {setup}"
    assert (commands.start, commands.test) == (start, test)
