"""The tests that use a web app as its users do: over HTTP, and in a browser."""

from .inspecting import inspect_tests
from .plain import plain_tests
from .render import render_acceptance

HARNESS_FOLDER = "tests/harness/"
JOURNEY_PATH = "tests/test_journey.py"

__all__ = ["HARNESS_FOLDER", "JOURNEY_PATH", "inspect_tests", "plain_tests", "render_acceptance"]
