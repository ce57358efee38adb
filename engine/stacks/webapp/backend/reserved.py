"""Identifiers that the back end's templates use themselves."""

import keyword

CLASSES = frozenset({"User", "None", "True", "False"})
CLASS_SUFFIXES = ("Create", "Update", "Read")
"""For an entity `Job`, the templates also declare `JobCreate` and so on."""
VARIABLES = frozenset({*keyword.kwlist, "user", "users", "auth", "health"})
"""Neither an entity's snake-case name nor its plural may be one of these."""
ATTRIBUTES = frozenset(
    {*keyword.kwlist, "id", "label", "created_at", "updated_at", "created_by", "created_by_id"}
    | {"can_edit", "q", "sort", "page", "page_size", "metadata", "registry"}
)
