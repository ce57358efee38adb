"""What a check after an edit may leave out. `rechecking` chooses it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spared:
    """By default nothing, which makes it a full check."""

    checks: frozenset[str] = frozenset()
    """Steps by name, and `containers`."""
    proofs: frozenset[str] = frozenset()
    """Requirements, by their ids as a test's name gives them."""
    only_tests: tuple[str, ...] = ()
    """If any, the only ones that a web app's `journey` runs, as pytest names them."""
    only_screens: frozenset[str] = frozenset()
    """If any, the files of the only custom pages that are opened."""
    unless_sound: bool = False
    """The checks run after all, last, if the others find nothing. Then the check is a full one."""


NOTHING = Spared()
