"""An entry in a stack's list of checks, and the one that every stack has."""

from ..core.frozen import Frozen


class Step(Frozen):
    name: str
    title: str
    activity: str
    needs: tuple[str, ...] = ()
    """It is skipped unless these passed."""
    after: tuple[str, ...] = ()
    """It waits for these, however they end."""


BLUEPRINT = Step(name="blueprint", title="Its design can be read", activity="Reading the design")
"""Reported only when it fails."""
