"""What one phase begins for a later one. It lasts as long as their attempt, and none needs it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.settings import Settings

if TYPE_CHECKING:
    from ..stacks.webapp.choice import Stack
    from ..verify.webapp.head_start import HeadStart


@dataclass
class Beginnings:
    install: "HeadStart | None" = None

    def begin_install(self, stack: "Stack", settings: Settings) -> None:
        from ..sandbox import describe_sandbox

        if self.install and self.install.stack == stack:
            return
        self.close()
        # A hosted run holds no memory while it waits for a model, and a first use shows its steps.
        if not settings.hosted and describe_sandbox(settings).ready:
            from ..verify.webapp.head_start import HeadStart

            self.install = HeadStart(stack, settings)

    def close(self) -> None:
        if self.install:
            self.install.close()
        self.install = None
