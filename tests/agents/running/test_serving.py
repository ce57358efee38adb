"""The tools that start a server, send it requests and browse its pages."""

import base64

import pytest

from engine.agents.tools import open_bench
from engine.core.cancel import CancelToken
from engine.sandbox import open_sandbox
from tests.agents.running.shop import ACCEPTANCE
from tests.agents.test_tools import call, lint


def test_serve_and_request(use):
    assert "Call serve first" in use("request", path="/").text
    assert use("serve", command="python server.py").text == "Listening on http://127.0.0.1:8700."
    seen = use("request", path="a b?q=é", method="post", body={"n": 1}, headers="x-key: k:1")
    assert seen.text == (
        "200 OK\nContent-Type: text/plain\n\n"
        """1 POST /a%20b?q=%C3%A9 ['application/json', 'k:1'] {"n": 1}"""
    )
    assert "'k'" in use("request", path="http://localhost:8700/", headers={"X-Key": "k"}).text
    assert "is no header" in use("request", path="/", headers="nonsense").text
    assert "method must be" in use("request", path="/", method="GET /x").text
    broken = use("request", path="/broken")
    assert broken.failed and "KeyError: 'price'" in broken.text
    assert f"Undone: {ACCEPTANCE}" in use("request", path="/tamper").text

    use("write", path="shop/cart.py", text="RATE = 2\n")
    assert "The code has changed" in use("request", path="/").text
    assert ":8700" in use("serve", command="python server.py &").text
    assert use("request", path="/").text.endswith("2 GET / [None, None]")


def test_a_server_that_fails(use):
    seen = use("serve", command="python -c 'import nonesuch'")
    assert seen.failed and "No module named 'nonesuch'" in seen.text and "status 1" in seen.text
    use("serve", command="python server.py")
    seen = use("request", path="/die")
    assert seen.failed and "out of luck" in seen.text


@pytest.mark.full
def test_a_server_that_takes_for_ever(tools):
    use = tools(command_timeout=2)
    assert "Make the command use $PORT" in use("serve", command="sleep 60").text
    use("serve", command="python server.py")
    assert "no answer in 2 s" in use("request", path="/stall").text
    events = use("request", path="/events").text
    assert "tick\ntick" in events and "had not ended" in events


def test_the_browser(use):
    def browse(action, target="", text=""):
        return use("browser", action=action, target=target, text=text)

    assert "No page is open" in browse("click", "Add").text
    assert "action must be one of" in browse("hover").text
    use("serve")
    opened = browse("open", "/").text
    assert opened.startswith("Page / 'Jobs'\n- heading \"Jobs\"") and "favicon" not in opened
    browse("type", "Job", "Sweep")
    browse("type", 'combobox "Size"', "Large")
    assert "Sweep l" in browse("click", 'button "Add"').text
    browse("type", "textbox", "Dust")
    assert "Dust l" in browse("press", "Job", "Enter").text
    assert '2 elements match. Say which, as in: "Delete" 2' in browse("click", "Delete").text
    deleted = browse("click", '"Delete" 2').text
    assert "Sweep l" in deleted and "Dust l" not in deleted and "Accepted confirm: Sure?" in deleted
    assert 'status "Keys": LU' in browse("press", text="ArrowLeft ArrowUp").text
    assert "Unknown key" in browse("press", text="Sideways").text
    assert "Uncaught ReferenceError: missing is not defined" in browse("click", "#crash").text
    shot = browse("screenshot")
    assert base64.b64decode(shot.image).startswith(b"\x89PNG") and "Uncaught" not in shot.text
    assert browse("console").text.startswith("console.log: first version")
    missed = browse("click", 'button "Publish"')
    assert missed.failed and "Nothing visible" in missed.text and 'button "Add"' in missed.text
    other = browse("click", "next page").text
    assert "Page /other.html 'Other'" in other and "GET /gone.js answered 404." in other

    use("write", path="app.js", text='console.error("second version");\n')
    assert browse("open", "/").text.endswith("console.error: second version")


@pytest.mark.full
def test_a_page_that_resists(tools):
    use = tools(command_timeout=12)
    use("serve")
    use("browser", action="open", target="/")
    assert "not enabled" in use("browser", action="click", target="Locked").text
    frozen = use("browser", action="click", target="Freeze")
    assert frozen.failed and "endless loop" in frozen.text
    assert 'heading "Jobs"' in use("browser", action="open", target="/").text


def test_a_browser_that_cannot_start(settings, workspace, tmp_path):
    broken = tmp_path / "chromium"
    broken.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2; exit 1\n")
    broken.chmod(0o755)
    settings = settings.model_copy(update={"chromium": broken, "cache": tmp_path / "cache"})
    cancel = CancelToken()

    def machine():
        return open_sandbox(settings, cancel)

    with open_bench(
        workspace, machine=machine, lint=lint, settings=settings, cancel=cancel
    ) as bench:
        bench.use(call("serve"))
        seen = bench.use(call("browser", action="open"))
        assert seen.failed and "libnss3.so is missing" in seen.text
        assert "<h1>Jobs</h1>" in bench.use(call("request", path="/")).text
