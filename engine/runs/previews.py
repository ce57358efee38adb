"""Live previews."""

from .access import Access


class Previews:
    def __init__(self, access: Access) -> None:
        self._access = access

    def close(self) -> None:
        pass
