"""Answers questions from inside the sandbox, as lines of JSON.

It is copied in and run by the project's own Python, so it uses only the standard library.
"""

import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


class NeverEnded(BaseException):
    """Not an Exception, which the code under test might swallow."""


def requires(_: None) -> Iterator[str]:
    """What the project, once built, says that it needs."""
    from importlib import metadata

    for package in metadata.distributions():
        if '"editable"' in (package.read_text("direct_url.json") or ""):
            yield from package.requires or ()


def missing(names: list[str]) -> Iterator[str]:
    """Those of these modules that no installed package has. None of them is run."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec

    for name in names:
        top, *rest = name.split(".")
        spec = find_spec(top)
        # That `google` is there says nothing of `google.genai`.
        if spec and rest and spec.origin is None and spec.submodule_search_locations:
            spec = PathFinder.find_spec(rest[0], list(spec.submodule_search_locations))
        if spec is None:
            yield name


def ports(mark: str) -> Iterator[int]:
    """Those on which the processes with this variable listen."""
    sockets = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark.encode() in (process / "environ").read_bytes():
                for descriptor in (process / "fd").iterdir():
                    with suppress(OSError):
                        sockets.add(str(descriptor.readlink()))
    for line in Path("/proc/net/tcp").read_text().splitlines()[1:] + _ipv6_table():
        fields = line.split()
        if fields[3] == "0A" and f"socket:[{fields[9]}]" in sockets:
            yield int(fields[1].rpartition(":")[2], 16)


def _ipv6_table() -> list[str]:
    table = Path("/proc/net/tcp6")
    return table.read_text().splitlines()[1:] if table.exists() else []


def load(order: dict[str, Any]) -> Iterator[dict[str, str]]:
    """Imports each module in a process of its own, so that none leans on another's import."""
    root = Path.cwd()
    os.chdir(order["folder"] or root)
    signal.signal(signal.SIGALRM, _give_up)
    for name in order["shared"]:
        _import(name, order["patience"] * 4)
    for batch in order["batches"]:
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                for path, home, name in batch:
                    sys.path.insert(0, str(root / home))
                    sys.argv = [path]
                    if error := _import(name, order["patience"]):
                        os.write(writer, json.dumps({"path": path, "error": error}).encode())
                        break
                else:
                    os.write(writer, b"null")
            finally:
                os._exit(0)
        os.close(writer)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os.set_blocking(reader, False)
        said = b""
        with suppress(BlockingIOError):
            said = os.read(reader, 1 << 16)
        os.close(reader)
        if said != b"null":
            ended = {"path": batch[0][0], "error": f"SystemExit: Python ended with {status}."}
            yield json.loads(said) if said else ended


def _import(name: str, patience: float) -> str | None:
    signal.setitimer(signal.ITIMER_REAL, patience)
    try:
        importlib.import_module(name)
    except BaseException as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        lines = traceback.format_exception(type(error), error, error.__traceback__, -12, False)
        return "".join(line[:400].rstrip("\n") + "\n" for line in lines)[:5000]
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return None


def _give_up(*_: object) -> None:
    raise NeverEnded("it keeps running")


def main() -> None:
    # What the project prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if sys.argv[1] == "load":
        os.dup2(1, 2)
    for answer in globals()[sys.argv[1]](json.loads(Path(sys.argv[2]).read_bytes())):
        print(json.dumps(answer), file=answers, flush=True)
    print("end", file=answers, flush=True)
    os._exit(0)  # A package may have started threads that never end.


if __name__ == "__main__":
    main()
