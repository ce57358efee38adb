"""The agents that change a project on request."""

from .asking import Asked, Order, Revised

__all__ = ["Asked", "Order", "Revised"]
