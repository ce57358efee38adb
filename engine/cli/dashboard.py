"""The command that opens the dashboard. It loads no engine, which the server would load again."""

import os
import secrets
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Option

_ROOT = Path(__file__).parents[2]


def ui(
    port: Annotated[int | None, Option(min=1, max=65535, help="8501, or the next free.")] = None,
    host: Annotated[str, Option(help="Other machines need the key that it prints.")] = "127.0.0.1",
) -> NoReturn:
    """Open the dashboard."""
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if host not in ("127.0.0.1", "localhost", "::1"):
        options += _opened()
    launcher, script = str(_ROOT / "pages/serving/launching.py"), str(_ROOT / "app.py")
    # A new program, because the dashboard loads the engine under another package name.
    command = [sys.executable, "-P", launcher, "run", script, *options]
    if sys.platform == "win32":  # There execv returns to the prompt, and splits paths at spaces.
        import subprocess

        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _opened() -> list[str]:
    from ..core.people import DASHBOARD_KEY
    from ..core.settings import load_settings

    if load_settings().hosted:
        return []
    key = os.environ[DASHBOARD_KEY] = secrets.token_urlsafe(24)
    typer.echo(
        f"From another machine, add this to the dashboard's address: /?key={key}\n"
        "Whoever has it can use your projects and API keys. To give each visitor their own, "
        "set REPOWRIGHT_HOSTED: see docs/people.md.",
        err=True,
    )
    return ["--server.allowedHosts=*"]
