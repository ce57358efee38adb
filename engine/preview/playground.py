"""One revision's environment for the dashboard: an episode by hand, and a model's tryout."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

from ..agents.playing import play
from ..core.cancel import CancelToken
from ..core.episodes import Episode, Playground, Tryout
from ..core.errors import ConflictError, RepowrightError
from ..core.models import Ledger, Tally
from ..core.settings import Settings
from ..core.tree import Tree
from ..core.wording import spending
from ..llm import Model
from ..verify.trial import Failed, Skipped
from .bench import Bench
from .playing import Session, serve

OpenModel = Callable[[Ledger, CancelToken], AbstractContextManager[Model]]


class Ground:
    """It starts in the background, and stops by itself once it has been idle."""

    def __init__(self, settings: Settings, tree: Tree) -> None:
        self.view = Playground(state="starting", note="Opening a sandbox")
        self._settings, self._cancel, self._trying = settings, CancelToken(), CancelToken()
        self._changing, self._stepping = threading.Lock(), threading.Lock()
        self._used = time.monotonic()
        self._thread = threading.Thread(target=self._live, args=(tree,), daemon=True)
        self._thread.start()

    def act(self, action: Callable[[Session, Episode | None], Episode]) -> Episode:
        with self._stepping:
            self._need_ready()
            episode = action(self._session, self.view.episode)
            self._update(episode=episode)
            return episode

    def try_model(self, open_model: OpenModel, names: list[str], seed: int) -> None:
        with self._stepping:
            self._need_ready()
            if self.view.tryout and self.view.tryout.running:
                raise ConflictError("A model is already trying tasks. Wait for it, or stop it.")
            self._trying = CancelToken()
            self._update(tryout=Tryout(planned=len(names)))
        arguments = (open_model, names, seed, self._trying)
        threading.Thread(target=self._try, args=arguments, daemon=True).start()

    def stop_trying(self) -> None:
        self._trying.cancel()

    def stop(self) -> None:
        self._cancel.cancel()
        self._thread.join()

    def _need_ready(self) -> None:
        if self.view.state != "ready":
            raise ConflictError("The environment is not running. Start it first.")
        self._used = time.monotonic()

    def _update(self, **changes: object) -> None:
        with self._changing:
            self.view = self.view.model_copy(update=changes)

    def _say(self, text: str) -> None:
        self._update(note=text)

    def _live(self, tree: Tree) -> None:
        note = ""
        try:
            with closing(Bench(self._settings, self._cancel, "", self._say)) as self._bench:
                serve(self._bench, tree, self._say)
                with closing(Session(self._bench)) as self._session:
                    self._used = time.monotonic()
                    self._update(state="ready", note="", tasks=self._session.tasks())
                    while time.monotonic() - self._used < self._settings.preview_idle:
                        self._cancel.sleep(1)
        except Failed as failure:
            note = str(failure.findings[0])
        except (Skipped, RepowrightError, OSError) as error:
            note = "" if self._cancel.cancelled else self._settings.worded(error)
        finally:
            self._trying.cancel()
            self._update(state="failed" if note else "stopped", note=note, episode=None)

    def _try(self, open_model: OpenModel, names: list[str], seed: int, cancel: CancelToken) -> None:
        ledger, tryout = Tally(), Tryout(planned=len(names))
        try:
            with open_model(ledger, cancel) as model, closing(Session(self._bench)) as session:
                for name in names:
                    self._used = time.monotonic()
                    played = play(model, session.reset(name, seed, "tools"), session.step)
                    tryout = tryout.model_copy(update={"episodes": (*tryout.episodes, played)})
                    self._update(tryout=tryout)
        except (RepowrightError, OSError) as error:
            said = "" if cancel.cancelled else self._settings.worded(error)
            tryout = tryout.model_copy(update={"error": said})
        finally:
            ended = {"running": False, "spent": spending(ledger.spent())}
            self._update(tryout=tryout.model_copy(update=ended))
