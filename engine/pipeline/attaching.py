"""Puts attached files into a project, and a web app's tables into its design and its rows."""

from typing import TYPE_CHECKING

from ..core.brief import Kind
from ..core.data import Loaded
from ..core.tree import File, Tree
from ..store import blobs

if TYPE_CHECKING:
    from ..stacks.webapp.blueprint import Blueprint
    from .work import Work


def with_attachments(work: "Work", kind: Kind, tree: Tree) -> dict[str, File]:
    """Adds those that are missing. They count as the frame's, since no agent or edit made them."""
    added = {
        path: File(blobs.get(work.database, attached.blob))
        for attached in work.run.brief.attachments
        if (path := attached.path_in(kind)) and path not in tree
    }
    return dict(sorted({**tree, **added}.items()))


def fitted_to_tables(work: "Work", blueprint: "Blueprint") -> "Blueprint":
    from ..stacks.webapp.seeding.columns import profile
    from ..stacks.webapp.seeding.fitting import fitted

    tables = [
        profile(attached.name, blobs.get(work.database, attached.blob), attached.spelling)
        for attached in work.run.brief.attachments
        if attached.is_table
    ]
    for table in tables:
        for column in (column for column in table.columns if column.doubt):
            said = f"{table.name}: the column {column.name} is kept as text. {column.doubt}"
            work.notify("notice", said)
    return fitted(blueprint, tables, lambda text: work.notify("mend", text))


def with_rows(work: "Work", blueprint: "Blueprint", tree: Tree) -> dict[str, File]:
    """A web app with its attached files, and with the rows of those that are tables."""
    from ..stacks.webapp.seeding.project import MAPPING_PATH, fingerprint, loaded_in, seeded

    tree = with_attachments(work, "webapp", tree)
    wanted = [
        Loaded(file=path, source=attached.source, spelling=attached.spelling)
        for attached in work.run.brief.attachments
        if attached.is_table and (path := attached.path_in("webapp"))
    ]
    if not wanted:
        return tree
    # Kept for the run, because each round of repair puts the app together again.
    key = f"rows:{fingerprint(blueprint, tree, wanted)}"
    if (kept := work.ledger.recall(key)) is None:
        work.notify("activity", "Reading the rows of your data")
        rows = seeded(blueprint, tree, wanted, work.cancel.check)
        for table in loaded_in(rows[MAPPING_PATH].data):
            work.notify("notice", table.summary)
        work.ledger.keep(key, kept := blobs.put_tree(work.database, rows))
    return dict(sorted({**tree, **blobs.get_tree(work.database, kept)}.items()))
