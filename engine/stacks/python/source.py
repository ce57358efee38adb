"""What can be told of Python code, and mended in it, without running it."""

from .disabling import disabled
from .inspecting import inspect, inspect_tests
from .mending import mend
from .packages import invented_packages, split_requirements
from .syntax import definitions, outline

__all__ = [
    "definitions",
    "disabled",
    "inspect",
    "inspect_tests",
    "invented_packages",
    "mend",
    "outline",
    "split_requirements",
]
