"""Deleting a project, deleting everything, and expiry."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import delete, text, update

from engine.core.errors import ConflictError, NotFoundError
from engine.core.settings import load_settings
from engine.runs import Request, Runs, housekeeping
from engine.runs.erasure import erase
from engine.sandbox import bubblewrap, packages
from engine.sandbox.folders import PREFIX
from engine.store import blobs, collecting, erasing, holdings, limits, people, preview_data, tables
from tests.driving import until
from tests.people.owning import installation, new_guest
from tests.sandbox.conftest import hosted_bubblewrap
from tests.sharing.stock import AT_ONCE, built, everything, fill_every_table, png, stored
from tests.sites import BRIEF, dice_model
from tests.standins import StandIn

FILES = {"index.html": "<h1>Everyone has this</h1>"}
NOBODYS = {"workers", "daily_use", "held_calls"}
"""The tables that deleting leaves alone. A table that is added here needs a reason in the docs."""
FILLED = {"blobs", "people", "projects", "revisions", "runs", "holdings"}


def age(view, days):
    seen = update(tables.people).filter_by(id=view.owner)
    with view._database.write() as connection:
        connection.execute(seen.values(seen_at=tables.now() - timedelta(days)))


def sweep(view):
    housekeeping.sweep(view._access.installation)


def counted(view):
    with view._database.read() as connection:
        return limits.stored_bytes(connection, view.owner)


def furnish(view):
    run = built(view, FILES | {"own.txt": view.owner}, attached=[("a.md", "document", b"Rules")])
    fill_every_table(view, run, NOBODYS | FILLED)
    preview_data.save(view._database, run.project_id, "files", b"entered")
    view.sharing.create(run.revision_id)
    return run


def test_deleting_everything_leaves_the_store_as_if_they_had_never_come(server, bob, monkeypatch):
    monkeypatch.setattr(erasing, "_AT_ONCE", 1)
    furnish(bob)
    before = everything(bob)
    ann = server.acting_for(server.reception.anonymous("a" * 43, "").id)
    furnish(ann)
    built(ann, {"index.html": "Still at work"}, finish=False)
    grown = {name for name, rows in everything(ann).items() if len(rows) > len(before[name])}
    assert grown == tables.metadata.tables.keys() - NOBODYS

    assert ann.erasure.delete_everything() == (2, 2, 1)

    assert everything(bob) == before
    assert ann.erasure.delete_everything() == (0, 0, 0)


def test_a_deleted_project_frees_its_storage_but_not_its_copys(ann, bob, monkeypatch):
    theirs = built(bob, FILES)
    before = stored(ann)
    run = built(ann, FILES | {"big.txt": "x" * 9000}, attached=[("a.md", "document", b"Rules")])
    ann.keep_draft(run.revision_id, "index.html", "Edited")
    ann.save_drafts(run.revision_id)
    checked = ann.library.restore(run.revision_id)
    copy = ann.library.duplicate(checked.project_id)

    ann.library.delete(run.project_id)

    assert f"A reply to {run.id}".encode() not in stored(ann)
    assert b"Edited" in stored(ann), "it may be on its way into another project"
    with monkeypatch.context() as patch:
        patch.setattr(collecting, "GRACE", AT_ONCE)
        sweep(ann)
    assert b"Edited" not in stored(ann)
    assert ann.read(copy.revision_id, "big.txt") == b"x" * 9000
    assert ann.screenshot(copy.id, copy.shots[0]) == png("teal")
    assert b"Rules" in stored(ann)

    ann.library.delete(copy.project_id)

    assert (stored(ann), counted(ann)) == (before, 0)
    assert bob.read(theirs.revision_id, "index.html") == FILES["index.html"].encode()


def test_a_fresh_upload_stops_counting_with_its_project_unless_another_has_it(ann):
    first, second = (built(ann, FILES, attached=[("a.md", "document", b"u" * 10**6)]) for _ in "12")
    ann.library.delete(first.project_id)
    assert counted(ann) > 10**6
    ann.library.delete(second.project_id)
    assert counted(ann) == 0


def test_the_sweep_keeps_what_a_project_names_and_drops_the_rest(ann, no_grace):
    run = built(ann, FILES, attached=[("a.md", "document", b"Rules")])
    ann.keep_draft(run.revision_id, "index.html", "Edited")
    edit = ann.save_drafts(run.revision_id)
    ann.keep_draft(edit.id, "index.html", "Typed", seen="An older text")
    needed = stored(ann)
    blobs.put(ann._database, b"Of a start that was refused")

    sweep(ann)

    assert stored(ann) == needed
    assert collecting.untidy_owners(ann._database) == []


def test_a_project_from_before_holdings_is_freed_once_no_run_can_resume(ann, no_grace):
    first, second = (built(ann, {"index.html": name}) for name in ("First", "Second"))
    paused = built(ann, FILES, finish=False)
    with ann._database.write() as connection:
        hashes = connection.scalars(delete(tables.holdings).returning(tables.holdings.c.hash))
        holdings.add(connection, ann.owner, holdings.LASTING, list(set(hashes)))
    ann.library.delete(first.project_id)
    assert b"First" in stored(ann)
    ann.library.delete(paused.project_id)
    assert FILES["index.html"].encode() not in stored(ann)
    assert ann.screenshot(second.id, second.shots[0]) == png("teal")


def test_what_an_earlier_release_stores_meanwhile_outlives_a_deletion(ann, bob, monkeypatch):
    first = built(ann, FILES)
    with monkeypatch.context() as patch:
        patch.setattr(holdings, "hold", lambda *_: None)
        unrecorded = built(bob, FILES)
        blobs.put(bob._database, b"Named only inside a step")
    built(ann, {"index.html": "Named only inside a step"})

    ann.library.delete(first.project_id)
    ann.erasure.delete_everything()

    assert bob.read(unrecorded.revision_id, "index.html") == FILES["index.html"].encode()
    assert bob.screenshot(unrecorded.id, unrecorded.shots[0]) == png("teal")
    bob.erasure.delete_everything()
    assert stored(bob) == {b"Named only inside a step"}


def test_a_copy_of_a_project_that_is_deleted_meanwhile_is_not_left_broken(ann, monkeypatch):
    run, claim = built(ann, FILES), collecting.claim

    def overtaken(database, project):
        ann.library.delete(run.project_id)
        claim(database, project)

    monkeypatch.setattr(collecting, "claim", overtaken)
    with pytest.raises(NotFoundError):
        ann.library.duplicate(run.project_id)
    assert ann.history(9) == []


def test_a_preview_that_stops_after_its_project_stores_nothing(ann):
    run = built(ann, FILES)
    ann.erasure.delete_everything()
    preview_data.save(ann._database, run.project_id, "files", b"entered")
    assert stored(ann) == set()


@pytest.mark.full
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_a_blob_is_not_deleted_under_a_writer_who_found_it_there(ann, bob):
    blobs.put(ann._database, b"The same")

    def waits():
        with ann._database.read() as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    with ThreadPoolExecutor() as pool, bob._database.write() as connection:
        blobs.insert(connection, [b"The same"])
        deleting = pool.submit(ann.erasure.delete_everything)
        until(lambda: deleting.done() or waits())
    deleting.result()
    assert stored(bob) == {b"The same"}


def test_only_workspaces_that_are_past_their_time_expire(server, ann, bob):
    kept = built(bob, FILES)
    age(bob, 6.9)
    signed_in = people.find(bob._database, bob.owner).model_copy(
        update={"id": "oidc-1", "kind": "oidc"}
    )
    people.add(bob._database, signed_in)
    age(server.acting_for("oidc-1"), 400)
    built(server, FILES)
    link = ann.sharing.create(built(ann, FILES).revision_id)
    age(ann, 7.1)

    with closing(Runs(server.settings.model_copy(update={"hosted": None}))) as local:
        sweep(local)
    assert len(ann.history(9)) == 1
    with closing(Runs(server.settings)) as other, ThreadPoolExecutor() as pool:
        list(pool.map(sweep, (server, other)))

    assert ann.owner not in str(everything(server))
    with pytest.raises(NotFoundError):
        server.showroom.check(link.path.removeprefix("/shared/"))
    assert bob.read(kept.revision_id, "index.html")
    assert people.find(bob._database, "oidc-1")
    assert len(server.history(9)) == 1


def test_a_sweep_that_is_late_spares_the_workspace_that_began_anew(server, ann):
    since = tables.now() - timedelta(7)
    age(ann, 8)
    assert erasing.unseen_guests(ann._database, since) == [ann.owner]
    sweep(server)
    assert server.reception.anonymous("a" * 43, "").id == ann.owner
    built(ann, FILES)
    erase(server._access.installation, ann.owner, since)
    assert len(ann.history(9)) == 1


def test_what_a_late_request_left_behind_expires_too(server, ann):
    ann.erasure.delete_everything()
    ann.keep_unsent_description("Typed in another tab")
    sweep(server)
    age(ann, 8)
    sweep(server)
    assert ann.unsent_description() == ""


def visit(server):
    """As a door makes it."""
    person = server.reception.anonymous("a" * 43, "")
    return server.acting_for(person.id, person.created_at)


@pytest.mark.parametrize("comes_back", [False, True])
def test_an_upload_that_is_overtaken_by_the_deletion_leaves_nothing(server, comes_back):
    uploading = visit(server)
    blobs.put(uploading._database, b"Its first part")
    visit(server).erasure.delete_everything()
    if comes_back:
        visit(server)
    before = everything(server)

    for write in (
        lambda: blobs.put(uploading._database, b"Its second part"),
        lambda: built(uploading, FILES),
        lambda: uploading.keep_unsent_description("Typed in another tab"),
        lambda: uploading.tokens.create("Late"),
    ):
        with pytest.raises(ConflictError, match="deleted meanwhile"):
            write()

    assert everything(server) == before
    assert not before["blobs"]
    assert built(visit(server), FILES).finished


def test_a_deletion_waits_for_a_write_that_has_begun_and_takes_it_along(server):
    writing, deleting = visit(server), visit(server)
    with ThreadPoolExecutor() as pool:
        with writing._database.write() as connection:
            deletion = pool.submit(erasing.remove_owner, server._database, deleting.owner)
            with pytest.raises(TimeoutError):
                deletion.result(0.2)
            blobs.insert(connection, [b"Slow"])
        deletion.result()
    assert not everything(server)["blobs"]


@pytest.mark.full
def test_deleting_everything_takes_the_owners_package_cache_and_work_folders(tmp_path, monkeypatch):
    cache = hosted_bubblewrap(tmp_path).cache
    opened, work_folder = [], bubblewrap.work_folder

    @contextmanager
    def noted(*arguments, **options):
        with work_folder(*arguments, **options) as folder:
            opened.append(folder)
            yield folder

    monkeypatch.setattr(bubblewrap, "work_folder", noted)
    variables = {"REPOWRIGHT_SANDBOX": "bubblewrap", "REPOWRIGHT_CACHE": str(cache)}
    with installation(tmp_path, **variables) as runs:
        ann, bob = guests = new_guest(runs).runs, new_guest(runs).runs
        for guest in guests:
            project_id = built(guest, FILES).project_id
            guest.previews.start(project_id)
            until(lambda: guest.previews.state(project_id).url, 120)  # noqa: B023
        caches = [cache / "owners" / packages.name_of(guest.owner) for guest in guests]
        killed = cache / "sandboxes" / f"{PREFIX}of-a-killed-process"
        killed.mkdir()
        assert [folder.exists() for folder in (*caches, *opened)] == [True] * 4

        ann.erasure.delete_everything()

        assert [folder.exists() for folder in (*caches, *opened)] == [False, True] * 2
        assert (list((cache / "owners").iterdir()), killed.exists()) == (caches[1:], False)
        assert bob.previews.state(project_id).url


@pytest.mark.full
def test_a_run_at_work_is_stopped_and_dbos_forgets_it(server, monkeypatch, caplog):
    asked, freed = threading.Event(), threading.Event()

    def slow(request):
        if "Hold on" in request.text:
            asked.set()
            freed.wait(120)
        return dice_model(request)

    with StandIn(slow) as model:
        monkeypatch.setenv("REPOWRIGHT_BASE_URL", model.base_url())
        with closing(Runs(server.settings, serving=True)) as serving:
            ann, bob = (
                serving.acting_for(serving.reception.anonymous(each * 43, "").id) for each in "ab"
            )
            done, kept = (
                each.start(Request(description=BRIEF, kind="site")) for each in (ann, bob)
            )
            assert ann.wait(done.id, bool).finished
            assert bob.wait(kept.id, bool).finished
            held = ann.start(Request(description=f"{BRIEF}. Hold on", kind="site"))
            assert asked.wait(120)
            assert held.id in str(everything(ann)["workflow_status"])

            ann.erasure.delete_everything()

            until(lambda: not serving._access.worker().busy)
            freed.set()
            rows = everything(bob)
            assert bob.zip(bob.run(kept.id).revision_id)
    assert kept.id in str(rows["workflow_status"])
    for trace in (done.id, held.id, ann.owner, "Hold on"):
        assert [name for name, table in rows.items() if trace in str(table)] in ([], ["daily_use"])
    assert [r for r in caplog.records if r.levelno >= logging.WARNING] == []


@pytest.mark.full
def test_a_preview_ends_when_another_process_deletes_its_project():
    with (
        closing(Runs(load_settings(), serving=True)) as here,
        closing(Runs(here.settings)) as there,
    ):
        run = built(here, FILES)
        here.previews.start(run.project_id)
        url = httpx.URL(until(lambda: here.previews.state(run.project_id).url, 300))

        def answer():
            local = url.copy_with(host="127.0.0.1")
            return httpx.get(local, headers={"Host": url.netloc.decode()}, trust_env=False).text

        assert "Everyone" in answer()
        there.erasure.delete_everything()
        until(lambda: "Everyone" not in answer())
