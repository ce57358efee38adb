"""Each run's progress, folded once for all who watch it."""

import threading
from collections import OrderedDict

from ..core.progress import Progress
from ..store import journal
from ..store.database import Database

_REMEMBERED = 200


class Journals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._seen: OrderedDict[str, Progress] = OrderedDict()

    def progress(self, run_id: str) -> Progress:
        """Reads only the events that are new since anyone last asked."""
        with self._lock:
            known = self._seen.get(run_id) or Progress()
        progress = known.after(journal.read(self._database, run_id, known.cursor))
        with self._lock:
            self._seen[run_id] = progress
            self._seen.move_to_end(run_id)
            if len(self._seen) > _REMEMBERED:
                self._seen.popitem(last=False)
        return progress
