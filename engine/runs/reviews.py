"""Plan reviews."""

from .access import Access


class Reviews:
    def __init__(self, access: Access) -> None:
        self._access = access
