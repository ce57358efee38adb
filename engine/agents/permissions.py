"""What agents may write, and what is held back even there."""

import re
from dataclasses import dataclass, field

from ..core.tree import Tree, is_leftover
from ..stacks.written import Stack, stack_of
from .replies import elision

# Each of these can change what the tests do, or whether they run.
_STEERS_TESTS = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.(cfg|py)|\.coveragerc|uv\.toml"
    r"|(site|user)customize\.py|[^/]*\.pth|\.?ruff\.toml)$"
    r"|^(tests?|_?pytest\w*|pluggy|coverage|playwright)(/|\.py$)|\.(dist|egg)-info/",
    re.IGNORECASE,
)


def may_hold_code(kind: str, path: str) -> bool:
    frame = stack_of(kind).is_frame_path(path)
    return not (frame or is_leftover(path) or _STEERS_TESTS.search(path))


def elided(path: str, old: str | None, new: str, _: Tree) -> str | None:
    if comment := elision(path, new, old):
        return (
            f"{path} was not written: the comment “{comment}” stands in for code. "
            "Write every line of the file, or send an edit."
        )
    return None


@dataclass
class KeepsCode:
    """Objects to a change that drops definitions. Unused ones may go at the second asking."""

    stack: Stack
    warned: set[tuple[str, ...]] = field(default_factory=set)

    def __call__(self, path: str, old: str | None, new: str, tree: Tree) -> str | None:
        if why := elided(path, old, new, tree):
            return why
        before, after = (self.stack.definitions(path, text or "") for text in (old, new))
        if before and not after and (errors := self.stack.inspect(path, tree, None)):
            return f"{path} was not written: {errors[0]}"
        if not before - after:
            return None
        texts = {name: file.data.decode(errors="replace") for name, file in tree.items()}
        moved = {n for other, text in texts.items() for n in self.stack.definitions(other, text)}
        if not (lost := sorted(before - after - moved)):
            return None
        everything = "\n".join(texts.values())
        used = [n for n in lost if re.search(rf"\b{re.escape(n.split('.')[-1])}\b", everything)]
        if not used and (path, *lost) in self.warned:
            return None
        self.warned.add((path, *lost))
        advice = (
            f"The project or its plan still names {', '.join(used)}."
            if used
            else "Keep them or, if they are meant to go, send the change again."
        )
        return f"{path} was not written: it would lose {', '.join(lost)}. {advice}"
