"""Spares each new sandbox from compiling its Python packages again."""

from pathlib import Path

from .trial import Trial


def supply_bytecode(trial: Trial, venv: str) -> None:
    """Only an install may write the caches, so this runs as one, before the project is put in.

    It is no check: if it fails, imports are only slower.
    """
    if trial.settings.hosted and trial.settings.owner is None:
        return  # Its caches go with the sandbox.
    trial.sandbox.run(
        f'python3 -IS -c "$KEEPER" {venv} "$PIP_CACHE_DIR/bytecode"',
        env={"KEEPER": Path(__file__).with_name("bytecode_keeper.py").read_text(encoding="utf-8")},
        timeout=trial.settings.install_timeout,
        network=True,
    )
