"""The stacks whose code agents write, behind one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.report import Finding, Report
from ..core.tree import File, Tree
from .plan import Plan


@dataclass(frozen=True)
class WrittenStack:
    is_frame_path: Callable[[str], bool]
    integrate: Callable[[Plan, Tree, str | None], dict[str, File]]
    inspect: Callable[[str, Tree, Plan | None], list[Finding]]
    inspect_tests: Callable[[Tree, Plan], list[Finding]]
    definitions: Callable[[str, str], set[str]]
    outline: Callable[[str, str], str]
    disabled: Callable[[str, str, Sequence[str]], list[str]]
    mend: Callable[[Plan, Tree, Report | None], tuple[Plan, dict[str, File], list[str]]]


def stack_of(kind: str) -> WrittenStack:
    from .python import frame as python_frame
    from .python import source as python_source
    from .site import frame as site_frame
    from .site import source as site_source

    frame, source = (python_frame, python_source) if kind == "python" else (site_frame, site_source)
    return WrittenStack(
        frame.is_frame_path,
        frame.integrate,
        source.inspect,
        source.inspect_tests,
        source.definitions,
        source.outline,
        source.disabled,
        source.mend,
    )
