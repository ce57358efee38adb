"""Runs a project's pytest tests, and proves its requirements with the acceptance tests."""

from .cases import Case, judge, run_tests
from .proving import prove, unproven

__all__ = ["Case", "judge", "prove", "run_tests", "unproven"]
