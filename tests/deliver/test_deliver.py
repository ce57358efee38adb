import os
import shutil
from datetime import datetime
from io import BytesIO
from zipfile import ZipFile

import pytest

from engine.core.errors import InputError
from engine.core.tree import File
from engine.deliver import archive, folder
from engine.pipeline import folders

TREE = {
    "README.md": File("é 招聘\n".encode()),
    ".env.example": File(b"PORT=\n"),
    "scripts/start": File(b"#!/bin/sh\n", executable=True),
}
NEWER = {"README.md": File(b"newer\n")}
LEFTOVERS = (".env", "app/.env.local", "a/node_modules/x.js", ".venv/x", "db/app.sqlite3-wal")


def packed(tree):
    return archive.pack(tree, "my app", datetime(2030, 1, 2, 3, 4))


@pytest.fixture
def destination(tmp_path):
    return folder.Destination(tmp_path / "out", "my app")


def test_the_zip_keeps_bytes_and_run_bits_and_leaves_out_caches_and_secrets():
    data = packed({**TREE, **dict.fromkeys(LEFTOVERS, File(b"x"))})
    assert archive.unpack(data) == TREE
    assert ZipFile(BytesIO(data)).getinfo("my app/scripts/start").external_attr >> 16 == 0o100755
    assert ZipFile(BytesIO(data)).infolist()[0].date_time == (2030, 1, 2, 3, 4, 0)
    assert data == packed(TREE)


def test_no_zip_entry_escapes():
    with pytest.raises(InputError):
        packed({"../out.txt": File(b"")})


def test_the_folder_and_the_zip_hold_the_same(destination):
    folder.write(destination, packed(TREE))
    on_disk = folders.read_folder(destination.folder, notify=None)
    assert packed(on_disk) == destination.zip.read_bytes()
    assert os.access(destination.folder / "scripts/start", os.X_OK)


def test_an_untouched_folder_is_replaced(destination):
    folder.write(destination, packed(TREE))
    assert folder.write(destination, packed(NEWER)) is None
    assert [path.name for path in destination.folder.iterdir()] == ["README.md"]


def test_a_used_folder_is_set_aside_and_its_env_is_kept(destination):
    folder.write(destination, packed(TREE))
    (destination.folder / "README.md").write_text("my edit")
    (destination.folder / ".env").write_text("PORT=9000")
    kept = folder.write(destination, packed(NEWER))
    assert (kept / "README.md").read_text() == "my edit"
    assert (destination.folder / "README.md").read_text() == "newer\n"
    assert (destination.folder / ".env").read_text() == "PORT=9000"
    assert archive.unpack(destination.zip.read_bytes()) == NEWER


@pytest.mark.parametrize("built_before", [False, True])
def test_someone_elses_folder_is_refused(destination, built_before):
    if built_before:
        folder.write(destination, packed(TREE))
        shutil.rmtree(destination.folder)
    destination.folder.mkdir(parents=True)
    (destination.folder / "README.md").write_text("mine")
    with pytest.raises(InputError, match="did not make it"):
        folder.write(destination, packed(TREE))
    assert (destination.folder / "README.md").read_text() == "mine"


def test_someone_elses_zip_is_refused(destination):
    destination.parent.mkdir()
    destination.zip.write_text("mine")
    with pytest.raises(InputError, match="did not make it"):
        folder.write(destination, packed(TREE))
    assert destination.zip.read_text() == "mine"


def test_reading_a_folder_follows_no_link_and_says_so(tmp_path):
    (tmp_path / "canary").write_text("secret")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/link").symlink_to(tmp_path / "canary")
    notices = []
    assert folders.read_folder(tmp_path / "project", lambda _, text: notices.append(text)) == {}
    assert notices == ["link is a link or a special file, and was left out."]


def test_a_folder_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.bin").open("wb") as file:
        file.truncate(folders.MAX_BYTES + 1)
    with pytest.raises(InputError, match="100 MB"):
        folders.read_folder(tmp_path, notify=None)
