"""Edits by hand."""

from .access import Access


class Editor:
    def __init__(self, access: Access) -> None:
        self._access = access
