"""One project's preview, from its start until it stops. Its own thread does all the slow work."""

import logging
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from ..core.brief import Kind
from ..core.cancel import CancelToken
from ..core.errors import Cancelled, ConflictError, RepowrightError, SandboxError
from ..core.settings import Settings
from ..core.tree import Tree
from ..stacks.kinds import kind_of
from ..store import blobs, projects
from ..store.database import Unreachable
from ..verify.findings import ending, findings_in, shortened
from ..verify.trial import Failed, Skipped
from . import python, site, webapp
from .bench import Bench, Launch, Showing
from .command import Command
from .following import Follower, Wanted
from .problems import Problems, of_failure, of_page
from .shelf import Shelf
from .state import Preview, Problem, State
from .traffic import Traffic

_TICK = 0.25
_SAVE_EVERY = 2.0
_MAX_LOG = 20_000
_PACKAGES = {"webapp": webapp.packages, "site": site.packages, "python": python.packages}
_INSTALL = {"webapp": webapp.install, "site": site.install, "python": python.install}
_START = {"webapp": webapp.start, "site": site.start, "python": python.start}


class Stage:
    def __init__(self, settings: Settings, shelf: Shelf, make_room: Callable[[], None]) -> None:
        if settings.hosted:
            settings = settings.for_owner(projects.owner_of(shelf.database, shelf.project_id))
        self._settings, self._shelf = settings, shelf
        self._follower = Follower(shelf.database, shelf.project_id)
        self._cancel, self._traffic, self._numbers = CancelToken(), Traffic(), count(1)
        self._saving, self._nudge = threading.Lock(), threading.Event()
        self._bench: Bench | None = None
        self._showing: Showing | None = None
        self._command: Command | None = None
        self._wanted = self._shown = Wanted()
        self._tried: str | None = None
        self._step = "Getting ready"
        self._failure: Problem | None = None
        self._problems = Problems()
        self._log: deque[str] = deque(maxlen=200)
        self._looked = self._warmed = self._resetting = False
        self._saved_at = 0.0
        self.used_at, self.awake = time.monotonic(), True
        self._thread = threading.Thread(
            target=self._live, args=(make_room,), name="preview", daemon=True
        )
        self._thread.start()

    # For any thread

    def view(self) -> Preview:
        """Its `url` is only the path."""
        showing, failure, command = self._showing, self._failure, self._command
        if not self.awake:
            return Preview(state="stopped")
        if showing is None or self._resetting:
            state: State = "starting"
            if failure and not self._resetting:
                return Preview(state="failed", problems=(failure,))
            if self._looked and self._wanted.tree is None:
                state = "waiting"
            return Preview(state=state, step=self._step or "Starting it", kind=self._wanted.kind)
        return Preview(
            state="ready",
            step=self._step,
            kind=showing.kind,
            url=showing.path if showing.server else None,
            version=showing.version,
            revision=self._shown.revision,
            early=self._shown.revision is None,
            notice=showing.notice,
            problems=(*filter(None, [failure]), *self._problems.all()),
            outdated=failure is not None,
            example=showing.example,
            output=command.output() if command else None,
        )

    def log(self) -> str:
        showing = self._showing
        printed = showing.output() if showing and showing.kind != "site" else ""
        return ending("\n".join([*self._log, printed]), _MAX_LOG)

    def use(self) -> None:
        self.used_at = time.monotonic()

    @contextmanager
    def stream(self, *, writing: bool) -> Iterator[tuple[socket.socket, str]]:
        """To the running version, which is waited for; and which version that is."""
        deadline = time.monotonic() + self._settings.command_timeout
        while self.view().state == "starting" and time.monotonic() < deadline:
            time.sleep(0.05)
        with self._traffic.passing(writing=writing):
            showing = self._showing
            if not (self.awake and showing and showing.server):
                raise ConnectionRefusedError("The preview is not running.")
            with showing.bench.sandbox.connect(showing.port) as stream:
                yield stream, showing.version

    def answered(self, request: str, status: int) -> None:
        if self._showing and self._showing.kind == "site":  # Its server keeps no log.
            self._log.append(f"{shortened(request, 200)} {status}")
        if status >= 500:
            self._problems.server_failed(f"{request} answered {status}.")

    def report(self, sent: bytes) -> None:
        if (showing := self._showing) and (problem := of_page(sent, showing.version)):
            self._log.append(problem.details)
            self._problems.add(problem)

    def dismiss(self) -> None:
        self._problems.clear()

    def retry(self) -> None:
        if self._failure:
            self._failure = self._tried = None
            self._nudge.set()

    def reset(self) -> None:
        with self._saving:
            self._shelf.empty()
            self._resetting = True
        self._nudge.set()

    def run(self, arguments: str, text: str) -> None:
        showing = self._showing
        if not (self.view().example and showing) or self._step:
            raise ConflictError("The program is not ready to run. Try again in a moment.")
        self.interrupt()
        self._command = Command(showing, arguments, text)
        self._problems.clear()

    def interrupt(self) -> None:
        if command := self._command:
            command.stop("You stopped it.")

    def stop(self) -> None:
        """Returns once its data is saved and its sandbox is gone."""
        was_awake, self.awake = self.awake, False
        if was_awake:
            self._traffic.hold()
            self._save()
            self._cancel.cancel()
            self._nudge.set()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    # Its own thread

    def _live(self, make_room: Callable[[], None]) -> None:
        try:
            make_room()
            while time.monotonic() - self.used_at < self._settings.preview_idle:
                self._cancel.check()
                self._tick()
                self._nudge.wait(_TICK)
                self._nudge.clear()
            self.stop()
        except Cancelled:
            pass
        finally:
            self.awake = False
            with self._saving:
                self._close_benches()
            self._traffic.release()

    def _tick(self) -> None:
        try:
            self._follow()
            self._tend()
        except Cancelled:
            raise
        except Unreachable:
            if self._failure is None:  # A start that it cut short is made again.
                self._tried = None
        except Failed as failure:
            self._fail(of_failure(failure))
        except (Skipped, RepowrightError) as error:
            if isinstance(error, SandboxError):
                self._close_benches()
            self._fail(Problem(what=self._settings.worded(error), fixable=False))
        except Exception as error:
            logging.getLogger(__name__).exception("A preview failed")
            what = "The preview met an unexpected error. Try it again."
            details = "" if self._settings.is_visitor else repr(error)
            self._fail(Problem(what=what, details=details, fixable=False))
        finally:
            self._step = ""

    def _fail(self, problem: Problem) -> None:
        self._failure = problem
        self._log.append(problem.details or problem.what)

    def _follow(self) -> None:
        if self._resetting:
            self._retire()
            self._failure = self._tried = None
            self._resetting = False
        self._wanted = wanted = self._follower.wanted()
        self._looked = True
        if wanted.building:
            self.use()
        if wanted.tree is None:
            if wanted.building and wanted.kind == "webapp" and not self._warmed:
                self._warmed = True
                with suppress(Failed, Skipped):  # The start itself will meet this, and say so.
                    self._bench_for("webapp", webapp.standard(wanted.stack))
        elif wanted.tree != self._tried:
            self._tried, self._failure = wanted.tree, None
            if not (self._showing and wanted.tree == self._shown.tree):
                self._start(wanted, blobs.get_tree(self._shelf.database, wanted.tree))
        if self._showing and wanted.tree == self._shown.tree:
            self._shown = wanted

    def _start(self, wanted: Wanted, tree: Tree) -> None:
        self._say("Getting ready")
        if (kind := kind_of(tree)) is None:
            raise Skipped("There is nothing to run: the project has no page and no Python file.")

        def hand_over() -> None:
            self._traffic.hold()
            self._save()
            if kind == "python":
                self._retire()

        try:
            bench = self._bench_for(kind, tree)
            number, before = next(self._numbers), self._showing
            try:
                launch = Launch(bench, tree, number, self._shelf, before, self._say, hand_over)
                showing = _START[kind](launch)
            finally:
                self._copy_log(bench)
            self._retire(showing, wanted)
        finally:
            self.use()
            if self.awake:
                self._traffic.release()

    def _bench_for(self, kind: Kind, tree: Tree) -> Bench:
        """Other packages get a new sandbox: no installer is online where project code has run."""
        packages = f"{kind} {_PACKAGES[kind](tree)}"
        serving = self._showing.bench if self._showing else None
        if self._bench and self._bench.packages == packages:
            return self._bench
        if self._bench and self._bench is not serving:
            self._bench.close()
        self._bench = serving
        if serving and serving.packages == packages:
            return serving
        bench = Bench(self._settings, self._cancel, packages, self._say)
        self._say("Fetching the parts that it is made of")
        try:
            _INSTALL[kind](bench, tree)
        except BaseException:
            bench.close()
            raise
        finally:
            self._copy_log(bench)
        self._bench = bench
        return bench

    def _tend(self) -> None:
        showing, command = self._showing, self._command
        if showing is None:
            return
        if command and not command.ended:
            self.use()
            command.tend()
            if crash := command.crash():
                self._problems.add(crash)
            self._traffic.changed |= command.ended is not None
        if self._problems.awaits_log:
            self._problems.explain(showing.output(), showing.tree)
        if showing.server and (ended := showing.server.poll()):
            findings = findings_in(showing.output()[-_MAX_LOG:], showing.tree)
            if ended.stopped_by:
                trial = showing.bench.trial(showing.tree)
                findings = trial.failure("scripts/start", ended).findings
            self._log.append(showing.output()[-_MAX_LOG:])
            self._save()
            self._retire()
            self._fail(of_failure(Failed(*findings)).model_copy(update={"what": "It broke down."}))
        elif self._traffic.changed and time.monotonic() - self._saved_at > _SAVE_EVERY:
            self._save()

    def _save(self) -> None:
        with self._saving:
            self._traffic.changed, self._saved_at = False, time.monotonic()
            if (showing := self._showing) and not self._resetting:
                try:
                    showing.save()
                except Cancelled:
                    pass
                except RepowrightError as error:
                    why = self._settings.worded(error)
                    what = f"The latest data in the preview could not be saved. {why}"
                    self._problems.add(Problem(what=what, fixable=False))

    def _retire(self, successor: Showing | None = None, shown: Wanted | None = None) -> None:
        with self._saving:
            before, command, self._command = self._showing, self._command, None
            self._problems = Problems(successor.problems if successor else ())
            self._showing, self._shown = successor, shown or Wanted()
        if command:
            command.stop("A new version took its place.")
        if before:
            self._traffic.let_reads_end()
            before.end()
            if before.bench is not self._bench:
                before.bench.close()

    def _close_benches(self) -> None:
        showing, bench, self._showing, self._bench = self._showing, self._bench, None, None
        self._command = None
        if showing:
            showing.bench.close()
        if bench:
            bench.close()

    def _say(self, step: str) -> None:
        self._step = step

    def _copy_log(self, bench: Bench) -> None:
        self._log.extend(bench.log)
        bench.log.clear()
