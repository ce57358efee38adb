"""History, import and export."""

from .access import Access


class Library:
    def __init__(self, access: Access) -> None:
        self._access = access
