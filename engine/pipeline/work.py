"""What a phase works with."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ..core.brief import Kind
from ..core.cancel import CancelToken
from ..core.errors import Asking, InputError, Paused
from ..core.events import Notify
from ..core.records import Question, Run, Shot
from ..core.report import Report
from ..core.settings import Settings
from ..core.tree import Tree, tree_digest
from ..store import blobs, keys, limits, projects, quotas, runs
from ..store.database import Database
from ..store.journal import RunLedger
from .beginnings import Beginnings

if TYPE_CHECKING:
    from ..agents.tasks import Crew
    from ..stacks.webapp.choice import Stack
    from ..verify.environment import Checked
    from ..verify.running import Lend
    from ..verify.spared import Spared


@dataclass(frozen=True)
class Work:
    settings: Settings
    database: Database
    run: Run
    notify: Notify
    cancel: CancelToken
    pages: dict[str, dict[str, bytes]] = field(default_factory=dict)
    """The front ends that its checks have built, by the digest of their tree."""
    environments: dict[str, "Checked"] = field(default_factory=dict)
    """Those that passed beside their app's checks, likewise."""
    beginnings: Beginnings | None = None

    @property
    def ledger(self) -> RunLedger:
        return RunLedger(self.database, self.run.id)

    def tree(self, revision_id: str) -> Tree:
        return blobs.get_tree(self.database, projects.revision(self.database, revision_id).tree)

    def ask(self, question: Question) -> JsonValue:
        """The user's answer. Until there is one the run pauses, and then repeats its phase."""
        if (given := self.ledger.recall(question.answer_key)) is None:
            raise Asking(question)
        answer: JsonValue = json.loads(given)
        return answer

    def offer(self, tree: Tree) -> None:
        """For the preview, while the revision is still being made."""
        tree_hash = blobs.put_tree(self.database, tree)
        self.notify("look", "A first look is ready", tree=tree_hash, files=len(tree))

    @contextmanager
    def crew(self) -> Iterator["Crew"]:
        """The run's model is reached only once a reply is needed."""
        from .. import llm
        from ..agents.background import Background, informed
        from ..agents.tasks import Crew

        brief = self.run.brief
        shown = [attached.shown for attached in brief.attachments]
        placed = [attached.blob for attached in brief.attachments if attached.path_in("site")]
        contents = {blob: blobs.get(self.database, blob) for blob in (*shown, *placed)}
        background = Background(brief.instructions, brief.attachments, contents)
        key = keys.unseal(self.settings, runs.sealed_key(self.database, self.run.id))
        try:
            llm.find_route(self.run.choice, key, self.settings)
        except InputError as error:
            # Since the run was accepted, its key was erased or the shared models have changed.
            raise Paused(str(error)) if self.settings.is_visitor else error from None
        with llm.open_model(
            self.run.choice,
            key,
            settings=self.settings,
            caps=self.run.caps,
            ledger=self.ledger,
            notify=self.notify,
            cancel=self.cancel,
            quota=quotas.quota_for(self.database, self.settings),
            before_call=partial(limits.pause_if_full, self.database, self.settings),
        ) as model:
            told = informed(model, background, brief.kind, self.notify)
            yield Crew(told, self.settings, self.ledger, self.notify, self.cancel)

    def await_sandbox(self) -> None:
        """Shows how its image is coming along, if this is its first use."""
        from ..sandbox import prepare_sandbox

        prepare_sandbox(self.settings, self.cancel, lambda step: self.notify("activity", step))

    def begin_install(self, stack: "Stack") -> None:
        """For the first check of a web app, which a later phase makes."""
        if self.beginnings:
            self.beginnings.begin_install(stack, self.settings)

    def check(
        self,
        tree: Tree,
        kind: Kind | None,
        *,
        draft: bool = False,
        spared: "Spared | None" = None,
        lend: "Lend | None" = None,
    ) -> tuple[Report, tuple[Shot, ...]]:
        """The report, and its screenshots, which are stored."""
        from ..verify import check_tree
        from ..verify.spared import NOTHING

        evidence = check_tree(
            tree,
            settings=self.settings,
            notify=self.notify,
            cancel=self.cancel,
            kind=kind,
            test=self.run.brief.test,
            draft=draft,
            lend=lend,
            head_start=self.beginnings.install if self.beginnings else None,
            spared=spared or NOTHING,
        )
        self.pages[tree_digest(tree)] = evidence.pages
        return evidence.report, tuple(
            Shot(title=shot.title, device=shot.device, blob=blobs.put(self.database, shot.png))
            for shot in evidence.screenshots
        )
