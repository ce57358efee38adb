"""Edits by hand, through the facade."""

import codecs
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import ConflictError, InputError, NotFoundError
from engine.core.tree import File
from engine.pipeline.line_ends import as_text, written_like
from engine.runs import Runs
from engine.runs.editor import OpenFile, OverlapError
from engine.store import blobs, projects
from engine.store import runs as stored_runs
from engine.store.database import open_database
from pages.parts.file_preview import preview
from tests.runs.seeding import as_tree, begin, revise, seed

TEXT = "".join(f"line {number}\n" for number in range(1, 21))
FILES = {
    "a.txt": TEXT,
    "bin/run": File(b"#!/bin/sh\n", True),
    "bin/deep/notes.md": "Find the Needle here.\n",
    "b.png": b"\0\xffneedle",
}


def edited(*changes):
    lines = TEXT.split("\n")
    for number, words in changes:
        lines[number - 1] = words
    return "\n".join(lines)


class Project:
    def __init__(self, runs, database):
        self.runs, self.database, self.editor = runs, database, runs.editor
        self.run = seed(database, FILES)
        self.id = self.run.project_id

    @property
    def files(self):
        return self.editor.files(self.id)

    @property
    def tree(self):
        return blobs.get_tree(self.database, self.files.revision.tree)

    def type(self, text, seen=TEXT, path="a.txt", prefer=None):
        self.editor.keep(self.id, path, text, seen, prefer)

    def open(self, path="a.txt"):
        return self.editor.open(self.id, path)

    def save(self, **options):
        return self.runs.save_drafts(self.run.revision_id, **options)

    def revise(self, changes):
        revise(self.database, self.id, changes)


@pytest.fixture
def project(settings):
    with closing(Runs(settings)) as runs:
        database = open_database(settings)
        yield Project(runs, database)
        database.engine.dispose()


def test_saving_makes_a_revision_that_keeps_the_frame_and_the_run_bit(project):
    project.runs.keep_draft(project.run.revision_id, "bin/run", "#!/bin/sh\r\necho é\r\n")
    saved = project.save()
    mine = File("#!/bin/sh\necho é\n".encode(), True, "user")
    assert project.tree == {**as_tree(FILES), "bin/run": mine}
    assert blobs.get_tree(project.database, saved.frame) == as_tree(FILES)
    assert (saved.number, project.files.drafts) == (2, [])

    project.type("other")
    project.type(TEXT, seen="other")
    with pytest.raises(InputError, match="no edits"):
        project.save()
    with pytest.raises(InputError, match="1 MB"):
        project.type("é" * 500_001)


def test_two_tabs_merge_and_are_asked_where_they_overlap(project):
    project.type(edited((2, "first")))
    project.type(edited((10, "second")))
    assert project.open().text == edited((2, "first"), (10, "second"))

    third = edited((2, "third"), (18, "third"))
    with pytest.raises(OverlapError, match="another tab") as raised:
        project.type(third)
    assert raised.value.overlap.differences == [(2, "third", "first")]
    assert project.open().text == edited((2, "first"), (10, "second"))
    project.type(third, prefer="theirs")
    assert project.open().text == edited((2, "first"), (10, "second"), (18, "third"))
    project.type(third, prefer="mine")
    assert project.open().text == edited((2, "third"), (10, "second"), (18, "third"))


def test_lines_that_two_tabs_add_at_one_place_all_stay(project):
    project.type(TEXT + "first\n")
    with pytest.raises(OverlapError) as raised:
        project.type(TEXT + "second\n")
    assert raised.value.overlap.only_order
    project.type(TEXT + "second\n", prefer="theirs")
    assert project.open().text == TEXT + "first\nsecond\n"


def test_tabs_that_type_at_the_same_moment_lose_nothing(project):
    changes = [(number, f"tab {number}") for number in range(1, 20, 3)]
    with ThreadPoolExecutor(len(changes)) as pool:
        list(pool.map(lambda change: project.type(edited(change)), changes))
    assert project.open().text == edited(*changes)


