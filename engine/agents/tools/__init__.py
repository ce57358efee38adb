"""The tools that an agent calls: files in memory, and everything that executes in a sandbox."""

from .bench import Bench, open_bench
from .catalogue import NAMES, specs
from .observation import Observation

__all__ = ["NAMES", "Bench", "Observation", "open_bench", "specs"]
