"""The program that `repowright ui` becomes: Streamlit's own command, after a look at the store."""

import gc
import runpy
import sys
from pathlib import Path

_WRONG_CALL = 2


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from engine.core import garbage

    gc.set_threshold(garbage.THRESHOLD)
    from engine.core.errors import InputError, RepowrightError
    from engine.runs import open_runs

    # A wrong setting or a damaged store is told in a sentence, before a browser is opened.
    try:
        with open_runs():
            pass
    except RepowrightError as error:
        sys.stderr.write(f"{error}\n")
        sys.exit(_WRONG_CALL if isinstance(error, InputError) else 1)
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
