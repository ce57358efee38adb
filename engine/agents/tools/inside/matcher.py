"""Finds the lines that match a regular expression, and ends itself if that takes too long."""

import faulthandler
import json
import re
import sys

_MOST = 100
_WIDTH = 200


def main() -> None:
    pattern, texts, seconds = json.load(sys.stdin.buffer)
    # Its watchdog needs no interpreter lock, and works even if our parent has died.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        json.dump([str(error), 0, []], sys.stdout)
        return
    lines = []
    for path, text in texts.items():
        for number, line in enumerate(text.removesuffix("\n").split("\n") if text else (), 1):
            if found := search(line):
                start = found.start() - _WIDTH // 4 if found.start() > _WIDTH // 2 else 0
                start *= len(line) > _WIDTH
                part = "…" * bool(start) + line[start : start + _WIDTH]
                lines.append(f"{path}:{number}:{part}" + "…" * (len(line) > start + _WIDTH))
    json.dump(["", len(lines), lines[:_MOST]], sys.stdout)


if __name__ == "__main__":
    main()
