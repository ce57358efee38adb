"""One web app through its life: first look, revisions, a migration, a restore and a restart."""

import json
from contextlib import closing

import pytest

from engine.core.tree import File
from engine.runs import Runs
from tests.preview.showing import PAGE, Stored, ask, edited, reached, shown
from tests.verify.conftest import frame

pytestmark = pytest.mark.full

DEMO = "app/database/demo.json"
ROUTES = "app/backend/server/custom/routes.py"
MIGRATIONS = "app/database/migrations/versions/"
MIGRATION = b"""import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade():
    op.add_column("notes", sa.Column("colour", sa.Text))
"""
CRASH = b'\n\n@router.get("/crash")\ndef crash() -> int:\n    return 1 // 0\n'


def with_demo_titles(tree, title):
    demo = json.loads(tree[DEMO].data)
    demo["notes"] = [{**note, "title": title} for note in demo["notes"]]
    return {**tree, DEMO: File(json.dumps(demo).encode())}


class Visitor:
    def __init__(self, url):
        account = ask(url, "/api/auth/demo").json()[0]
        token = ask(url, f"/api/auth/demo/{account['id']}", "POST").json()["token"]
        self.url, self.headers = url, {"Authorization": f"Bearer {token}"}

    def add(self, title):
        ask(self.url, "/api/notes", "POST", self.headers, json={"title": title}).raise_for_status()

    def titles(self):
        listed = ask(self.url, "/api/notes", headers=self.headers).raise_for_status()
        return {note["title"] for note in listed.json()["items"]}


def test_data_and_sign_in_outlast_whatever_happens_to_the_app(runs, settings):
    project, first = Stored(settings, "webapp"), with_demo_titles(frame(), "Demo")
    runs.previews.start(project.id)
    reached(runs, project, lambda state: state.state == "waiting")
    project.offer(with_demo_titles(frame(), "Early"))
    early = reached(runs, project, lambda state: state.state == "ready")
    assert early.early and "/assets/" in ask(early.url, headers=PAGE).text
    visitor = Visitor(early.url)
    assert visitor.titles() == {"Early"}

    project.finish(first)
    assert shown(runs, project).url == early.url
    assert visitor.titles() == {"Demo"}
    assert runs.previews.log(project.id).count("$ scripts/setup") == 1
    visitor.add("First")

    migrated = {**first, f"{MIGRATIONS}0002.py": File(MIGRATION)}
    migrated[ROUTES] = File(first[ROUTES].data + CRASH)
    number = project.revise(migrated)
    reached(runs, project, lambda state: state.step == "Starting it")
    assert "First" in visitor.titles()
    visitor.add("During the hand-over")
    assert not shown(runs, project, number).notice
    visitor.add("Later")
    everything = {"Demo", "First", "Later", "During the hand-over"}
    assert visitor.titles() == everything

    assert ask(early.url, "/api/crash").status_code == 500
    (problem,) = reached(runs, project, lambda state: state.problems).problems
    assert problem.details.startswith(ROUTES) and "ZeroDivisionError" in problem.details
    runs.previews.dismiss_problems(project.id)

    project.revise(edited(migrated, "app/frontend/src/main.tsx", "@/router", "@/nowhere"))
    (problem,) = reached(runs, project, lambda state: state.outdated).problems
    assert "main.tsx" in problem.details and "version-" not in problem.details
    assert visitor.titles() == everything

    assert "Nothing is lost" in shown(runs, project, project.revise(first)).notice
    assert "First" in visitor.titles() and "Later" not in visitor.titles()

    assert not shown(runs, project, project.revise(migrated)).notice
    visitor.add("Last")
    runs.close()

    initial = next(path for path in first if path.startswith(MIGRATIONS))
    number = project.revise(edited(migrated, initial, "Create the tables", "Make the tables"))
    with closing(Runs(settings)) as again:
        again.previews.start(project.id)
        visitor.url = shown(again, project, number).url
        assert visitor.titles() == everything | {"Last"}
        again.previews.reset_data(project.id)
        assert Visitor(shown(again, project, number).url).titles() == {"Demo"}
