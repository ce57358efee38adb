"""Parses Python safely beside other threads.

Python 3.11 counts a tree's depth in state that all parses share. If a garbage collection lets
another parse in half-way, the first raises `SystemError`. So none may start during one of ours.
"""

import ast
import gc
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PARSING = threading.Lock()


def parse_module(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    with _undisturbed():
        return ast.parse(source, filename)  # noqa: TID251


def parse_expression(source: str) -> ast.expr:
    with _undisturbed():
        return ast.parse(source, mode="eval").body  # noqa: TID251


@contextmanager
def _undisturbed() -> Iterator[None]:
    with _PARSING:
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()


def lines_of(source: str) -> list[str]:
    """With their ends, and as Python counts them: `splitlines` also breaks at a form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", source.removeprefix("\ufeff"))