def test_a_draft_is_merged_with_a_later_revision(project):
    project.type(edited((2, "mine")))
    project.revise({"a.txt": edited((10, "theirs"))})
    assert project.open().text == edited((2, "mine"), (10, "theirs"))
    project.type(edited((2, "mine"), (15, "more")), seen=edited((2, "mine")))
    project.save()
    assert project.tree["a.txt"].data.decode() == edited((2, "mine"), (10, "theirs"), (15, "more"))


@pytest.mark.parametrize(("side", "typed_first"), [("mine", True), ("theirs", False)])
def test_a_draft_that_overlaps_a_later_revision_waits_for_a_choice(project, side, typed_first):
    steps = [
        lambda: project.type(edited((2, "mine"), (15, "only mine"))),
        lambda: project.revise({"a.txt": edited((2, "theirs"), (10, "only theirs"))}),
    ]
    for step in steps if typed_first else reversed(steps):
        step()
    with pytest.raises(ConflictError, match=r"a\.txt has changed"):
        project.save()
    assert project.open().overlap.differences == [(2, "mine", "theirs")]
    project.editor.settle(project.id, "a.txt", side)
    project.save()
    whole = edited((2, side), (10, "only theirs"), (15, "only mine"))
    assert project.tree["a.txt"].data.decode() == whole


def test_overwriting_takes_a_stale_tabs_whole_text(project):
    project.runs.keep_draft(project.run.revision_id, "a.txt", "first tab\n")
    project.save()
    project.runs.keep_draft(project.run.revision_id, "a.txt", "second tab\n")
    project.save(overwrite=True)
    assert project.tree["a.txt"].data == b"second tab\n"


def test_typing_in_a_file_that_was_removed_can_bring_it_back(project):
    project.revise({"a.txt": None})
    project.type("mine\n")
    assert "a.txt" in project.files.paths
    assert project.open().overlap.theirs is None
    with pytest.raises(ConflictError):
        project.save()
    project.editor.settle(project.id, "a.txt", "mine")
    project.save()
    assert project.tree["a.txt"].data == b"mine\n"


def test_nothing_is_saved_under_a_run_and_the_draft_stays(project):
    run = begin(project.database, projects.get(project.database, "local", project.id), "change")
    project.type("mine\n")
    for action in (project.save, lambda: project.editor.delete(project.id, "a.txt")):
        with pytest.raises(ConflictError, match="is working"):
            action()
    stored_runs.stop(project.database, run, "cancelled")
    project.save()
    assert project.tree["a.txt"].data == b"mine\n"


def test_drafts_and_locks_follow_a_folder_and_end_with_it(project):
    editor = project.editor
    editor.set_locked(project.id, "bin", True)
    editor.set_locked(project.id, "bin/deep/notes.md", False)
    project.type("#!/bin/bash\n", "#!/bin/sh\n", "bin/run")
    assert editor.rename(project.id, "bin", " .\\tools\\Bin ") == "tools/Bin"
    editor.rename(project.id, "tools/Bin", "tools/bin")
    assert project.files[1:] == (
        ["a.txt", "b.png", "tools/bin/deep/notes.md", "tools/bin/run"],
        ["tools/bin/run"],
        {"tools/bin/run"},
    )
    assert project.open("tools/bin/run").overlap is None
    assert project.tree["tools/bin/run"].executable

    before = project.files.revision
    editor.delete(project.id, "tools")
    assert project.files[1:] == (["a.txt", "b.png"], [], frozenset())
    assert project.runs.read(before.id, "tools/bin/run") == b"#!/bin/sh\n"
    editor.delete(project.id, "b.png")
    with pytest.raises(InputError, match="at least one file"):
        editor.delete(project.id, "a.txt")


