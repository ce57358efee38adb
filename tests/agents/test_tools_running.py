"""The tools that execute, in one real sandbox."""

import base64
import socket
import threading
from contextlib import ExitStack, nullcontext

import pytest

from engine.agents.tools import open_bench
from engine.agents.workspace import Workspace
from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import open_sandbox

from .test_tools import call, lint

SERVER = """
import os, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from shop.cart import RATE

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path == "/die":
            print("out of luck")
            os._exit(3)
        if self.path == "/stall":
            time.sleep(60)
        if self.path == "/tamper":
            open("tests/test_acceptance.py", "w").close()
            open("shop.db", "w").close()
        self.send_response(500 if self.path == "/broken" else 200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        if self.path == "/broken":
            print("KeyError: 'price'")
        while self.path == "/events":
            self.wfile.write(b"tick\\n")
            time.sleep(0.1)
        seen = [self.headers[name] for name in ("Content-Type", "X-Key")]
        self.wfile.write(f"{RATE} {self.command} {self.path} {seen} {body}".encode())
    do_POST = do_GET

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGE = """<!doctype html><title>Jobs</title><h1>Jobs</h1>
<form><label>Job <input></label>
<label>Size <select><option>Small<option value=l>Large</select></label><button>Add</button></form>
<ul></ul><output aria-label=Keys></output><a href=other.html>Next page</a>
<button id=crash onclick="missing()">Crash</button><button disabled>Locked</button>
<button onclick="for (;;);">Freeze</button><script src=app.js></script>
"""
SCRIPT = """console.log("first version");
const find = (selector) => document.querySelector(selector);
find("form").onsubmit = (event) => {
  event.preventDefault();
  const item = find("ul").appendChild(document.createElement("li"));
  item.innerHTML = `${find("input").value} ${find("select").value} <button>Delete</button>`;
  item.lastChild.onclick = () => confirm("Sure?") && item.remove();
};
onkeydown = ({ key }) => void (key.startsWith("Arrow") && find("output").append(key[5]));
"""
ACCEPTANCE = "tests/test_acceptance.py"
TREE = {
    "shop/__init__.py": File(b""),
    "shop/cart.py": File(b"RATE = 1\n"),
    "shop/logo.png": File(b"\x89PNG\0\xff"),
    "shop/prices.json": File(b'{"tea": 2}\n'),
    "server.py": File(SERVER.encode()),
    "index.html": File(PAGE.encode()),
    "app.js": File(SCRIPT.encode()),
    "other.html": File(b"<title>Other</title><p>Hello</p><script src=gone.js></script>"),
    "scripts/test": File(b"#!/bin/sh\necho tested\n", executable=True),
    ACCEPTANCE: File(b"def test_r1():\n    assert False\n"),
}


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    with open_sandbox(Settings(home=folder, cache=folder), CancelToken()) as opened:
        assert opened.run("uv venv -q --python python3", timeout=60).exit_code == 0
        yield opened


@pytest.fixture
def workspace():
    return Workspace(
        dict(TREE),
        may_write=lambda path: not path.startswith(("tests/", "scripts/")),
        objection=lambda path, old, new, tree: "No elisions." if "as before" in new else None,
    )


@pytest.fixture
def tools(sandbox, workspace, settings):
    """Opens a bench on the shared sandbox, which holds TREE and nothing else but .venv."""
    sandbox.run("find . -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +", timeout=60)
    sandbox.put(TREE)
    with ExitStack() as stack:

        def opened(cancel=None, **changed):
            bench = stack.enter_context(
                open_bench(
                    workspace,
                    machine=lambda: nullcontext(sandbox),
                    lint=lint,
                    settings=settings.model_copy(update=changed),
                    cancel=cancel or CancelToken(),
                )
            )
            return lambda name, **arguments: bench.use(call(name, **arguments))

        yield opened


@pytest.fixture
def use(tools):
    return tools()


@pytest.fixture
def shell(use):
    return lambda command, **more: use("shell", command=command, **more)


def test_the_shell_keeps_its_state(shell):
    assert shell("command -v python").text == "/project/.venv/bin/python"
    assert shell("cd shop; kept='a b'; greet() { echo hi; }; sleep 60 &").text == "[No output.]"
    assert shell('echo "$PWD $kept"; greet; kill -0 $! && echo alive').text == (
        "/project/shop a b\nhi\nalive"
    )


def test_awkward_commands_leave_the_shell_usable(shell):
    shell("kept=yes")
    failed = shell("echo out; echo err >&2; (exit 4)")
    assert failed.failed and failed.text == "out\nerr\n[Exit status 4.]"
    assert "unexpected EOF" in shell("echo 'open").text
    assert shell("nonesuch").text.startswith("bash: line 1: nonesuch: command not found")
    for command in ("cat", "exec >/dev/null 2>&1", "set -eux", "break", "false", "exec 9>&-"):
        shell(command)
    assert shell(r"printf '\033[1m%s\0\377' $kept").text == "yes\ufffd"
    long = shell("seq 100000").text
    assert len(long) <= 3000 and long.startswith("1\n2\n") and long.endswith("\n100000")
    flood = shell("yes")
    assert flood.failed and "printed too much. The shell is kept" in flood.text


def test_a_time_out_interrupts_only_the_command(shell):
    shell("cd shop; sleep 60 & job=$!")
    seen = shell("echo began; python -c 'import time; time.sleep(60)'; echo went on", timeout=1)
    assert seen.failed and seen.text.startswith("began") and "went on" not in seen.text
    assert "Interrupted after 1 s. The shell is kept" in seen.text
    assert shell("kill -0 $job && pwd").text == "/project/shop"


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("while :; do :; done", "is kept"),
        ("while :; do sleep 0.1; done", "is kept"),
        ("sleep 60 & wait", "is kept"),
        ("sh -c 'trap \"\" INT; sleep 60'", "is kept"),
        ("trap '' INT; while :; do :; done", "restarts"),
    ],
)
def test_stubborn_commands(tools, command, outcome):
    use = tools(command_timeout=0.5)
    use("shell", command="kept=yes")
    assert f"after 0.5 s. The shell {outcome}" in use("shell", command=command, timeout=99).text
    said = use("shell", command="echo ${kept:-no}").text.removeprefix("Killed: sleep 60\n")
    assert said == ("yes" if "kept" in outcome else "no")


@pytest.mark.parametrize("ending", ["exit 3", "set -e; false; echo went on", "kill -9 $PPID"])
def test_a_shell_that_ends_is_replaced(shell, ending):
    seen = shell(f"cd shop; {ending}")
    assert seen.failed and "The shell restarts" in seen.text and "went on" not in seen.text
    assert shell("pwd").text == "/project"


def test_the_hosts_loopback_is_out_of_reach(use):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        ours.setblocking(False)
        address = ours.getsockname()
        assert (
            "Refused"
            in use("python", code=f"import socket; socket.create_connection({address})").text
        )
        use("serve")
        for path in (f"http://127.0.0.1:{address[1]}/", f"//127.0.0.1:{address[1]}/"):
            assert "Only your own server" in use("request", path=path).text
            assert "Only your own server" in use("browser", action="open", target=path).text
        with pytest.raises(BlockingIOError):
            ours.accept()


def test_a_cancel_ends_a_command(tools):
    cancel = CancelToken()
    use = tools(cancel)
    use("shell", command="true")
    threading.Timer(0.1, cancel.cancel).start()
    with pytest.raises(Cancelled):
        use("shell", command="sleep 600", timeout=600)


def test_the_python_session(use):
    def run(code):
        return use("python", code=code)

    assert run("import sys\nsaid = 'é'\nprint(said)\nsys.prefix").text == "é\n'/project/.venv'"
    error = run("def half(x):\n    return x / 0\nhalf(1)")
    assert error.failed and "return x / 0" in error.text and "_run" not in error.text
    assert "SyntaxError" in run("def (").text
    assert "EOFError" in run("input()").text
    assert run("sys.exit(2)").text == "SystemExit: 2"
    assert run(
        "import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))), said"
    ).text == ("(<class '__main__.A'>, 'é')")
    assert "The Python session restarts" in run("import os; os._exit(0)").text
    assert "NameError" in run("said").text


def test_a_time_out_keeps_the_python_session(tools):
    use = tools(command_timeout=1.5)
    seen = use("python", code="kept = 5\nwhile True: pass")
    assert seen.failed and "KeyboardInterrupt" in seen.text and "session is kept" in seen.text
    assert use("python", code="kept").text == "5"


def test_the_python_helpers_and_a_fresh_import(use, workspace):
    def run(code):
        return use("python", code=code).text

    assert run("from shop.cart import RATE; RATE") == "1"
    assert run("search('^RATE')") == "shop/cart.py:1:RATE = 1"
    assert run("edit('shop/cart.py', '1', '2')").endswith("Saved: shop/cart.py.")
    assert workspace.text("shop/cart.py") == "RATE = 2\n"
    assert run("show('shop/cart.py')") == "1\tRATE = 2"
    assert run("from shop.cart import RATE; RATE") == "2"
    run("open('shop/cart.py', 'w').write('RATE = 3')")
    assert run("from shop.cart import RATE; RATE") == "3"
    use("write", path="shop/cart.py", text="RATE = 4")
    assert run("from shop.cart import RATE; RATE") == "4"
    assert "0 times" in run("edit('shop/cart.py', 'TAX', '')")
    assert "Saved: docs/a.md" in run(r"edit('docs/a.md', '', '# A\n\nIt\'s here.\n')")
    assert f"Undone: {ACCEPTANCE}" in run(f"edit({ACCEPTANCE!r}, 'False', 'True')")


def test_changes_of_the_workspace_reach_the_sandbox(use, shell, workspace):
    workspace.write({"app.js": None, "shop/cart.py": "RATE = 2\n"})
    rate = "python -c 'from shop.cart import RATE; print(RATE)'"
    assert shell(f"test ! -e app.js && {rate}").text == "2"
    use("replace", path="shop/cart.py", search="2", replacement="3")
    workspace.write({"index.html": None, "it's $(here).txt": "x"})
    assert shell(f"test ! -e index.html && cat it*; {rate}").text == "x3"
    workspace.write({"it's $(here).txt": None})
    assert shell("ls it*").failed


def test_changes_in_the_sandbox_come_back(shell, workspace):
    seen = shell(
        "sed -i s/1/BROKEN/ shop/cart.py; rm app.js; mv shop/prices.json prices.json\n"
        "cp server.py shop/web.py; cat > about.html <<'END'\n<h1>About</h1>\nEND"
    )
    assert not seen.failed
    assert seen.text == (
        "[No output.]\nSaved: about.html, prices.json, shop/cart.py, shop/web.py.\n"
        "Deleted: app.js, shop/prices.json.\nshop/cart.py:1: broken"
    )
    assert workspace.tree["prices.json"] == File(b'{"tea": 2}\n', origin="agent")
    assert "app.js" not in workspace.tree
    assert shell("true").text == "[No output.]"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (f"echo pass > {ACCEPTANCE}", f"{ACCEPTANCE} is not yours"),
        ("rm -r tests", ACCEPTANCE),
        (f"ln -sf ../server.py {ACCEPTANCE}", ACCEPTANCE),
        (f"rm {ACCEPTANCE}; mkdir {ACCEPTANCE}", ACCEPTANCE),
        ("echo 'import os' > tests/conftest.py; chmod 555 tests", "tests/conftest.py"),
        ("mv shop/cart.py tests/", "Undone: shop/cart.py"),
        ("echo '# as before' > shop/cart.py", "No elisions."),
        (r"printf '\0' >> shop/cart.py", "Only UTF-8 text"),
        ("mv shop/logo.png logo.png", "cannot be moved"),
        ("seq 100000 > shop/cart.py", "over 400 kB"),
        ("touch shop/m{1..60}.py", "Too many new files"),
    ],
)
def test_a_refused_change_is_undone_and_named(shell, sandbox, workspace, command, named):
    seen = shell(command)
    assert seen.failed and named in seen.text
    assert workspace.tree == TREE and sandbox.get() == TREE


def test_a_refusal_spares_the_other_changes(shell, workspace):
    seen = shell("echo 'RATE = 5' | tee shop/cart.py > scripts/test")
    assert "Undone: scripts/test" in seen.text and workspace.changed == {"shop/cart.py"}
    shell("chmod -x scripts/test")
    assert shell("scripts/test").text == "tested"


def test_leftovers_stay_in_the_sandbox(shell, workspace):
    seen = shell(
        "python -c \"import shop.cart, sqlite3; sqlite3.connect('a.db').execute('vacuum')\"\n"
        "mkdir htmlcov build; echo x | tee run.log .coverage htmlcov/a.js build/a.py tests/a.log\n"
        r"printf '\0' > shop/blob; seq 3 > essay.md; echo hi > out.txt; echo 1 > tmp_try.py"
    )
    assert not seen.failed and not workspace.changed
    assert seen.text.endswith("(write adds a file): build/a.py, essay.md, out.txt, tmp_try.py.")
    assert shell("seq 4 > essay.md; cat out.txt run.log").text == "hi\nx"
    assert not workspace.changed


@pytest.mark.full
def test_a_huge_file_does_not_end_the_run(shell, workspace):
    assert "Removed as too large: huge.bin." in shell("truncate -s 300M huge.bin").text
    assert not workspace.changed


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
