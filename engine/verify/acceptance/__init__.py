"""Runs a project's pytest tests, and proves its requirements with the acceptance tests."""

from .cases import Case, judge, run_tests
from .proving import Need, Switches, prove, prove_needs, result_of, unproven

__all__ = [
    "Case",
    "Need",
    "Switches",
    "judge",
    "prove",
    "prove_needs",
    "result_of",
    "run_tests",
    "unproven",
]
