"""The agents that change a project on request."""

from ..asking import Asked
from .carrying import carry_out
from .orders import Order, Revised
from .projects import change_project
from .revising import revise

__all__ = ["Asked", "Order", "Revised", "carry_out", "change_project", "revise"]
