"""Isolated execution. Generated code runs here and nowhere else."""

from .opening import open_sandbox, sandbox_problem
from .protocol import Limits, Process, Result, Sandbox

__all__ = ["Limits", "Process", "Result", "Sandbox", "open_sandbox", "sandbox_problem"]