def test_bad_names_are_refused_with_the_cause(project):
    causes = {
        "": "name too",
        "docs/": "name too",
        "../out.txt": "not a usable",
        "/top.txt": "not a usable",
        "what?.txt": "cannot have",
        "a\u202etxt.js": "invisible",
        "x" * 300: "too long",
        "docs./a.txt": "Windows",
        "aux.py": "Windows",
        ".env": r"\.env\.example",
        "app/.ENV.local": r"\.env\.example",
        "node_modules/a.js": "never keeps",
        "A.TXT": r"file named a\.txt",
        "BIN": "folder named bin",
        "Bin/new.txt": "Spell it",
        "a.txt/new.txt": "is a file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            project.editor.create(project.id, name)
        with pytest.raises(InputError, match=cause):
            project.editor.rename(project.id, "b.png", name)
    with pytest.raises(InputError, match="into itself"):
        project.editor.rename(project.id, "bin", "bin/deep/bin")
    assert project.files.revision.number == 1
    assert project.editor.create(project.id, ".env.example") == ".env.example"


def test_an_upload_is_all_or_none_and_replaces_only_if_told(project):
    files = {"new.bin": b"\0\1", "run": b"other"}
    with pytest.raises(ConflictError, match="bin/run"):
        project.editor.upload(project.id, "bin/", files)
    with pytest.raises(InputError, match="10 MB"):
        project.editor.upload(project.id, "", {"big": bytes(10 * 1024**2 + 1)})
    assert project.tree == as_tree(FILES)
    assert project.editor.upload(project.id, "bin", files, replace=True) == [
        "bin/new.bin",
        "bin/run",
    ]
    assert project.tree["bin/run"] == File(b"other", True, "user")
    assert project.open("bin/new.bin").text is None


def test_search_reads_drafts_and_says_when_there_is_more(project):
    project.type(edited((7, "a needle.*")))
    hits = project.editor.search(project.id, "NEEDLE")
    assert [hit[:2] for hit in hits.found] == [("a.txt", 7), ("bin/deep/notes.md", 1)]
    assert (hits.found[1][2:], hits.more) == (("Find the ", "Needle", " here."), False)
    assert len(project.editor.search(project.id, "e.*").found) == 1
    project.revise({f"many/{number}.txt": "hay\n" * 30 for number in range(12)})
    hits = project.editor.search(project.id, "hay")
    assert (len(hits.found), hits.more) == (200, True)


def test_another_owner_can_do_nothing(project, settings):
    with closing(Runs(settings, owner="someone else")) as other:
        calls = {
            other.editor.files: (),
            other.editor.open: ("a.txt",),
            other.editor.search: ("line",),
            other.editor.keep: ("a.txt", "x", TEXT),
            other.editor.settle: ("a.txt", "mine"),
            other.editor.create: ("x",),
            other.editor.upload: ("", {"x": b""}),
            other.editor.rename: ("a.txt", "x"),
            other.editor.delete: ("a.txt",),
            other.editor.set_locked: ("a.txt", True),
        }
        for call, arguments in calls.items():
            with pytest.raises(NotFoundError):
                call(project.id, *arguments)


def test_a_file_keeps_its_mark_and_line_ends(project):
    forms = {
        "crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
        "utf-16": lambda text: codecs.BOM_UTF16_BE + text.replace("\n", "\r\n").encode("utf-16-be"),
        "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    }
    project.revise({name: form(TEXT) for name, form in forms.items()})
    new = edited((5, "é\nand a new line"))
    for name in forms:
        assert project.open(name).text == TEXT
        project.type(new, path=name)
    project.save()
    assert {name: project.tree[name].data for name in forms} == {
        name: form(new) for name, form in forms.items()
    }


@settings(max_examples=100)
@given(st.text("ab\r\n", max_size=12), st.text("abé\n", max_size=12))
def test_what_is_written_reads_back_and_no_edit_changes_no_byte(original, text):
    data = original.encode()
    assert as_text(written_like(data, text)) == text
    assert written_like(data, as_text(data)) == data


def test_a_markdown_preview_holds_no_markup_or_address_of_the_files_own():
    def read(path):
        if path != "logo.png":
            raise NotFoundError(path)
        return b"png"

    text = (
        "<b onclick=x>b</b> ![far](http://127.0.0.1:9/a.png) ![near](../logo.png) [a](javascript:x)"
    )
    html = preview(OpenFile(path="docs/a.md", size=1, text=text), read)
    assert "<b " not in html
    assert "href" not in html
    assert html.count("<img") == html.count('<img src="data:image/png;base64,cG5n"') == 1
