"""The checks of a project's OpenEnv environment, which has a status beside the verdict."""

from .ahead import ahead
from .checking import Checked, check_environment

__all__ = ["Checked", "ahead", "check_environment"]
