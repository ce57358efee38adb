"""The sandbox's browser, with its troubles told as a check's outcome."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.cancel import CancelToken
from ..sandbox import Sandbox
from ..sandbox.browser import CHROMIUM_FLAGS, BrowserFailed, Chromium, NoBrowser
from .findings import ending
from .trial import Failed, Skipped

if TYPE_CHECKING:
    from playwright.sync_api import Browser

__all__ = ["CHROMIUM_FLAGS", "Driver"]


class Driver:
    """It starts at once, to be ready by the time that the app is."""

    def __init__(self, sandbox: Sandbox, cancel: CancelToken, patience: float) -> None:
        self._chromium = Chromium(sandbox, cancel, patience)

    def use(self, work: Callable[["Browser"], None], timeout: float) -> None:
        try:
            self._chromium.use(work, timeout)
        except NoBrowser as missing:
            raise Skipped(f"{missing}\n{ending(missing.output)}".rstrip()) from None
        except BrowserFailed as failure:
            raise Failed(ending(str(failure))) from None

    def close(self) -> None:
        self._chromium.close()
