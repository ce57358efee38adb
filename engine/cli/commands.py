"""The commands and their options. The engine is imported inside them, to keep --help quick."""

import atexit
import gc
import signal
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Argument, Option

from ..core import garbage
from ..core.disk import is_full
from ..core.errors import DiskFull, InputError, RepowrightError
from . import backups, dashboard, working

if TYPE_CHECKING:
    from ..core.models import ModelChoice

_OUTPUT = Path("generated")
_WRONG_CALL = 2
_INTERRUPTED = 4

app = typer.Typer(
    help="Describe software, and get a repository that runs, with evidence of what works.",
    add_completion=False,
    # Loading Rich would take longer than all the rest of --help.
    rich_markup_mode=None,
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


Provider = Annotated[
    ProviderName | None, Option(help="By default the first whose key is set, else builtin.")
]
Model = Annotated[str | None, Option(help="Any model that the provider has.")]
BaseUrl = Annotated[str | None, Option(help="The provider's address.")]
MaxTokens = Annotated[int | None, Option(help="Pause before using more tokens.")]
MaxCost = Annotated[float | None, Option(help="Pause before spending more US dollars.")]
Rounds = Annotated[int | None, Option(help="The most rounds of repair. By default 3.")]
Instructions = Annotated[
    str | None, Option(help="For every agent, in place of your standing instructions.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show each action, observation and call.")]
Folder = Annotated[Path, Argument(help="The project's folder.")]


@app.command()
def build(
    description: Annotated[str, Argument(help="What to build.", show_default=False)] = "",
    name: Annotated[str | None, Option(help="The project's and its folder's name.")] = None,
    kind: Annotated[
        str | None, Option(help="webapp, python or site. By default it is inferred.")
    ] = None,
    output: Annotated[Path, Option(help="Where NAME/ and NAME.zip go.")] = _OUTPUT,
    provider: Provider = None,
    model: Model = None,
    base_url: BaseUrl = None,
    blueprint: Annotated[Path | None, Option(help="Build from this file, with no model.")] = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run of --name.")] = False,
    attach: Annotated[
        list[Path] | None,
        Option(metavar="<path>", help="A document, data file, logo or mock-up. Give up to 10."),
    ] = None,
    json: Json = False,
    described: Annotated[
        str | None, Option("--description", help="What to build, in place of the argument.")
    ] = None,
    requirement: Annotated[
        list[str] | None,
        Option(metavar="<str>", help="Something that it must do. Give it as often as you like."),
    ] = None,
    domain: Annotated[str | None, Option(help="A hint for the kind: web_gui, cli or game.")] = None,
    test: Annotated[bool, Option(help="Write and run tests. Without, it stays unchecked.")] = True,
    env: Annotated[
        bool | None,
        Option("--env/--no-env", help="Add an OpenEnv environment, as is the default."),
    ] = None,
    rounds: Rounds = None,
    instructions: Instructions = None,
    verbose: Verbose = False,
    dataset: Annotated[
        str | None, Option(help="A Hugging Face data set to start from: OWNER/NAME[:FILE].")
    ] = None,
    dates: Annotated[
        str | None, Option(help="day-first or month-first, where a table's dates could be either.")
    ] = None,
    decimals: Annotated[
        str | None, Option(help="point or comma, where a table's numbers could have either.")
    ] = None,
    backend: Annotated[
        str | None, Option(help="fastapi or express. By default the one named, else fastapi.")
    ] = None,
    database: Annotated[
        str | None, Option(help="sqlite or postgres. By default the one named, else sqlite.")
    ] = None,
) -> int:
    """Design, write, check and repair a project, and write it to a folder and a ZIP."""
    from .. import runs
    from . import display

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
        environment=env,
        repair_rounds=rounds,
        name=name,
        kind=kind,
        blueprint=blueprint,
        attachments=attach or (),
        dataset=dataset,
        dates=dates,
        decimals=decimals,
        backend=backend,
        database=database,
        instructions=instructions,
        choice=_choice(provider, model, base_url),
        operator=True,
        max_tokens=max_tokens,
        max_cost_usd=max_cost,
    )
    job = runs.resume if resume else runs.build
    outcome = display.watching(lambda on_event: job(request, output, on_event), verbose=verbose)
    return display.conclude(outcome, as_json=json, output=None if output == _OUTPUT else output)


