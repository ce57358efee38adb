"""Puts a question to probe.py, in the sandbox."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from ...core.tree import File
from ...stacks.python.conventions import PYTHON
from ..trial import Trial

_SCRIPT = File(Path(__file__).with_name("probe.py").read_bytes())


def probe(
    trial: Trial,
    question: Literal["requires", "missing", "ports", "load"],
    argument: object,
    *,
    env: Mapping[str, str] | None = None,
) -> list[Any]:
    # Files of its own for each question, since checks ask side by side.
    stem = f".venv/probes/{question}"
    trial.sandbox.put({f"{stem}.py": _SCRIPT, f"{stem}.json": File(json.dumps(argument).encode())})
    command = f"{PYTHON} -P {stem}.py {question} {stem}.json"
    if question == "load":
        result = trial.run(command, env=env)
    else:
        result = trial.sandbox.run(command, env=env, timeout=trial.settings.command_timeout)
    lines = result.output.splitlines()
    if "end" not in lines:
        raise trial.failure(command, result)
    answers = []
    for line in lines:
        with suppress(ValueError):
            answers.append(json.loads(line))
    return answers
