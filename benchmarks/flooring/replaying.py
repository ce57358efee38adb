"""Does a log's moves again on this machine, with no sandbox, and judges none of what comes back."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.flooring.recording import Fill, Go, Log, Move, NewTab, OnPage, Request, Submit
from benchmarks.product import await_port, free_port
from engine.core.errors import RunError
from engine.core.settings import load_settings
from engine.core.tree import File, Tree
from engine.sandbox.network import index_settings
from engine.sandbox.tools import find_tools
from engine.stacks.webapp.checks import LOCK_PATH, PORT, STEPS
from engine.verify import Ran, bytecode_keeper
from engine.verify.acceptance import recorder
from engine.verify.browser import CHROMIUM_FLAGS
from engine.verify.webapp import form
from engine.verify.webapp.manifests import installable
from engine.verify.webapp.server import Reply
from engine.verify.webapp.tab import LOADED, MOVE
from engine.verify.webapp.tour import SUBMIT
from engine.verify.webapp.windows import window

_IDLE = 2.0
_MADE_UP_BY_THE_SERVER = ("token", "url")
_TRUSTED = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


def tool_environment(folder: Path) -> dict[str, str]:
    """The programs that the sandbox offers, with caches of their own in `folder`."""
    (folder / "bin").mkdir(parents=True)
    for name, program in find_tools(load_settings()).programs.items():
        (folder / "bin" / name).symlink_to(program)
    return {
        **index_settings(),
        **{name: os.environ[name] for name in _TRUSTED if name in os.environ},
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": str(folder),
        "npm_config_prefer_offline": "true",
        "npm_config_update_notifier": "false",
    }


def lay_out(project: Path, tree: Tree, env: dict[str, str]) -> None:
    """With the lock file that the sandbox uses, with which npm is quicker."""
    registry = subprocess.check_output("npm config get registry", shell=True, env=env, text=True)
    plugin = {".test-reports/case_recorder.py": File(Path(recorder.__file__).read_bytes())}
    lock = {LOCK_PATH: installable(tree, registry.strip())[LOCK_PATH]}
    for path, file in {**tree, **lock, **plugin}.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_bytes(file.data)
        (project / path).chmod(0o755 if file.executable else 0o644)


def replay(log: Log, project: Path, env: dict[str, str]) -> tuple[float, dict[str, float]]:
    """The seconds in all, and of each check. Each begins when it would in a run."""
    began, ends = time.monotonic(), dict[str, Future[float]]()
    with closing(_Player(project, env)) as player, ThreadPoolExecutor(len(log)) as pool:

        def play(name: str, earlier: Sequence[str]) -> float:
            for other in (other for other in earlier if other in ends):
                ends[other].result()
            start = time.monotonic()
            player.play(name, log[name])
            return round(time.monotonic() - start, 2)

        for step in (step for step in STEPS if step.name in log):
            ends[step.name] = pool.submit(play, step.name, (*step.needs, *step.after))
        seconds = {name: end.result() for name, end in ends.items()}
        return time.monotonic() - began, seconds


@dataclass
class _Line:
    connection: HTTPConnection
    used_at: float = 0.0


@dataclass
class _Player:
    project: Path
    env: dict[str, str]
    _lines: dict[int, _Line] = field(default_factory=dict)
    """By the port in the log."""
    _renamed: dict[str, str] = field(default_factory=dict)
    _servers: ExitStack = field(default_factory=ExitStack)
    _playwright: ExitStack = field(default_factory=ExitStack)
    _tab: ExitStack = field(default_factory=ExitStack)
    _page: Page = field(init=False)

    def __post_init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._browser = self._thread.submit(self._launch)

    def close(self) -> None:
        self._servers.close()
        self._thread.submit(self._playwright.close)
        self._thread.shutdown()

    def play(self, check: str, moves: list[Move]) -> None:
        def each() -> None:
            for move in moves:
                self._make(move)

        if any(isinstance(move, NewTab) for move in moves):
            self._thread.submit(each).result()
            self._thread.submit(self._tab.close).result()
        else:
            each()
        if check == "install":
            self._run(f'python3 -IS "{bytecode_keeper.__file__}" .venv "$HOME/bytecode"', {})

    def _make(self, move: Move) -> None:
        match move:
            case Ran(background=True):
                self._serve(move)
            case Ran():
                self._run(move.command, move.env)
            case Request():
                self._send(move)
            case NewTab():
                self._open_tab(move)
            case Go(path, within_app):
                if not (within_app and self._page.evaluate(MOVE, path)):
                    self._page.goto(self._origin + path)
                self._settle()
            case OnPage(method, arguments, options):
                getattr(self._page, method)(*arguments, **options)
            case Fill(arguments):
                tab: Any = SimpleNamespace(page=self._page, settle=self._settle)
                form._fill(tab, *arguments)
            case Submit(before, after):
                here = self._page.url
                self._page.click(SUBMIT)
                if before != after:
                    self._page.wait_for_function("(url) => location.href !== url", arg=here)

    def _run(self, command: str, env: dict[str, str]) -> None:
        done = subprocess.run(
            command, shell=True, cwd=self.project, env=self.env | env, capture_output=True
        )
        if done.returncode:
            raise RunError(f"`{command}` failed:\n{(done.stdout + done.stderr)[-2000:]!r}")

    def _serve(self, ran: Ran) -> None:
        port = free_port()
        server = subprocess.Popen(
            # The sandbox has a /tmp of its own, where the second server keeps its database.
            ran.command.replace("/tmp/", f"{self.project}/"),
            shell=True,
            cwd=self.project,
            env=self.env | ran.env | {"PORT": str(port)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._servers.callback(_end, server)
        await_port(port, server)
        line = self._lines[int(ran.env["PORT"])] = _Line(HTTPConnection("127.0.0.1", port))
        self._servers.callback(line.connection.close)

    def _send(self, request: Request) -> None:
        line, body = self._lines[request.port], request.body
        if time.monotonic() - line.used_at > _IDLE:
            line.connection.close()
        headers = {"Content-Type": "application/json"}
        if request.token:
            headers["Authorization"] = f"Bearer {self._renewed(request.token)}"
        sent = body if body is None or isinstance(body, bytes) else self._renewed(json.dumps(body))
        line.connection.request(request.method, self._renewed(request.path), sent, headers)
        with line.connection.getresponse() as response:
            reply = Reply("", response.status, response.read())
        line.used_at = time.monotonic()
        if reply.status != request.reply.status:
            raise RunError(
                f"The replay has strayed: {request.reply.request} answered {reply.status}, and "
                f"{request.reply.status} in the run. {reply.excerpt}"
            )
        if request.method == "POST" and isinstance(old := request.reply.document(), dict):
            for key in old.keys() & _MADE_UP_BY_THE_SERVER:
                if old[key] != (new := reply.json()[key]):
                    self._renamed[old[key]] = new

    def _renewed(self, text: str) -> str:
        for old, new in list(self._renamed.items()):
            text = text.replace(old, new)
        return text

    def _launch(self) -> Browser:
        playwright = self._playwright.enter_context(sync_playwright())
        program = Path(self.env["HOME"], "bin", "chromium")
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        return self._playwright.enter_context(browser)

    @property
    def _origin(self) -> str:
        return f"http://127.0.0.1:{self._lines[PORT].connection.port}"

    def _open_tab(self, tab: NewTab) -> None:
        self._tab.close()
        token = tab.token and self._renewed(tab.token)
        opened = window(self._browser.result(), tab.device, self._origin, token, lambda: True)
        self._page = self._tab.enter_context(opened)

    def _settle(self) -> None:
        self._page.wait_for_function(LOADED, polling=15)


def _end(server: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
