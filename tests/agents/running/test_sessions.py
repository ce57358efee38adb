"""The shell and the Python session, and the files that they change."""

import socket
import threading

import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled
from engine.core.tree import File
from tests.agents.running.shop import ACCEPTANCE, TREE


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
