"""How much of this machine is ours. In a container, that is less than the hardware has."""

import math
import os
from pathlib import Path

import psutil

GIB = 2**30


def memory() -> int:
    return min([psutil.virtual_memory().total, *_container_limit("memory.max")])


def cores() -> int:
    """llama.cpp's threads wait for one another, so one too many slows them all."""
    counts = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        counts.append(len(os.sched_getaffinity(0)))
    if quota := _container_limit("cpu.max"):
        counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no such limit, or "max"
        return []
