"""A request to change a project, as agents are given it."""

from dataclasses import dataclass

from ..core.brief import Brief
from .skimming import readable_start
from .wording import line

_BRIEF_LENGTH = 3000
_DETAILS_LENGTH = 5000
_MOST_EARLIER = 10


@dataclass(frozen=True)
class Asked:
    brief: Brief
    request: str
    details: str = ""
    """The text of an error or of findings that are to be fixed."""
    earlier: tuple[str, ...] = ()
    """The requests that were carried out before, the oldest first."""

    @property
    def history(self) -> str:
        """Cut short, since the design and the code already say what came of it."""
        start = readable_start(self.brief.text, _BRIEF_LENGTH)
        later = "".join(f"\n- {line(said, 300)}" for said in self.earlier[-_MOST_EARLIER:])
        return start + (f"\n\nChanges made since:{later}" if later else "")

    @property
    def error(self) -> str:
        """A long log keeps both its ends, as the cause may be at either."""
        text, half = self.details.strip(), _DETAILS_LENGTH // 2
        return text if len(text) <= _DETAILS_LENGTH else f"{text[:half]}\n[…]\n{text[-half:]}"

    @property
    def text(self) -> str:
        """In place of the brief's, for roles that know nothing of changes."""
        return f"{self.history}\n\nThe latest change, which overrules the above: {self.request}"
