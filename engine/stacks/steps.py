"""An entry in a stack's list of checks."""

from ..core.frozen import Frozen


class Step(Frozen):
    name: str
    title: str
    activity: str
    needs: tuple[str, ...] = ()
    """It is skipped unless these passed."""
    after: tuple[str, ...] = ()
    """It waits for these, however they end."""
