import struct
import tracemalloc
import unicodedata
import zlib
from contextlib import suppress
from datetime import datetime
from zipfile import ZIP_BZIP2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.tree import File, checked_path, tree_digest
from engine.deliver import archive, unzipping
from engine.deliver.unzipping import unzip
from tests.zips import SITE, entry, zipped

LINK = 0o120777
PLAIN = zipped(SITE)


def contents(data):
    return {path: file.data for path, file in unzip(data).tree.items()}


def patched(data, offset, form, value):
    """With one field of its last entry's central header changed."""
    changed = bytearray(data)
    struct.pack_into(form, changed, data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def with_raw_name(raw, extra=b""):
    """A name that is not flagged as UTF-8."""
    stand_in = entry("N" * len(raw))
    stand_in.extra = extra
    return zipped({**SITE, stand_in: b"x"}).replace(b"N" * len(raw), raw)


ENVIRONMENT = {"my env/pyvenv.cfg": b"", "my env/lib/x.py": b"", entry("my env/bin/py", LINK): b"/"}
ORDINARY = {
    "plain": PLAIN,
    "wrapped": zipped(SITE, "site/"),
    "wrapped twice": zipped(SITE, "site/site-main/"),
    "dot": zipped({entry("./", 0o40755): b"", **SITE}, "./"),
    "mac": zipped({"__MACOSX/s/._index.html": b"", "s/.DS_Store": b""} | {
        f"s/{path}": data for path, data in SITE.items()
    }),
    "backslashes": zipped({entry("s\\" + p.replace("/", "\\"), 0, 0): d for p, d in SITE.items()}),
    "windows marks": zipped({**SITE, "index.html:Zone.Identifier": b"", "css/Thumbs.db": b""}),
    "node_modules": zipped({**SITE, entry("node_modules/.bin/vite", LINK): b"../vite"}),
    "environment": zipped({**SITE, **ENVIRONMENT}),
    "environment in the root": zipped({**SITE, "pyvenv.cfg": b"", "lib/x.py": b""}, "s/"),
    "git": zipped({**SITE, ".git/HEAD": b"", ".GIT/config": b""}, "s/"),
    "build output": zipped({**SITE, "app/frontend/dist/a.js": b"", ".tox/a": b""}, "s/"),
}  # fmt: skip


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_zip_gives_just_the_project(name):
    assert contents(ORDINARY[name]) == SITE


REFUSED = {
    "leads out": zipped({**SITE, "../out.txt": b""}),
    "leads out of": zipped({**SITE, "node_modules\\..\\..\\out.txt": b""}),
    "absolute": zipped({**SITE, "/out.txt": b""}),
    "absolute path": zipped({**SITE, "\\\\server\\share\\a": b""}),
    "drive": zipped({**SITE, "C:\\out.txt": b""}),
    "is a link": zipped({**SITE, entry("css/more", LINK): b"../.."}),
    "password": patched(PLAIN, 8, "<H", 1),
    "damaged or": PLAIN[:-30],
    "damaged": patched(PLAIN, 16, "<I", 7),
    "incomplete": patched(PLAIN, 24, "<I", 9_000),
    "not a ZIP": b"<html>Not found</html>",
    "is not a": b"",
    "twice": zipped({**SITE, "css\\site.css": b""}),
    "a file and a folder": zipped({**SITE, "css": b""}),
    "compression": zipped({**SITE, entry("a", method=ZIP_BZIP2): b""}),
    "too long or too deep": zipped({**SITE, "a/" * 60 + "b": b""}),
    "too long": zipped({**SITE, "é" * 200: b""}),
    "larger than 100 MB": patched(PLAIN, 24, "<I", 100_000_001),
    "too many to look": b"PK\x01\x02" * 200_001,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_zip_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        unzip(REFUSED[cause])


def test_the_limits_on_size_and_files_hold_and_leftovers_do_not_count(monkeypatch):
    with pytest.raises(InputError, match="larger than 50 MB"):
        unzip(bytes(50_000_001))
    assert unzipping.MAX_FILES == 5_000
    monkeypatch.setattr(unzipping, "MAX_FILES", 2)
    assert contents(zipped({**SITE, **ENVIRONMENT, "node_modules/a.js": b""})) == SITE
    with pytest.raises(InputError, match="more than 2 files"):
        unzip(zipped({**SITE, "third": b""}))


def test_a_size_that_lies_is_not_unpacked():
    bomb = patched(zipped({**SITE, "zeros": bytes(20_000_000)}), 24, "<I", 10)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"):
            unzip(bomb)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_what_is_left_out_is_told():
    extras = (".env", "app/.env.local", ".env.example", "data.sqlite3", "a?.txt", ".venv/x")
    found = unzip(zipped(SITE | dict.fromkeys(extras, b"SECRET"), "site/"))
    assert (found.folder, {*found.tree} - {*SITE}) == ("site", {".env.example"})
    told = [notice.rpartition(": ")[2] for notice in found.notices]
    assert told == [".env, .env.local.", "data.sqlite3.", ".venv.", "a?.txt."]
    assert unzip(PLAIN).notices == ()


def test_names_in_other_encodings_are_read():
    assert "café.png" in contents(with_raw_name(unicodedata.normalize("NFD", "café.png").encode()))
    legacy = unzip(with_raw_name("café.png".encode("cp850")))
    assert "café.png" in legacy.tree and "not in UTF-8" in legacy.notices[0]
    raw, name = "招聘.png".encode("gbk"), "招聘.png".encode()
    extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(raw)) + name
    assert "招聘.png" in contents(with_raw_name(raw, extra))


def test_scripts_zipped_on_windows_can_be_run():
    files = {entry("run", 0, 0): b"#!/bin/sh\n", entry("a.txt", 0, 0): b"a", "b": b"#!/bin/sh\n"}
    assert [file.executable for file in unzip(zipped(files)).tree.values()] == [True, False, False]


def test_a_lone_package_keeps_its_folder():
    package = {"tally/__init__.py": b"", "tally/core.py": b""}
    assert contents(zipped(package)) == contents(zipped(package, "download/")) == package


PATHS = st.from_regex(r"([a-cé ]{1,3}/){0,2}[a-c招]{1,3}\.txt", fullmatch=True)


@settings(max_examples=25)
@given(st.dictionaries(PATHS, st.builds(File, st.binary(max_size=20), st.booleans()), max_size=5))
def test_what_is_packed_comes_back(tree):
    tree = {**tree, "index.html": File(b"")}
    found = unzip(archive.pack(tree, "my app", datetime(2030, 1, 2)))
    assert (tree_digest(found.tree), found.folder) == (tree_digest(tree), "my app")


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(PLAIN) - 1), st.integers(0, 255)), max_size=4))
def test_any_damage_is_refused_or_leaves_the_contents_whole(changes):
    data = bytearray(PLAIN)
    for place, byte in changes:
        data[place] = byte
    with suppress(InputError):
        assert {*contents(bytes(data)).values()} <= {*SITE.values()}


@settings(max_examples=100)
@given(st.text("a./\\:C \n", min_size=1, max_size=8))
def test_no_name_gets_out_of_the_project(name):
    try:
        tree = unzip(zipped({**SITE, name: b""})).tree
    except InputError:
        return
    assert [checked_path(path) for path in tree] == [*tree]
