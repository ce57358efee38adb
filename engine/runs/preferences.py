"""Standing choices."""

from ..core.brief import Brief
from .access import Access
from .request import Request


class Preferences:
    def __init__(self, access: Access) -> None:
        self._access = access

    def complete(self, brief: Brief, request: Request) -> Brief:
        """The brief with the request's attachments, which are stored, and its instructions."""
        return brief
