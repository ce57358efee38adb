"""A pytest plugin that writes one JSON line for each thing that happens to a test.

It is copied into the sandbox and loaded by the project's own pytest, so it imports nothing of
ours. A JUnit report would not tell an assertion from a crash, and is lost when a test hangs.
"""

import json
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

# Taken out of the environment, so that a pytest which the tests start records nothing.
_ORDERS = json.loads(os.environ.pop("RECORDER_ORDERS", "{}"))
_ROOT = Path(os.environ.get("RECORDER_ROOT", ".")).resolve()
_HELPERS = tuple(_ORDERS.get("helpers", ()))
_asserted: set[int] = set()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["recorder"] = _ORDERS


def pytest_configure(config: Any) -> None:
    _ORDERS.update(getattr(config, "workerinput", {}).get("recorder", {}))


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        _write(event="uncollected", path=report.nodeid, error=report.longreprtext[-20_000:])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    test = _identity(item)
    _write(event="began", **test)
    watchdog = threading.Timer(_ORDERS.get("patience", 0), _give_up, [test, threading.get_ident()])
    if test["path"] == _ORDERS.get("watched"):
        watchdog.daemon = True
        watchdog.start()
    yield
    watchdog.cancel()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: Any) -> None:
    if _ORDERS.get("one_assertion") and _requirement(item) in _asserted:
        pytest.skip("Another test of its requirement has already failed on an assertion.")


# Outermost, so as to see the report after pytest has applied an expected failure to it.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Any:
    report = (yield).get_result()
    record = {"event": call.when, "outcome": report.outcome, "seconds": report.duration}
    if report.skipped and hasattr(report, "wasxfail"):
        record["outcome"] = "xfailed"
    if call.excinfo and record["outcome"] != "skipped":
        error = call.excinfo.value
        frames = _own(traceback.extract_tb(error.__traceback__))
        asserted = call.when == "call" and _is_assertion(error, frames, _identity(item)["path"])
        if asserted:
            _asserted.add(_requirement(item))
        # A fault is never the test helpers' own, so they would only hide its place.
        frames = [frame for frame in frames if not frame[0].startswith(_HELPERS)] or frames
        record |= {
            "asserted": asserted,
            "frames": frames[:1] + frames[1:][-3:],
            "error": _said(error),
            "notes": "\n".join(map(str, getattr(error, "__notes__", ())))[:4000],
        }
    elif report.failed:
        record["error"] = report.longreprtext[-4000:]
    _write(**record, **_identity(item))


def _is_assertion(error: BaseException, frames: list[tuple[str, int, str]], path: str) -> bool:
    """An `assert` in the project's own code, or in a fixture's, is a crash like any other."""
    where = frames[-1][0] if frames else ""
    if where.endswith("conftest.py") or not (where == path or where.startswith("tests/")):
        return False
    if isinstance(error, pytest.fail.Exception):
        return not isinstance(error, pytest.xfail.Exception) and "Timeout" not in str(error)[:8]
    return isinstance(error, AssertionError)


def _said(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:8000].removesuffix(": ")
    except Exception:
        return type(error).__name__


def _give_up(test: dict[str, str], thread: int) -> None:
    frames = _own(traceback.extract_stack(sys._current_frames()[thread]))
    frames = [frame for frame in frames if not frame[0].startswith(_HELPERS)]
    _write(event="hung", frames=frames[:1] + frames[1:][-3:], **test)
    os._exit(3)


def _own(frames: Iterable[traceback.FrameSummary]) -> list[tuple[str, int, str]]:
    """Those in the project's files, the innermost last."""
    own = []
    for frame in frames:
        path = _relative(frame.filename)
        if not path.startswith(("/", ".", "<")) and "site-packages/" not in path:
            own.append((path, frame.lineno or 0, (frame.line or "")[:200]))
    return own


def _relative(path: object) -> str:
    return str(path).removeprefix(f"{_ROOT}/")


def _identity(item: Any) -> dict[str, str]:
    path = _relative(getattr(item, "path", None) or item.fspath)
    return {"path": path, "name": item.nodeid.partition("::")[2] or item.name}


def _requirement(item: Any) -> int:
    found = re.match(r"test_r(\d+)", item.name, re.IGNORECASE)
    return int(found[1]) if found else 0


# Bound now, since a test may replace any of these with a mock.
def _write(
    _open: Any = os.open, _put: Any = os.write, _close: Any = os.close, **record: object
) -> None:
    if "output" in _ORDERS:
        file = _open(f"{_ROOT}/{_ORDERS['output']}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        _put(file, f"{_ENCODER.encode(record)}\n".encode())
        _close(file)


_ENCODER = json.JSONEncoder()
