"""What can be told of a site's code without running it. The Python stack offers the same."""

from .functions import definitions, disabled
from .inspecting import inspect
from .mending import mend
from .outlines import outline
from .testing import inspect_tests

__all__ = ["definitions", "disabled", "inspect", "inspect_tests", "mend", "outline"]
