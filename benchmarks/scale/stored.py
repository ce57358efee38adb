"""What the dashboard asks of the facade, as a project's files, a journal and the history grow."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.scale.growth import Round
from benchmarks.seeding import fill_journal, finished_run, many_files, new_run, scratch_store, tell
from engine.deliver.archive import unpack

_PAGE = 10


@contextmanager
def files(count: int) -> Iterator[Round]:
    with scratch_store() as (facade, database):

        def one_round() -> Iterator[str | None]:
            # New contents each time, or the store would have them already.
            word, path = f"v{secrets.token_hex(2)}", "part0/file0.py"
            tree = many_files(count, word=word)
            yield None
            project = finished_run(database, word, tree).project_id
            yield "store them"
            listed = facade.editor.files(project)
            yield "list them"
            facade.editor.open(project, path)
            yield "open one"
            hits = facade.editor.search(project, f"{word}_{count - 1}_150 ")
            yield "search them"
            facade.keep_draft(listed.revision.id, path, "edited = True\n")
            saved = facade.save_drafts(listed.revision.id)
            yield "save an edit"
            packed = facade.zip(saved.id)
            yield "make the ZIP"
            _expect(len(listed.paths) == count and len(hits.found) == 1, "find every file")
            _expect(unpack(packed)[path].data == b"edited = True\n", "keep the edit")

        yield one_round


@contextmanager
def events(count: int) -> Iterator[Round]:
    with scratch_store() as (facade, database):

        def one_round() -> Iterator[str | None]:
            run = new_run(database, "watched", "site")
            fill_journal(database, run, count)
            yield None
            facade.progress(run.id)
            yield "open the run"
            tell(database, run)
            yield "add one"
            progress = facade.progress(run.id)
            yield "one tick"
            _expect(progress.cursor == count + 1, "read every event")

        yield one_round


@contextmanager
def projects(count: int) -> Iterator[Round]:
    with scratch_store() as (facade, database):
        tree = many_files(1)
        oldest = finished_run(database, "oldest", tree)
        for number in range(1, count):
            finished_run(database, f"project-{number}", tree)

        def one_round() -> Iterator[str | None]:
            page = facade.library.search("", _PAGE)
            yield "the history's first page"
            found = facade.library.search("oldest", _PAGE)
            yield "search them"
            facade.view(oldest.id)
            yield "open one"
            added = finished_run(database, "project", tree)
            yield "add one"
            facade.library.delete(added.project_id)
            yield "delete one"
            _expect((len(page), len(found)) == (_PAGE, 1), "find the projects")

        yield one_round


def _expect(held: bool, what: str) -> None:
    if not held:
        raise SystemExit(f"The facade did not {what}, so its times mean nothing.")
