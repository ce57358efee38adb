"""Hands a tree to the checks of its kind."""

from ..core.brief import Kind
from ..core.cancel import CancelToken
from ..core.events import Notify
from ..core.settings import Settings
from ..core.tree import Tree
from ..stacks.kinds import kind_of
from .evidence import Evidence
from .running import Checking
from .spared import NOTHING, Spared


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
    checking = Checking(tree, settings, notify, cancel, test, draft, spared)
    return checking.evidence(check(checking))
