"""The commands and their options. The engine is imported inside them, to keep --help quick."""

import os
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

from ..core.errors import InputError, RepowrightError

_OUTPUT = Path("generated")
_WRONG_CALL = 2
_INTERRUPTED = 4

app = typer.Typer(
    help="Describe software, and get a repository that runs, with evidence of what works.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]


class ProviderName(StrEnum):
    openai = "openai"
    google = "google"
    anthropic = "anthropic"
    azure = "azure"
    compatible = "compatible"
    builtin = "builtin"


@app.command()
def build(
    description: Annotated[str, Argument(help="What to build.", show_default=False)] = "",
    name: Annotated[str | None, Option(help="The project's and its folder's name.")] = None,
    kind: Annotated[
        str | None, Option(help="webapp, python or site. By default it is inferred.")
    ] = None,
    output: Annotated[Path, Option(help="Where NAME/ and NAME.zip go.")] = _OUTPUT,
    provider: Annotated[
        ProviderName | None, Option(help="By default the first whose key is set, else builtin.")
    ] = None,
    model: Annotated[str | None, Option(help="Any model that the provider has.")] = None,
    base_url: Annotated[str | None, Option(help="The provider's address.")] = None,
    blueprint: Annotated[Path | None, Option(help="Build from this file, with no model.")] = None,
    max_tokens: Annotated[int | None, Option(help="Pause before using more tokens.")] = None,
    max_cost: Annotated[float | None, Option(help="Pause before spending more US dollars.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run of --name.")] = False,
    attach: Annotated[list[Path] | None, Option(hidden=True)] = None,
    json: Json = False,
    described: Annotated[
        str | None, Option("--description", help="What to build, in place of the argument.")
    ] = None,
    requirement: Annotated[
        list[str] | None, Option(help="Something that it must do. Give it as often as you like.")
    ] = None,
    domain: Annotated[str | None, Option(help="A hint for the kind: web_gui, cli or game.")] = None,
    test: Annotated[bool, Option(help="Write and run tests. Without, it stays unchecked.")] = True,
    rounds: Annotated[int | None, Option(help="The most rounds of repair. By default 3.")] = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show each action, observation and call.")
    ] = False,
) -> int:
    """Design, write, check and repair a project, and write it to a folder and a ZIP."""
    from .. import runs
    from ..core.models import ModelChoice
    from . import display

    if attach:
        raise InputError("Files cannot be attached yet. Put their text into the description.")
    if description and described:
        raise InputError("The description is given twice: as the argument and as --description.")
    description = description or described or ""
    if not (description or resume or blueprint) and described is None:
        description = display.ask_for_description()
    request = runs.Request(
        description=description,
        requirements=requirement or (),
        domain=domain,
        test=test,
        repair_rounds=rounds,
        name=name,
        kind=kind,
        blueprint=blueprint,
        choice=ModelChoice.model_validate(
            {"provider": provider and provider.value, "model": model, "base_url": base_url}
        ),
        operator=True,
        max_tokens=max_tokens,
        max_cost_usd=max_cost,
    )
    job = runs.resume if resume else runs.build
    outcome = display.watching(lambda on_event: job(request, output, on_event), verbose=verbose)
    return display.conclude(outcome, as_json=json, output=None if output == _OUTPUT else output)


@app.command()
def verify(
    directory: Annotated[Path, Argument(help="The project's folder.")], json: Json = False
) -> int:
    """Check any Python project or site, or a web app built here, with no model. Changes nothing."""
    from .. import runs
    from . import display

    outcome = display.watching(lambda on_event: runs.verify(directory, on_event))
    return display.conclude(outcome, as_json=json)


@app.command("list")
def list_projects(
    limit: Annotated[int, Option(min=1, max=10_000, help="How many to show.")] = 30,
) -> None:
    """Show the newest projects, from here and from the dashboard."""
    from ..runs import open_runs
    from . import display

    with open_runs() as runs:
        display.show_history(runs.history(limit))


@app.command()
def cancel(name: Annotated[str, Argument(help="The project's name.")]) -> None:
    """Stop a project's run, wherever it was started. It can be resumed."""
    from ..runs import open_runs

    with open_runs() as runs:
        run = runs.named(name).run
        if not run.active:
            raise InputError(f"{name} has no run in progress, so there is nothing to cancel.")
        runs.cancel(run.id)
    typer.echo(f"Cancelled {name}.")


@app.command()
def ui(
    port: Annotated[int | None, Option(min=1, max=65535, help="8501, or the next free.")] = None,
    host: Annotated[
        str, Option(help="The dashboard has no sign-in: widen with care.")
    ] = "127.0.0.1",
) -> NoReturn:
    """Open the dashboard."""
    from ..runs import open_runs

    # A wrong setting or a damaged store is told here, in a sentence, not by the server.
    with open_runs():
        pass
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if host not in ("127.0.0.1", "localhost", "::1"):
        typer.echo(f"Anyone who can reach {host} can use your projects and API keys.", err=True)
        options.append("--server.allowedHosts=*")
    script = str(Path(__file__).parents[2] / "app.py")
    # A new program, because the dashboard loads the engine under another package name.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", script, *options])


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="repowright", standalone_mode=False)
    except typer.TyperException as error:
        text = getattr(error, "format_message", error.__str__)()
        status = _refuse(f"{text} See `repowright --help`.", _WRONG_CALL)
    except RepowrightError as error:
        status = _refuse(str(error), _WRONG_CALL if isinstance(error, InputError) else 1)
    except Exception as error:
        # Scripts are promised one JSON object, whatever happens.
        _refuse(f"Repowright hit a fault of its own ({type(error).__name__}).", 1)
        raise
    if status == 128 + signal.SIGINT:
        status = _refuse("Interrupted.", _INTERRUPTED)
    sys.exit(status)


def _refuse(message: str, status: int) -> int:
    from ..core.outcome import Outcome
    from . import display

    stopped = Outcome(error=message, state="cancelled", verdict=None)
    outcome = stopped if status == _INTERRUPTED else Outcome(error=message)
    display.conclude(outcome, as_json="--json" in sys.argv)
    return status
