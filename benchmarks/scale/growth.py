"""Times the same jobs at a usual size and at ten times that."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from statistics import median
from time import perf_counter
from typing import TypedDict

TIMES = 10

Round = Callable[[], Iterator[str | None]]
"""Yields each job's name as it ends, and None after work that is not to be timed."""
Stage = Callable[[int], AbstractContextManager[Round]]
"""Sets up what has that size."""


class Growth(TypedDict):
    sizes: tuple[int, int]
    ms: tuple[float, float]
    ratio: float


def growth(stage: Stage, usual: int, repeats: int) -> dict[str, Growth]:
    sizes = usual, usual * TIMES
    with stage(sizes[0]) as small, stage(sizes[1]) as large:
        # Caches that fill on first use would flatter the ratio.
        _seconds(small)
        pairs = [(_seconds(small), _seconds(large)) for _ in range(repeats)]
    found = {}
    for job in pairs[0][0]:
        few, many = (1000 * median(pair[side][job] for pair in pairs) for side in (0, 1))
        found[job] = Growth(
            sizes=sizes, ms=(round(few, 1), round(many, 1)), ratio=round(many / few, 1)
        )
    return found


def _seconds(one_round: Round) -> dict[str, float]:
    seconds, began = {}, perf_counter()
    for job in one_round():
        if job:
            seconds[job] = perf_counter() - began
        began = perf_counter()
    return seconds
