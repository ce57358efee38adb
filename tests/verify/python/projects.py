"""Small sound projects, for the tests to seed faults in."""

from textwrap import dedent

from engine.core.tree import File
from engine.stacks.plan import Plan


def files(texts, origin="agent"):
    return {
        path: File(dedent(text).lstrip("\n").encode(), origin=origin)
        for path, text in texts.items()
    }


def planned(written, **changes):
    fields = {
        "kind": "python",
        "title": "Tally",
        "files": [{"path": p, "purpose": "A part."} for p in written if not p.startswith("tests/")],
        "entry": {"style": "command", "module": "tally", "arguments": ["one two"]},
    }
    return Plan.model_validate(fields | changes)


TALLY = files(
    {
        "tally/words.py": """
            def count(text: str) -> int:
                return len(text.split())


            def longest(text: str) -> str:
                return max(text.split(), key=len, default="")
            """,
        "tally/cli.py": """
            import sys
            from pathlib import Path

            from tally.words import count


            def main() -> int:
                text = " ".join(sys.argv[1:]) or sys.stdin.read()
                Path("last.txt").write_text(text)
                print(count(text))
                return 0
            """,
        "tests/test_acceptance.py": """
            import os
            from pathlib import Path

            from tally.words import longest


            def test_r1_counts_words(run):
                assert run("a b c").stdout == "3\\n"
                assert run(input="é b").stdout == "2\\n"
                assert Path("last.txt").read_text() == "é b"


            def test_r2_finds_the_longest():
                assert not Path("last.txt").exists()
                assert "TALLY_KEY" not in os.environ
                assert longest("a ccc bb") == "ccc"
            """,
    }
)
TALLY_PLAN = planned(
    TALLY,
    requirements=[
        {"id": "R1", "text": "It counts words.", "met_by": ["tally/words.py:count"]},
        {"id": "R2", "text": "It finds the longest.", "met_by": ["tally/words.py:longest"]},
    ],
    settings=[{"name": "TALLY_KEY", "purpose": "The dictionary's key.", "example": "abc"}],
)

PING = files(
    {
        "ping.py": """
            import os
            import subprocess
            from http.server import BaseHTTPRequestHandler, HTTPServer


            def answer() -> str:
                return "pong"


            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    self.send_response(200)
                    self.end_headers()
                    self.wfile.write(answer().encode())


            if __name__ == "__main__":
                subprocess.Popen(["sleep", "987"])
                HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
            """,
        "tests/test_acceptance.py": """
            from urllib.request import urlopen


            def test_r1_answers(server):
                assert urlopen(server).read() == b"pong"
            """,
    }
)
PING_PLAN = planned(
    PING,
    entry={"style": "server", "module": "ping"},
    requirements=[{"id": "R1", "text": "It answers.", "met_by": ["ping.py:answer"]}],
)

NOTES = files(
    {
        "notes/api.py": """
            import os
            from contextlib import asynccontextmanager

            import psycopg
            from fastapi import FastAPI
            from pydantic import BaseModel


            class Note(BaseModel):
                id: int = 0
                text: str


            def connect():
                return psycopg.connect(os.environ["DATABASE_URL"])


            @asynccontextmanager
            async def lifespan(app):
                with connect() as db:
                    db.execute("CREATE TABLE IF NOT EXISTS notes (id serial, text text)")
                yield


            def create_app() -> FastAPI:
                app = FastAPI(lifespan=lifespan)

                @app.post("/notes", status_code=201)
                def add(note: Note) -> Note:
                    with connect() as db:
                        sql = "INSERT INTO notes (text) VALUES (%s) RETURNING id"
                        return Note(id=db.execute(sql, [note.text]).fetchone()[0], text=note.text)

                @app.get("/notes")
                async def texts() -> list[str]:
                    with connect() as db:
                        return [text for (text,) in db.execute("SELECT text FROM notes")]

                return app
            """,
        "notes/__main__.py": """
            import os

            import uvicorn

            from .api import create_app

            uvicorn.run(create_app(), port=int(os.environ["PORT"]))
            """,
        "tests/test_acceptance.py": """
            import pytest
            from fastapi.testclient import TestClient

            from notes.api import create_app


            @pytest.fixture
            def client():
                with TestClient(create_app()) as client:
                    yield client


            def test_r1_adds(client):
                assert client.post("/notes", json={"text": "a"}).json() == {"id": 1, "text": "a"}


            def test_r2_lists_from_an_empty_database(client):
                assert client.post("/notes", json={"text": "b"}).json()["id"] == 1
                assert client.get("/notes").json() == ["b"]
            """,
    }
)
NOTES_PLAN = planned(
    NOTES,
    entry={"style": "server", "module": "notes", "path": "/notes"},
    packages=["fastapi", "uvicorn", "psycopg[binary]"],
    postgres=True,
    requirements=[
        {"id": "R1", "text": "It adds notes.", "met_by": ["notes/api.py:add"]},
        {"id": "R2", "text": "It lists notes.", "met_by": ["notes/api.py:create_app.texts"]},
    ],
)

LIBRARY = files(
    {
        "pyproject.toml": """
            [build-system]
            requires = ["flit_core"]
            build-backend = "flit_core.buildapi"

            [project]
            name = "shout"
            version = "1.0"
            description = "Shouts."
            requires-python = ">=3.9"
            scripts = { shout = "shout.cli:main" }
            optional-dependencies = { yaml = ["PyYAML"], docs = ["sphinx"] }

            [dependency-groups]
            dev = ["mypy", { include-group = "test" }]
            test = ["pytest"]
            """,
        "src/shout/__init__.py": """
            import sys
            from typing import TYPE_CHECKING, Protocol

            from .loud import shout

            if sys.version_info < (3, 11):
                import tomli
            if sys.version_info[0] == 2:
                text = unicode
            if TYPE_CHECKING:
                from _typeshed import StrPath
            try:
                from ._speedups import faster
                import ujson
            except ImportError:
                ujson = None


            class Listener(Protocol):
                def hear(self, text: "Undeclared") -> str: ...


            class Plugin:
                def before(self, text):
                    pass

                def render(self, text):
                    raise NotImplementedError


            class Hoarse(Exception):
                pass
            """,
        "src/shout/loud.py": """
            def shout(text: str) -> str:
                return text.upper()


            def show(text):
                from IPython.display import display

                display(shout(text))
            """,
        "src/shout/cli.py": """
            import argparse

            from shout.loud import shout


            def main():
                parser = argparse.ArgumentParser()
                parser.add_argument("text")
                print(shout(parser.parse_args().text))
            """,
        "src/shout/from_yaml.py": "import yaml\n",
        "src/shout/for_django.py": "from django.apps import AppConfig\n",
        "src/shout/registry.py": "import winreg\n",
        "src/shout/console.py": "import sys\n\nassert sys.platform == 'win32'\n",
        "src/shout/templates/plugin.py": "class {{ name }}: pass\n",
        "tests/helpers.py": "WORD = 'hi'\n",
        "tests/data/test_broken.py": "def (:\n",
        "tests/test_shout.py": """
            from helpers import WORD

            from shout import shout


            def test_shout():
                assert shout(WORD) == "HI"
            """,
        "tests/test_frames.py": "import pytest\n\npytest.importorskip('pandas')\nimport pandas\n",
        "docs/conf.py": "import sphinx_theme\n\nprint(tags)\n",
        "examples/test_old.py": "print 'hi'\n",
    },
    origin="user",
)
