"""Starts a web app. Each version has a folder and a port of its own, and shares the packages."""

import re
import shlex
from collections.abc import Iterator
from contextlib import ExitStack

from ..core.tree import File, Tree, tree_digest
from ..sandbox import Process
from ..stacks.webapp import checks
from ..stacks.webapp.backends import backend_in
from ..stacks.webapp.choice import Wish, settled
from ..stacks.webapp.frame import pristine_setup, stock_manifests
from ..verify.trial import Failed
from ..verify.webapp.manifests import installable
from ..verify.webapp.tools import check_install
from .bench import OURS, Bench, Launch, Showing
from .databases import Database, open_database
from .problems import of_failure
from .saving import Saver
from .shelf import SIGN_INS, fitting, is_first, leads_to, schema_of
from .state import Problem

_BACKEND = "app/backend"
_FRONTEND = "app/frontend"
_CHECKING_TOOLS = re.compile(rb"^(playwright|ty)==.*\n", re.MULTILINE)
# Not minified, so that an error names the project's own functions.
_BUILD = "node_modules/.bin/vite build --minify false"
_KEPT = "It is kept, and comes back with the version that it was entered in."


def standard(wish: Wish) -> Tree:
    """The manifests that a frame starts with, to install while the design is being written."""
    return _manifests(stock_manifests(settled(wish)))


def packages(tree: Tree) -> str:
    return tree_digest(installable(_manifests(tree)))


def _manifests(tree: Tree) -> Tree:
    backend = backend_in(tree)
    found = {path: tree[path] for path in backend.manifests if path in tree}
    if tools := found.get(path := backend.requirements[-1]):
        found[path] = File(_CHECKING_TOOLS.sub(b"", tools.data))
    return {**found, checks.SETUP_PATH: pristine_setup(backend)}


def install(bench: Bench, tree: Tree) -> None:
    check_install(bench.trial(_manifests(tree)))


def start(launch: Launch) -> Showing:
    bench, folder = launch.bench, launch.folder
    showing = Showing(bench, "webapp", launch.tree, folder, port=launch.port)
    with ExitStack() as undo:
        undo.callback(showing.end)
        launch.say("Putting its pages together")
        launch.lay_out()
        shared = [".venv", *(f"{at}/node_modules" for at in backend_in(launch.tree).npm_folders)]
        bench.run("; ".join(f'ln -s "$PWD/{path}" {folder}/{path}' for path in shared))
        build = bench.sandbox.spawn(_build_command(launch))
        undo.callback(build.stop)
        if launch.before:  # Changes to the data wait during the hand-over, so that comes last.
            _await_build(launch, build)
        launch.hand_over()
        launch.say("Starting it")
        _serve(launch, showing)
        _await_build(launch, build)
        undo.pop_all()
    return showing


def _build_command(launch: Launch) -> str:
    def sources(tree: Tree) -> dict[str, bytes]:
        return {path: file.data for path, file in tree.items() if path.startswith(_FRONTEND)}

    before, target = launch.before, f"{launch.folder}/{_FRONTEND}"
    if before and before.bench is launch.bench and sources(before.tree) == sources(launch.tree):
        return f"cp -r {before.folder}/{_FRONTEND}/dist {target}/"
    return f"cd {target} && exec {_BUILD}"


def _await_build(launch: Launch, build: Process) -> None:
    patience = launch.bench.settings.command_timeout
    for _ in range(int(patience * 25)):
        if ended := build.poll():
            if ended.exit_code:
                raise launch.failure("vite build", ended)
            return
        launch.bench.cancel.sleep(0.04)
    raise Failed(f"Its front end was not built after {patience:.0f} s.")


def _serve(launch: Launch, showing: Showing) -> None:
    """With the best saved data that it can open, or else with its demo data."""
    bench, shelf, schema = launch.bench, launch.shelf, schema_of(launch.tree)
    running, saved = backend_in(launch.tree).running, shelf.databases()
    database = open_database(bench, launch.tree, f"version_{launch.number}")
    showing.discard = database.drop
    env = {
        "HOST": "127.0.0.1",
        "PORT": str(launch.port),
        "DATABASE_URL": database.url,
        "DEMO_ACCOUNTS": "true",
        "FAKE_SERVICES": "true",
    }
    for copy, data in _candidates(launch, database, saved, schema):
        if not database.load(data):
            raise Failed("The data that was entered before could not be read. Reset it.")
        command = f"cd {launch.folder}/{_BACKEND} && exec {running.serve}"
        showing.server = bench.sandbox.spawn(command, env=env)
        try:
            launch.await_port(showing.server)
            break
        except Failed as failure:
            of_migration = f"{running.migration_failure}|^The data cannot be updated"
            # Going on without a copy of this very shape would overwrite it with the next change.
            if copy in (None, schema) or not re.search(
                of_migration, showing.output(), re.MULTILINE
            ):
                raise
            what = "This version could not take over the data that was entered before."
            showing.problems = [Problem(what=what, details=of_failure(failure).details)]
    if saved and copy != saved[0]:
        instead = "data that was saved earlier" if copy else "its demo data"
        showing.notice = (
            f"The data entered last belongs to another version, so this one shows {instead}. "
            f"Nothing is lost. {_KEPT}"
        )
    if sign_ins := shelf.get(SIGN_INS):
        bench.sandbox.put({f"{OURS}/sign-ins": File(sign_ins)})
        database.sign_in(f"{OURS}/sign-ins")
    showing.save = Saver(bench, database.job, shelf, schema)


def _candidates(
    launch: Launch, database: Database, saved: list[str], schema: str
) -> Iterator[tuple[str | None, bytes | None]]:
    """Each copy's name, and its data."""
    # A migration that was rewritten, as after the first look, may still give the same tables.
    unrelated = saved and not leads_to(saved[0], schema) and not leads_to(schema, saved[0])
    if unrelated and (data := _fitted(launch, database, saved[0], schema)):
        yield saved[0], data
    yield from ((copy, launch.shelf.get(copy)) for copy in fitting(saved, schema))
    yield None, None


def _fitted(launch: Launch, database: Database, copy: str, schema: str) -> bytes | None:
    """The copy's data, if this version's migrations bring it to the shape of a new database."""
    running, data = backend_in(launch.tree).running, launch.shelf.get(copy) or b""
    url = shlex.quote(database.url)
    migrate = f"cd {launch.folder}/{_BACKEND} && DATABASE_URL={url} {running.migrate}"

    def migrated(start: bytes | None) -> str | None:
        worked = database.load(start) and not launch.bench.run(migrate).exit_code
        return database.shape() if worked else None

    if not (database.load(data) and (wanted := migrated(None))):
        return None
    # A back end may refuse data whose migration has been edited, though nothing is left to do.
    if is_first(copy) and is_first(schema):
        data = database.restamped(data, running.migrations_table)
    return data if migrated(data) == wanted else None
