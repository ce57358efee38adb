"""The one facade behind every door: start, watch, cancel and resume runs; browse and edit."""

from ..llm import describe_providers, resolve_choice
from ..sandbox import sandbox_problem
from ..store.glancing import glance
from .awaiting import awaitable
from .blocking import Interrupted, build, resume, verify
from .doctor import examine_machine, examine_model
from .facade import Runs, open_runs
from .request import Request
from .sourcing import propose_dataset
from .views import ProjectView

__all__ = [
    "Interrupted",
    "ProjectView",
    "Request",
    "Runs",
    "awaitable",
    "build",
    "describe_providers",
    "examine_machine",
    "examine_model",
    "glance",
    "open_runs",
    "propose_dataset",
    "resolve_choice",
    "resume",
    "sandbox_problem",
    "verify",
]
