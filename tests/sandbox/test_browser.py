"""Chromium in the sandbox, when Playwright loses track of a call."""

import asyncio
import threading
from contextlib import closing

import pytest

from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled
from engine.sandbox.browser import BrowserFailed, Chromium, NoBrowser


def never_answered(browser):
    """As a call that meets the browser's death halfway, and the cleaning up after it."""
    try:
        browser._sync(asyncio.Event().wait())
    finally:
        browser._sync(asyncio.Event().wait())


def browser_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("browser")]


def test_a_cancel_ends_a_call_that_is_never_answered(sandbox):
    cancel = CancelToken()

    def work(browser):
        cancel.cancel()
        never_answered(browser)

    with closing(Chromium(sandbox, cancel, 60)) as chromium, pytest.raises(Cancelled):
        chromium.use(work, 600)
    assert browser_threads() == []


@pytest.mark.full
def test_the_time_limit_ends_a_call_that_is_never_answered(sandbox):
    with (
        closing(Chromium(sandbox, CancelToken(), 60)) as chromium,
        pytest.raises(BrowserFailed, match="still busy"),
    ):
        chromium.use(never_answered, 0.5)
    assert browser_threads() == []


@pytest.mark.parametrize(
    ("said", "sign"),
    [("libatomic.so.1: cannot open shared object file", "libatomic1"), ("Odd", r"start \(Odd\)")],
)
def test_a_driver_that_cannot_start_is_a_missing_browser(
    said, sign, sandbox, tmp_path, monkeypatch
):
    (node := tmp_path / "node").write_text(f"#!/bin/sh\necho '{said}' >&2\nexit 127\n")
    node.chmod(0o755)
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", str(node))
    with (
        closing(Chromium(sandbox, CancelToken(), 60)) as chromium,
        pytest.raises(NoBrowser, match=sign),
    ):
        chromium.use(print, 60)
    assert browser_threads() == []
