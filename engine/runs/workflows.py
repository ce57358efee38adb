"""Runs as DBOS workflows. Each phase is a durable step, and each attempt is one workflow.

A later attempt forks the last one after its finished steps, so these are not done again.
"""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID, error
from sqlalchemy.exc import DBAPIError

from ..core.events import Phase
from ..core.records import Run
from ..store import postgres, room, runs, workers
from ..store.database import Database, explained

Step = Callable[[Phase, str], str | None]
"""Takes what the last phase gave. None ends the attempt."""
# By default DBOS hashes the source, and an upgrade would strand the runs in flight.
_APPLICATION_VERSION = "1"
_QUEUE_PREFIX = "own-"
_KEPT = timedelta(hours=1)
_BATCH = 500


class Workflows:
    """This process's DBOS, of which it can have one at a time, and its queue there.

    The queue is its own, because DBOS gives all who share one the same number of slots, and lets
    none of them stop taking from it.
    """

    def __init__(
        self,
        database: Database,
        slots: int | None,
        attempt: Callable[[str, int, Step], None],
        phase: Callable[[str, int, Phase, str], str | None],
    ) -> None:
        """With no `slots`, whatever is started runs at once."""
        self._queue, self._slots = _QUEUE_PREFIX + database.process, slots
        self._engine = database.engine
        DBOS(config=_config(database))
        DBOS.logger.addFilter(self._unless_full)
        DBOS.logger.addFilter(_is_news)

        @DBOS.step(name="phase")
        def step(run_id: str, number: int, name: Phase, given: str) -> str | None:
            return phase(run_id, number, name, given)

        @DBOS.workflow(name="run")
        def workflow(run_id: str) -> None:
            number = int(str(DBOS.workflow_id).rpartition(":")[2])
            attempt(run_id, number, partial(step, run_id, number))

        self._workflow = workflow
        DBOS.listen_queues([self._queue])
        try:
            with explained(database.engine):
                DBOS.launch()
                self.register()
        except BaseException:
            self.close()
            raise

    def register(self) -> None:
        # A start wakes the queue. Only a wait for one of its slots needs quick polling.
        seconds = 0.5 if self._slots else 2
        DBOS.register_queue(
            self._queue, worker_concurrency=self._slots, polling_interval_sec=seconds
        )

    def start(self, run: Run) -> None:
        with explained(self._engine):
            self._enqueue(run)

    def _enqueue(self, run: Run) -> None:
        earlier = (_workflow_id(run.id, attempt) for attempt in range(run.attempt - 1, 0, -1))
        last = next((found for found in earlier if DBOS.get_workflow_status(found)), None)
        if last is None:
            with SetWorkflowID(_workflow_id(run.id, run.attempt)):
                DBOS.enqueue_workflow(self._queue, self._workflow, run.id)
        else:
            DBOS.cancel_workflow(last)
            finished = sum(step["output"] is not None for step in DBOS.list_workflow_steps(last))
            with SetWorkflowID(_workflow_id(run.id, run.attempt)):
                DBOS.fork_workflow(last, finished + 1, queue_name=self._queue)
        DBOS.wake_queue(self._queue)

    def tidy(self, database: Database) -> None:
        """Deletes the queues of forgotten processes, and workflows that no attempt will fork."""
        names = [queue.name for queue in DBOS.list_queues()]
        known = {_QUEUE_PREFIX + worker for worker in workers.known(database)}
        for name in set(names) - known:
            DBOS.delete_queue(name)
        before = (datetime.now(UTC) - _KEPT).isoformat()
        old = DBOS.list_workflows(end_time=before, load_input=False, load_output=False)
        for start in range(0, len(old), _BATCH):
            ids = [each.workflow_id for each in old[start : start + _BATCH]]
            needed = runs.unfinished_among(database, {_run_id(each) for each in ids})
            if spent := [each for each in ids if _run_id(each) not in needed]:
                DBOS.delete_workflows(spent)

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
        DBOS.logger.removeFilter(self._unless_full)

    def _unless_full(self, record: logging.LogRecord) -> bool:
        """A full store is told in a sentence, not in DBOS's tracebacks."""
        raised = record.exc_info and record.exc_info[1]
        if full := isinstance(raised, DBAPIError) and room.lacks_room(self._engine, raised):
            room.note_refusal(self._engine)
        return not full


def _config(database: Database) -> DBOSConfig:
    url = database.engine.url
    config: DBOSConfig = {
        "name": "repowright",
        "system_database_url": url.render_as_string(False),
        "application_version": _APPLICATION_VERSION,
        "executor_id": database.process,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "ERROR",
        # Nothing is listened for, but closing waits for the end of the listener's sleep.
        "notification_listener_polling_interval_sec": 0.05,
    }
    if url.get_backend_name() == "postgresql":
        arguments = postgres.connect_args(url, Database.session_name(database.process))
        config["db_engine_kwargs"] = {"connect_args": arguments, "pool_size": 3, "max_overflow": 2}
        config["sys_db_idle_transaction_timeout_sec"] = postgres.IDLE_SECONDS
    return config


def _is_news(record: logging.LogRecord) -> bool:
    """An attempt that was replaced, or is slow to stop, ends with an error that means nothing."""
    raised = record.exc_info[1] if record.exc_info else None
    replaced = isinstance(raised, error.DBOSAwaitedWorkflowCancelledError)
    return not replaced and "accessed before DBOS was launched" not in str(raised)


def _workflow_id(run_id: str, attempt: int) -> str:
    return f"{run_id}:{attempt}"


def _run_id(workflow_id: str) -> str:
    return workflow_id.rpartition(":")[0]
