from contextlib import closing

import pytest

from engine.core.cancel import CancelToken
from engine.core.tree import File
from engine.sandbox import open_sandbox
from engine.sandbox.browser import Chromium
from engine.verify.webapp.server import ORIGIN
from engine.verify.webapp.windows import window

LEAVE = """async () => {
    localStorage.left = sessionStorage.left = window.name = "x";
    document.cookie = "left=x";
    await caches.open("left");
}"""
LEFT = """async () => [...Object.entries(localStorage), ...Object.entries(sessionStorage)]
    .concat(await caches.keys(), document.cookie, window.name).flat().join("")"""


@pytest.mark.full
def test_a_window_that_is_used_again_holds_nothing_of_the_last_person(settings):
    def visits(browser):
        seen = []
        for token, is_sound in (("ada", True), (None, True), ("bob", False), (None, True)):
            with window(browser, "laptop", ORIGIN, token, lambda sound=is_sound: sound) as page:
                page.goto(ORIGIN)
                seen.append((page, page.evaluate(LEFT)))
                page.evaluate(LEAVE)
        return seen

    cancel = CancelToken()
    with open_sandbox(settings, cancel) as sandbox:
        sandbox.put({"index.html": File(b"<html>")})
        server = sandbox.spawn(f"python3 -m http.server {ORIGIN.rpartition(':')[2]}")
        while "Serving" not in server.output() and not server.poll():
            cancel.sleep(0.02)
        with closing(Chromium(sandbox, cancel, 60)) as chromium:
            pages, left = zip(*chromium.use(visits, 60), strict=True)
    assert left == ("tokenada", "", "tokenbob", "")
    assert pages[0] is pages[1] is pages[2] is not pages[3]
