"""Changes by asking."""

from .access import Access


class Changes:
    def __init__(self, access: Access) -> None:
        self._access = access
