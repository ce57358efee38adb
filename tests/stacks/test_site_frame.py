"""The repository around a site."""

import runpy
import threading
from contextlib import closing
from http.client import HTTPConnection

from engine.core.tree import File
from engine.stacks.kinds import kind_of, plan_of
from engine.stacks.plan import ACCEPTANCE_PATH, Service
from engine.stacks.site.frame import COMMANDS, integrate, is_frame_path
from tests.verify.site.dice import PLAN, SITE, WRITTEN


def test_the_frame_completes_what_was_written():
    tree = integrate(PLAN, WRITTEN)
    assert (kind_of(tree), plan_of(tree)) == ("site", PLAN)
    assert {path: file for path, file in tree.items() if not is_frame_path(path)} == WRITTEN
    assert {file.origin for path, file in tree.items() if path not in WRITTEN} == {"frame"}
    assert {".gitignore", ".github/workflows/ci.yml", "tests/conftest.py"} <= set(tree)
    for command in COMMANDS.model_dump().values():
        assert tree[command].executable
        assert f"\n{command} " in tree["README.md"].data.decode()
    assert ACCEPTANCE_PATH not in integrate(PLAN, SITE)["README.md"].data.decode()


def test_no_agent_can_change_how_the_tests_run():
    intruders = dict.fromkeys(["conftest.py", "tests/conftest.py", "pytest.toml"], File(b"x"))
    assert integrate(PLAN, WRITTEN | intruders) == integrate(PLAN, WRITTEN)
    assert not is_frame_path("scripts/game.js")


def test_the_readme_tells_what_is_missing_and_keeps_text_as_text():
    plan = PLAN.model_copy(
        update={
            "title": "<b>Dice</b> {{ 1 }}",
            "usage": "- Press *Roll*\n```\n# Done",
            "undelivered": ("Sound [on]",),
            "services": (Service(name="Scores", fake="a fixed list"),),
        }
    )
    readme = integrate(plan, WRITTEN)["README.md"].data.decode()
    assert readme.startswith("# \\<b\\>Dice\\</b\\> {{ 1 }}\n")
    assert "- Press \\*Roll\\*\n\\`\\`\\`\n\\# Done\n" in readme
    assert "## Not delivered\n\n- Sound \\[on\\]\n" in readme
    assert "- Scores: a fixed list\n" in readme


def test_the_server_gives_the_site_and_nothing_else(tmp_path):
    for path, file in integrate(PLAN, WRITTEN).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(file.data)
    wanted = {
        **dict.fromkeys(["/a/", "/a/rules", "/a/js/app.js?v=1"], 200),
        **dict.fromkeys(["/", "/js/app.js", "/a/js/", "/a/.gitignore", "/a/%2egitignore"], 404),
    }
    statuses = {}
    with runpy.run_path(str(tmp_path / "scripts/serve.py"))["Server"](0, "/a/") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for path in wanted:
            with closing(HTTPConnection("127.0.0.1", server.server_port, timeout=30)) as connection:
                connection.request("GET", path)
                statuses[path] = connection.getresponse().status
        server.shutdown()
    assert statuses == wanted
