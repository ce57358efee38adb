"""The error family. Each message is fit to show: it names the cause and the next step."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .records import Question


class RepowrightError(Exception):
    """Anything that Repowright reports on purpose."""


class InputError(RepowrightError):
    """A wrong call or bad input. Nothing was started and nothing was lost."""


class NotFoundError(InputError):
    """No such project, run or revision belongs to the caller."""


class ConflictError(InputError):
    """The project changed, or is busy, since the caller last looked."""


class BusyError(InputError):
    """Too much is waiting already. The same call can succeed later."""


class VisibilityError(InputError):
    """Nobody has said whether a new repository is public or private."""


class NotSetUpError(RepowrightError):
    """The operator has not given something that the call needs."""


class PublishError(RepowrightError):
    """GitHub refused, or could not be reached. Publishing again is safe."""


class OverwriteError(PublishError):
    """Publishing would replace someone else's work, and was not told to."""


class StoreError(RepowrightError):
    """The database is full, damaged or out of reach."""


class StoreFull(StoreError):
    """It can still be read."""

    def __init__(self) -> None:
        super().__init__(
            "The disk that holds the store is full. What was stored is intact. Make room there "
            "(in REPOWRIGHT_HOME, or on the database's server), then resume or try again."
        )


class RunError(RepowrightError):
    """The run cannot go on, and ends with the verdict `failed`."""


class ModelError(RunError):
    """The model cannot be used: a wrong key, address or name, or retries that ran out."""


class ReplyError(ModelError):
    """The model answered, but not with a whole, usable reply."""


class SandboxError(RunError):
    """The sandbox itself broke, as opposed to a command failing inside it."""


class ContentsError(SandboxError):
    """It broke over what the project holds or does. Its words name nothing of the machine."""


class MissingToolError(SandboxError):
    """There is no sandbox, or it lacks a tool. The checks that need it are skipped."""


class Paused(RepowrightError):
    """A cap or a quota is spent. The run can be resumed."""


class DiskFull(Paused):
    """There is no room for work folders."""

    def __init__(self) -> None:
        super().__init__(
            "The disk for Repowright's work folders is full. Nothing is lost. Make room in "
            "REPOWRIGHT_CACHE and the temporary folder, then resume or try again."
        )


class Asking(Paused):
    """The run goes on once its user has answered."""

    def __init__(self, question: "Question") -> None:
        super().__init__(question.text)
        self.question = question


class Cancelled(RepowrightError):
    """The run was asked to stop. It can be resumed."""

    def __init__(self, message: str = "The run was cancelled.") -> None:
        super().__init__(message)
