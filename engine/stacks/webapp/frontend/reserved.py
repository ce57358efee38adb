"""Identifiers that the front end's templates use themselves."""

CLASSES: frozenset[str] = frozenset()
CLASS_SUFFIXES = ("Input",)
"""For an entity `Job`, the templates also declare `JobInput` and so on."""
VARIABLES = frozenset({"api", "assets", "docs", "login", "register", "account"})
"""Neither an entity's snake-case name nor its plural may be one of these."""
ATTRIBUTES: frozenset[str] = frozenset()
