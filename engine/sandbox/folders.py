"""Work folders on the host. Each is locked while its owner lives, so stale ones can be told."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

MEMORY = Path("/dev/shm")
PREFIX = "repowright-sandbox-"


@contextmanager
def work_folder(on_disk: Path, size_mb: int) -> Iterator[Path]:
    """A new folder, removed with the block. First removes those whose owner was killed.

    It is in memory where there is ample room: on some disks, deleting the ten thousand files of
    an install takes longer than all the checks.
    """
    on_disk.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in (*on_disk.glob(f"{PREFIX}*"), *MEMORY.glob(f"{PREFIX}*")):
        with suppress(OSError), _claimed(other):
            _remove(other)
    parent = MEMORY if _has_room(MEMORY, 2 * size_mb) else on_disk
    with ExitStack() as stack:
        while True:
            folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
            # Until it is locked, another process may take it for stale.
            with suppress(BlockingIOError, FileNotFoundError):
                stack.enter_context(_claimed(folder))
                break
        stack.callback(_remove, folder)
        yield folder


def _has_room(folder: Path, megabytes: int) -> bool:
    if not os.access(folder, os.W_OK):
        return False
    usage = os.statvfs(folder)
    return not usage.f_flag & os.ST_NOEXEC and usage.f_bavail * usage.f_frsize >= megabytes << 20


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or not os.path.samestat(status, folder.lstat()):
            raise PermissionError(f"{folder} belongs to another user")
        yield
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    # shutil.rmtree gives up on very deep folders, and on those that a command made unreadable.
    script = 'rm -rf -- "$0" || { chmod -R u+rwX -- "$0"; rm -rf -- "$0"; }'
    subprocess.run(["/bin/sh", "-c", script, folder], capture_output=True, check=False)