@app.command("find-data")
def find_data(
    description: Annotated[str, Argument(help="What you want to build.")],
    provider: Provider = None,
    model: Model = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> int:
    """Have a model search the Hugging Face hub, and propose a data set with its licence."""
    from .. import runs
    from . import display

    choice = _choice(provider, model, base_url)
    found = runs.propose_dataset(runs.Request(description, choice=choice, operator=True))
    return display.show_proposal(found, as_json=json)


@app.command()
def change(
    directory: Folder,
    request: Annotated[str, Argument(help="What should be different.")],
    provider: Provider = None,
    model: Model = None,
    base_url: BaseUrl = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    rounds: Rounds = None,
    instructions: Instructions = None,
    allow_data_loss: Annotated[
        bool, Option("--allow-data-loss", help="Do not ask before a migration that drops data.")
    ] = False,
    json: Json = False,
    verbose: Verbose = False,
) -> int:
    """Update the project in a folder, as it now stands there, and check all of it again."""
    from ..runs import Request, blocking
    from . import display

    settings = Request(
        choice=_choice(provider, model, base_url),
        operator=True,
        max_tokens=max_tokens,
        max_cost_usd=max_cost,
        repair_rounds=rounds,
        instructions=instructions,
    )
    outcome = display.asking_before_loss(
        lambda on_event, may_drop: blocking.change(
            directory, request, settings, may_drop, on_event
        ),
        allowed=allow_data_loss,
        verbose=verbose,
    )
    return display.conclude(outcome, as_json=json, command="change")


@app.command()
def undo(directory: Folder, json: Json = False) -> int:
    """Take back the last change that `repowright change` made in a folder."""
    from ..runs import blocking
    from . import display

    outcome = display.watching(lambda _: blocking.undo(directory))
    return display.conclude(outcome, as_json=json, command="undo")


@app.command("import")
def import_zip(
    archive: Annotated[Path, Argument(metavar="ZIP", help="Ours, or any Python project or site.")],
    name: Annotated[str | None, Option(help="The project's name.")] = None,
    json: Json = False,
) -> int:
    """Check a ZIP and keep it as a project, to go on from in the dashboard."""
    from ..runs import blocking
    from . import display

    outcome = display.watching(lambda on_event: blocking.import_zip(archive, name, on_event))
    return display.conclude(outcome, as_json=json, command="import")


@app.command()
def verify(directory: Folder, json: Json = False) -> int:
    """Check any Python project or site, or a web app built here, with no model. Changes nothing."""
    from .. import runs
    from . import display

    outcome = display.watching(lambda on_event: runs.verify(directory, on_event))
    return display.conclude(outcome, as_json=json)


@app.command()
def publish(
    project: Annotated[str, Argument(help="A project's folder, or its name.")],
    private: Annotated[
        bool | None, Option("--private/--public", help="Asked for a new repository.")
    ] = None,
    repository: Annotated[
        str | None, Option(help="NAME or OWNER/NAME. By default the last one, or the project's.")
    ] = None,
    pages: Annotated[
        bool | None, Option(help="Put a site on GitHub Pages. By default only a public one.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files that did not come from this project.")
    ] = False,
    json: Json = False,
) -> int:
    """Publish a project to GitHub as one commit, and a site on Pages. Needs GITHUB_TOKEN."""
    from ..runs.publishing import Target
    from . import publishing

    return publishing.publish(project, Target(repository, private, pages, overwrite), as_json=json)


@app.command()
def doctor(json: Json = False) -> int:
    """Say which model, sandbox and tools will be used, and how to get what is missing."""
    from .. import runs
    from ..core.settings import load_settings
    from . import display

    settings = load_settings()
    model = runs.examine_model(runs.Request(operator=True), settings)
    return display.show_equipment([model, *runs.examine_machine(settings)], as_json=json)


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
        if not run.active and not run.question:
            raise InputError(f"{name} has no run in progress, so there is nothing to cancel.")
        runs.cancel(run.id)
    typer.echo(f"Cancelled {name}.")


app.command()(dashboard.ui)


@app.command()
def serve(
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 8600,
    host: Annotated[
        str, Option(help="Beyond loopback it needs REPOWRIGHT_ACCESS_TOKENS.")
    ] = "127.0.0.1",
) -> None:
    """Serve the REST API and the task endpoint, without the dashboard."""
    from ..api import serving

    with suppress(KeyboardInterrupt):
        serving.serve(host, port, lambda text: typer.echo(text, err=True))


app.command()(working.worker)
app.command()(backups.backup)
app.command()(backups.restore)
for _command in app.registered_commands:  # Or the list of commands would cut their sentences.
    _command.short_help = _command.callback.__doc__


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(garbage.THRESHOLD)
    atexit.register(gc.freeze)  # Or Python would end by walking through all that was imported.
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="repowright", standalone_mode=False)
    except typer.TyperException as error:
        text = getattr(error, "format_message", error.__str__)()
        status = _refuse(f"{text} See `repowright --help`.", _WRONG_CALL)
    except RepowrightError as error:
        status = _refuse(str(error), _WRONG_CALL if isinstance(error, InputError) else 1)
    except Exception as error:
        if is_full(error):
            sys.exit(_refuse(str(DiskFull()), 1))
        # Scripts are promised one JSON object, whatever happens.
        _refuse(f"Repowright hit a fault of its own ({type(error).__name__}).", 1)
        raise
    if status == 128 + signal.SIGINT:
        status = _refuse("Interrupted.", _INTERRUPTED)
    sys.exit(status)


def _choice(provider: ProviderName | None, model: str | None, url: str | None) -> "ModelChoice":
    from ..core.models import ModelChoice

    named = provider and provider.value
    return ModelChoice.model_validate({"provider": named, "model": model, "base_url": url})


def _refuse(message: str, status: int) -> int:
    from ..core.outcome import Outcome
    from . import display

    stopped = Outcome(error=message, state="cancelled", verdict=None)
    outcome = stopped if status == _INTERRUPTED else Outcome(error=message)
    display.conclude(outcome, as_json="--json" in sys.argv, command="".join(sys.argv[1:2]))
    return status
