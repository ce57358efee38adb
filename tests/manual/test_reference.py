"""Everything that can be set or called is documented, and everything documented exists."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from typer.main import get_command

from engine import public
from engine.api import create_api
from engine.cli.commands import app
from engine.core.events import EventKind
from engine.core.settings import Settings
from engine.llm.providers import VENDORS
from engine.stacks.plan import Plan
from engine.stacks.webapp.blueprint import Blueprint
from tests.manual.pages import all_examples, code_in_the_manual, page, pages, spans_in
from tests.manual.running import CLAIMED

COMMANDS = get_command(app).commands
SETTINGS = {name.upper(): field for name, field in Settings.model_fields.items()}
PROVIDERS_OWN = {"API_KEY", "BASE_URL"}
# Options of other programs, which the manual mentions in passing.
OTHERS = {"--full", "--privileged", "--postgres", "--env-file"}


def every_page():
    return [each for each in pages().values() if each.name != "benchmarks.md"]


def settings_rows():
    return [row for each in pages().values() for row in each.table("`REPOWRIGHT_…`")]


def flags_of(command):
    return [[*p.opts, *p.secondary_opts] for p in command.params if p.opts[0].startswith("-")]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def first_column(rows):
    return [span for row in rows for span in spans_in(row[0])]


def test_settings():
    in_full = re.findall(r"REPOWRIGHT_([A-Z][A-Z_]*)", " ".join(code_in_the_manual()))
    documented = {*in_full, *first_column(settings_rows())}
    assert documented == SETTINGS.keys() | PROVIDERS_OWN


def test_the_defaults_of_settings():
    compared = 0
    for row in settings_rows():
        defaults = [SETTINGS[name].default for name in spans_in(row[0])]
        printed = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", row[1]))
        for default in defaults:
            if type(default) in (int, float) and default:
                assert default in map(float, printed), row
                compared += 1
    assert compared > 10


def test_providers():
    rows = {spans_in(row[0])[0]: " ".join(row) for row in page("models.md").table("`--provider`")}
    assert list(rows) == list(VENDORS)
    for name, vendor in VENDORS.items():
        wanted = {*vendor.key_variables, *vendor.url_variables[:1], vendor.model} - {None}
        assert wanted <= set(spans_in(rows[name]))


def test_commands_and_their_flags():
    usages = first_column(page("command-line.md").table("Command"))
    assert {usage.split()[0] for usage in usages} == set(COMMANDS)

    calls = re.findall(
        r"(?:^|\s)(?:repowright|scripts/start) ([a-z][^|&#\n]*)", "\n".join(code_in_the_manual())
    )
    for call in usages + calls:
        name = call.split()[0]
        assert name in COMMANDS, call
        assert flags_in(call) <= {f for flags in flags_of(COMMANDS[name]) for f in flags}, call

    spans = [span for each in every_page() for span in each.spans if span.startswith("--")]
    documented = flags_in(" ".join(usages + spans)) - OTHERS
    real = [flags for command in COMMANDS.values() for flags in flags_of(command)]
    assert documented - {flag for flags in real for flag in flags} == set()
    assert [flags for flags in real if documented.isdisjoint(flags)] == []


def test_the_python_api():
    manual = page("command-line.md")
    assert sorted(first_column(manual.table("Name"))) == sorted(public.__all__)
    assert set(first_column(manual.table("`Event.kind`"))) == set(get_args(EventKind))
    own = {"on_event", "cancel", "api_key", "github_token", "requirements"}
    assert own <= set(manual.spans)
    for name in ("build", "change", "verify", "publish", "find_data"):
        parameters = inspect.signature(getattr(public, name)).parameters.values()
        keywords = {p.name for p in parameters if p.kind == p.KEYWORD_ONLY} - own
        options = {flags[0][2:] for flags in flags_of(COMMANDS[name.replace("_", "-")])}
        options -= {"json", "verbose", "description", "requirement"}
        assert keywords == {option.replace("-", "_") for option in options}, name


def test_routes_and_their_bodies(settings):
    described = create_api(settings, exposed=False).openapi()
    routes = {f"{verb.upper()} {path}" for path, at in described["paths"].items() for verb in at}
    assert set(first_column(page("rest.md").table("Call"))) == routes

    for call in ("generate", "change", "resume"):
        (at,) = (at for path, at in described["paths"].items() if path.endswith(f"/{call}"))
        body = re.search(r"schemas/(\w+)", str(at["post"]["requestBody"]))[1]
        rows = [row for row in page("rest.md").table("Field") if call in row[1]]
        assert set(first_column(rows)) == set(
            described["components"]["schemas"][body]["properties"]
        )


def test_the_keys_and_values_of_a_blueprint():
    def words(annotation):
        if isinstance(annotation, str):
            yield annotation
        elif inspect.isclass(annotation) and issubclass(annotation, BaseModel):
            if annotation not in seen:
                seen.add(annotation)
                for name, field in annotation.model_fields.items():
                    yield from (name, *words(field.annotation))
        else:
            yield from (word for part in get_args(annotation) for word in words(part))

    seen = set()
    real, documented = set(words(Blueprint)), page("blueprint.md")
    assert len(real) > 100
    assert real - set(documented.spans) == set()
    keys = [row for header in ("Key", "Block's `type`") for row in documented.table(header)]
    assert set(first_column(keys)) - real - set(Plan.model_fields) == set()


def test_every_example_is_run_or_says_what_it_needs():
    for path in Path(__file__).parent.glob("test_*.py"):
        import_module(f"tests.manual.{path.stem}")
    # A benchmark's command takes minutes on an idle machine, and is only parsed.
    examples = [each for each in all_examples() if not each.place.startswith("benchmarks.md")]
    command = re.compile(r"^(repowright|curl|docker|pip|import |scripts/|\{)", re.MULTILINE)
    assert [
        each.place for each in examples if not each.language and command.search(each.text)
    ] == []
    to_run = {each.place for each in examples if each.language and not each.needs_a_service}
    assert to_run == CLAIMED
