"""The browser's windows. A new one costs half a second, so one is wiped for the next person."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playwright.sync_api import Browser, Error, Page

from ..evidence import Device

DEVICES: dict[Device, dict[str, Any]] = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 390, "height": 844},
        "device_scale_factor": 2,
        "is_mobile": True,
        "has_touch": True,
    },
}


@contextmanager
def window(
    browser: Browser, device: Device, origin: str, token: str | None, is_sound: Callable[[], bool]
) -> Iterator[Page]:
    """Empty, and signed in by `token`. Unless it `is_sound` in the end, it is not used again."""
    size = DEVICES[device]["viewport"]
    spare = (page for context in browser.contexts for page in context.pages)
    page = next((page for page in spare if page.viewport_size == size), None) or _new(
        browser, device
    )
    is_kept = False
    try:
        store = f"localStorage.setItem('token', {json.dumps(token)})" if token else ";"
        signing_in = page.add_init_script(f"if (location.origin === '{origin}') {store}")
        yield page
        with suppress(Error):
            if is_sound() and page.context.pages == [page]:
                signing_in.close()
                _wipe(page, origin)
                is_kept = True
    finally:
        if not is_kept:
            with suppress(Error):
                page.context.close()


def _new(browser: Browser, device: Device) -> Page:
    return browser.new_context(
        **DEVICES[device],
        locale="en-US",
        timezone_id="UTC",
        reduced_motion="reduce",
        accept_downloads=False,
    ).new_page()


def _wipe(page: Page, origin: str) -> None:
    """Only the cache of the app's files stays."""
    page.evaluate("() => { sessionStorage.clear(); window.name = ''; }")
    page.goto("about:blank")
    page.context.clear_cookies()
    devtools = page.context.new_cdp_session(page)
    devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
    devtools.detach()
