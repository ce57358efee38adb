"""Work folders on the host. Each is locked while its owner lives, so stale ones can be told."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """A new folder, removed with the block. First removes those whose owner was killed."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as mine:
        # Under the parent's lock, nobody meets a folder that is made but not yet locked.
        # The slow removals come after that lock is let go.
        with ExitStack() as stale, _locked(parent, wait=True):
            for other in parent.iterdir():
                with suppress(OSError):
                    stale.enter_context(_locked(other, wait=False))
                    stale.callback(_remove, other)
            folder = Path(tempfile.mkdtemp(dir=parent))
            mine.enter_context(_locked(folder, wait=False))
            mine.callback(_remove, folder)
        yield folder


@contextmanager
def _locked(folder: Path, *, wait: bool) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    # shutil.rmtree gives up on very deep folders, and on those that a command made unreadable.
    script = 'rm -rf -- "$0" || { chmod -R u+rwX -- "$0"; rm -rf -- "$0"; }'
    subprocess.run(["/bin/sh", "-c", script, folder], capture_output=True, check=False)
