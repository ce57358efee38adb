from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.diffs import MAX_SHOWN_LINES, Touched, diff_file
from engine.core.tree import File


def text(lines):
    return File("".join(f"{line}\n" for line in lines).encode())


def test_one_change_in_a_long_file_is_shown_with_its_neighbours_and_its_line():
    lines = list(range(1, 20_001))
    diff = diff_file(text(lines), text([*lines[:8999], "new", *lines[9000:]]))
    assert diff.text.split("\n") == [
        *("@@ line 8997 @@", " 8997", " 8998", " 8999", "-9000", "+new", " 9001", " 9002", " 9003")
    ]
    assert (diff.added, diff.removed, diff.notes) == (1, 1, ())


def test_what_is_long_is_cut_and_says_so():
    diff = diff_file(text(range(5000)), text(["x" * 9000, *range(1, 4999), "end"]))
    assert len(diff.text.split("\n")) == MAX_SHOWN_LINES and "more lines" in diff.notes[0]
    assert len(diff_file(None, text(["x" * 9000])).text) < 400


def test_what_has_no_lines_to_show_is_put_in_words():
    for before, after, words in (
        (File(b"\x89PNG\0"), File(b"\x89PNG\0\0"), "not text, or not UTF-8: 5 bytes → 6 bytes"),
        (None, File(b"a" * 1_000_001), "too large"),
        (File(b"a\n"), File(b"\xef\xbb\xbfa\r\n"), "line ends"),
        (File(b"a"), File(b"a", executable=True), "can now be run"),
        (None, File(b""), "empty"),
    ):
        diff = diff_file(before, after)
        assert (diff.text, words in diff.notes[0]) == ("", True)


def test_specifications_and_lock_files_count_as_generated():
    paths = ("design/spec.api.json", "app/frontend/package-lock.json", "requirements.lock")
    assert all(Touched(path=path, how="changed").generated for path in paths)
    assert not Touched(path="design/blueprint.json", how="changed").generated


LINES = st.lists(st.sampled_from(["a", "b", "", "+c", "-d", "@@"]), max_size=25)


@settings(max_examples=60)
@given(LINES, LINES)
def test_applying_a_diff_gives_the_new_text(old, new):
    lines, at = list(old), 0
    for line in filter(None, diff_file(text(old), text(new)).text.split("\n")):
        if line.startswith("@@ line"):
            at = int(line.split()[2]) - 1
        elif line[0] == "-":
            assert lines.pop(at) == line[1:]
        else:
            lines[at:at] = [line[1:]] * (line[0] == "+")
            assert lines[at] == line[1:]
            at += 1
    assert lines == new
