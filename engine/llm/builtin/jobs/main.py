"""Runs one job, and ends with the parent.

The job arrives as a line of JSON on standard input. Reports leave as lines of JSON on standard
output, and all else that is printed goes to standard error.
"""

import json
import os
import runpy
import sys
import threading
from pathlib import Path


def _exit_with_parent() -> None:
    # The system closes the parent's end of the pipe however it dies, on Linux and macOS alike.
    while os.read(0, 1):
        pass
    os._exit(1)


def main() -> None:
    job = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports, flush=True)

    script = Path(__file__).with_name(f"{job['name']}.py")
    runpy.run_path(str(script))["run"](report, **job["arguments"])


if __name__ == "__main__":
    main()
