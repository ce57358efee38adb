"""What every serving process does by itself. Any number of them may do it at once."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from ..core.errors import Cancelled, StoreError
from ..core.people import LOCAL_OWNER, Person
from ..sandbox import sweep_packages
from ..store import collecting, erasing, people
from ..store.tables import now
from .erasure import erase
from .installation import Installation

_WATCH_SECONDS = 2.0
_LAPSE_SECONDS = 10.0
_SWEEP_SECONDS = 300.0
_MARGIN = timedelta(minutes=1)
_log = logging.getLogger("repowright")


def keep_house(installation: Installation) -> None:
    errands, settings = installation.errands, installation.settings
    seconds = min(_SWEEP_SECONDS, max(timedelta(settings.workspace_days).total_seconds(), 1))

    errands.repeat("deleted", _WATCH_SECONDS, partial(_attempt, installation.end_what_was_deleted))
    errands.repeat("lapsed", _LAPSE_SECONDS, partial(_attempt, installation.end_lapsed_previews))
    errands.repeat("housekeeping", seconds, partial(_attempt, partial(sweep, installation)))


def sweep(installation: Installation) -> None:
    database = installation.database
    if installation.settings.hosted == "anonymous":
        _expire(installation)
    collecting.adopt_unrecorded(database)
    for owner in collecting.untidy_owners(database):
        installation.errands.closing.check()
        collecting.tidy(database, owner)
    sweep_packages(installation.settings, [LOCAL_OWNER, *erasing.owners_of_projects(database)])


def _expire(installation: Installation) -> None:
    database, life = installation.database, timedelta(installation.settings.workspace_days)
    for owner in erasing.owners_with_no_person(database):
        if owner.startswith("anon-"):
            guest = Person(
                id=owner, kind="anonymous", name="Guest", created_at=now(), seen_at=now()
            )
            people.add(database, guest)
    # A visit that was admitted in its last moment has been recorded by then.
    since = now() - life - min(_MARGIN, life / 10)
    for owner in erasing.unseen_guests(database, since):
        installation.errands.closing.check()
        _attempt(partial(erase, installation, owner, since))


def _attempt(chore: Callable[[], None]) -> None:
    """What fails now is still owed at the next sweep."""
    try:
        chore()
    except Cancelled:
        pass
    except StoreError as error:
        _log.debug("Housekeeping waits for the store. %s", error)
    except Exception:
        _log.exception("Housekeeping failed")
