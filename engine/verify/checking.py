"""Hands a tree to the checks of its kind."""

from typing import TYPE_CHECKING

from ..core.brief import Kind
from ..core.cancel import CancelToken
from ..core.events import Notify
from ..core.settings import Settings
from ..core.tree import Tree
from ..stacks.kinds import kind_of
from .evidence import Evidence
from .running import Checking, Lend
from .spared import NOTHING, Spared

if TYPE_CHECKING:
    from .webapp.head_start import HeadStart


def check_tree(
    tree: Tree,
    *,
    settings: Settings,
    notify: Notify,
    cancel: CancelToken,
    kind: Kind | None = None,
    test: bool = True,
    draft: bool = False,
    spared: Spared = NOTHING,
    lend: Lend | None = None,
    head_start: "HeadStart | None" = None,
) -> Evidence:
    """A fault of the project's is a failed check, and a want of the machine's a skipped one."""
    match kind or kind_of(tree):
        case "python":
            from ..stacks.python.environment import without_environment
            from .python.checking import check

            tree = without_environment(tree)
        case "site":
            from .site.checking import check
        case _:
            from .webapp.checking import check
    if head_start and not head_start.fits(tree):
        head_start.close()
        head_start = None
    checking = Checking(tree, settings, notify, cancel, test, draft, spared, lend, head_start)
    return checking.evidence(check(checking))
