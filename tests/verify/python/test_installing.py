"""Installs from an index that the test serves on the loopback."""

import os
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engine.core.cancel import CancelToken
from engine.core.report import Check, Report
from engine.core.tree import File
from engine.sandbox import open_sandbox
from engine.stacks.python.frame import COMMANDS, integrate
from engine.stacks.python.source import invented_packages, mend
from engine.verify.python.locking import lock_packages
from engine.verify.python.preparing import prepare
from engine.verify.trial import Failed, Skipped, Trial

from .projects import TALLY, files, planned

# Python runs such a line on every start, which makes it the quietest way for a package to run.
HOOK = "import os; os.makedirs('/project/ran', exist_ok=True)\n"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def use_index(monkeypatch, port):
    for name in list(os.environ):
        if name.upper().startswith(("UV_", "PIP_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{port}/")


@pytest.fixture
def settings(settings, tmp_path):
    return settings.model_copy(update={"cache": tmp_path / "cache"})


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name in ("pytest", "pytest-timeout", "coverage", "real", "hooked", "source-only"):
        folder, stem = tmp_path / "index" / name, f"{name.replace('-', '_')}-9.0"
        folder.mkdir(parents=True)
        if name == "source-only":
            (folder / f"{stem}.tar.gz").write_bytes(b"")
            continue
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 9.0\n"
            wheel.writestr(f"{stem}.dist-info/METADATA", about)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
            wheel.writestr(f"{name}.pth" if name == "hooked" else f"{name}.py", HOOK)
    handler = partial(Quiet, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        use_index(monkeypatch, server.server_port)
        yield server
        server.shutdown()


@pytest.fixture
def sandbox(settings):
    with open_sandbox(settings, CancelToken()) as opened:
        yield opened


@pytest.fixture
def prepared(sandbox, settings):
    return lambda tree: prepare(Trial("install", tree, sandbox, settings, CancelToken(), [], []))


def ours(*packages):
    return integrate(planned(TALLY, packages=packages), TALLY)


def theirs(texts):
    return files({"main.py": "print(1)\n", **texts})


def test_every_invented_package_and_version_is_named_and_then_mended(index, prepared, sandbox):
    plan = planned(TALLY, packages=["real==99.0", "Made_Up", "hooked>=10", "source-only"])
    with pytest.raises(Failed) as failure:
        prepared(integrate(plan, TALLY))
    findings = sorted(failure.value.findings, key=lambda finding: finding.line)
    assert [(f.path, f.line) for f in findings] == [("requirements.txt", n) for n in (1, 2, 3, 4)]
    assert "`source-only` has no wheel" in findings[3].message
    assert sandbox.run("test -f tally/cli.py -a -d .venv", timeout=60).exit_code == 0

    check = Check(name="install", title="", status="failed", findings=findings)
    report = Report(checks=(check,), commands=COMMANDS)
    assert invented_packages(report) == {"made-up"}
    assert mend(plan, TALLY, report)[0].packages == ("real", "hooked", "source-only")


def test_an_index_that_is_down_or_empty_is_no_fault_of_the_projects(index, prepared, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{index.server_port}/elsewhere/")
    with pytest.raises(Skipped, match="could not be reached"):
        prepared(ours("real"))


@pytest.mark.full
def test_being_offline_is_not_taken_for_an_invented_package(index, prepared):
    index.shutdown()
    index.server_close()
    with pytest.raises(Skipped, match="could not be reached"):
        prepared(ours("real"))


def test_no_code_runs_while_the_network_is_on(index, prepared, sandbox):
    tree = {**ours("hooked"), "uv.toml": File(b"no-binary = true\n")}
    for _ in range(2):
        prepared(tree)
        assert sandbox.run("test -e ran", timeout=60).exit_code == 1
    assert sandbox.run(".venv/bin/python -c '' && test -e ran", timeout=60).exit_code == 0


@pytest.mark.full
def test_an_edited_setup_script_runs_only_without_the_network(index, prepared):
    script = File(b'#!/bin/sh\necho "offline=$UV_OFFLINE"; exit 1\n', executable=True)
    with pytest.raises(Failed) as failure:
        prepared({**ours(), "scripts/setup": script})
    assert failure.value.findings[0].message == "offline=1"


def test_the_lock_pins_everything_and_names_no_address(index, settings):
    def lock(*packages, settings=settings):
        plan = planned(TALLY, packages=packages)
        return lock_packages(plan, settings=settings, cancel=CancelToken())

    assert lock("real>=1") == "coverage==9.0\npytest==9.0\npytest-timeout==9.0\nreal==9.0\n"
    assert lock("made-up") is None
    assert lock("real", settings=settings.model_copy(update={"sandbox": "none"})) is None


@pytest.mark.full
@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ({"requirements.txt": "source-only"}, "only wheels"),
        ({"requirements.txt": "git+https://me:secret@git.invalid/a"}, "//git.invalid/a"),
        ({"requirements.txt": "--extra-index-url https://own.invalid\nprivate"}, "private"),
        ({"pyproject.toml": "[project]\nname = 'a'\nrequires-python = '>=3.99'"}, "Python >=3.99"),
        ({"main.py": "type Word = str\n"}, "newer Python"),
    ],
)
def test_what_the_sandbox_cannot_install_for_others_is_skipped(index, prepared, texts, said):
    with pytest.raises(Skipped, match=said):
        prepared(theirs(texts))


@pytest.mark.full
@pytest.mark.parametrize(
    ("texts", "place"),
    [
        ({"requirements.txt": "real\nmade-up"}, ("requirements.txt", 2)),
        ({"requirements.txt": "real=1.0"}, ("requirements.txt", 1)),
        (
            {"pyproject.toml": "[project]\nname = 'a'\ndependencies = ['real>9']"},
            ("pyproject.toml", 3),
        ),
        ({"pyproject.toml": "[project]\nname = a"}, ("pyproject.toml", 2)),
    ],
)
def test_a_wrong_declaration_of_others_is_found_at_its_line(index, prepared, texts, place):
    with pytest.raises(Failed) as failure:
        prepared(theirs(texts))
    assert [(finding.path, finding.line) for finding in failure.value.findings] == [place]


@pytest.mark.full
def test_others_tests_do_without_what_only_their_developers_can_install(index, prepared, sandbox):
    prepared(theirs({"requirements-dev.txt": "real\nsource-only\nmypy\n-e ../sibling\n"}))
    assert sandbox.run(".venv/bin/python -c 'import real'", timeout=60).exit_code == 0
