"""What the benchmarks share: the installed command, and a home that is not the user's."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("repowright"))


@contextmanager
def scratch_home() -> Iterator[Path]:
    """The caches stay the user's, so they are warm."""
    with tempfile.TemporaryDirectory(prefix="repowright-benchmark-") as folder:
        os.environ["REPOWRIGHT_HOME"] = folder
        yield Path(folder)
