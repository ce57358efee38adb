"""The tools that an agent calls: files in memory, and everything that executes in a sandbox."""

from .bench import Bench, Machine, open_bench
from .catalogue import NAMES, specs
from .observation import Observation

__all__ = ["NAMES", "Bench", "Machine", "Observation", "open_bench", "specs"]
