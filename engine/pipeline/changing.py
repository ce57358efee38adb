"""A change by asking."""

from .work import Work


def change(work: Work, base_id: str) -> str:
    """Gives the id of the changed revision, or that of the base if nothing changed."""
    raise NotImplementedError


def verify_change(work: Work, revision_id: str) -> str:
    """Checks all requirements again, and repairs. Gives the id of the best revision."""
    raise NotImplementedError
