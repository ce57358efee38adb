"""Three-way merges keep both sides' edits, and never lose a line of the user's."""

import codecs
from random import Random

import pytest

from engine.core.merging import Clash, merge_text, merge_trees
from engine.core.tree import File

BASE = "one\ntwo\nthree\nfour\n"


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def edited(lines, dice, mark, places=None):
    """Every line that it adds is unlike any other."""
    result = []
    for place, line in enumerate(lines):
        roll = dice.random() if places is None or place in places else 1
        own = f"{mark} {place}"
        result += (
            [] if roll < 0.1 else [own] if roll < 0.2 else [line, own] if roll < 0.3 else [line]
        )
    return result


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("ONE\ntwo\nthree\nfour\n", "one\ntwo\nthree\nFOUR\n", "ONE\ntwo\nthree\nFOUR\n"),
        ("one\nTWO\nthree\nfour\n", "one\ntwo\nTHREE\nfour\n", "one\nTWO\nTHREE\nfour\n"),
        ("zero\none\nTWO\nthree\nfour\n", "one\nTWO\nthree\n", "zero\none\nTWO\nthree\n"),
        ("one\nTWO\nthree\nfour", "one\ntwo\nthree\nfour\nfive\n", "one\nTWO\nthree\nfour\nfive"),
        ("one\ntwo\nthree\nfour", "one\ntwo\nthree\nFOUR\n", "one\ntwo\nthree\nFOUR"),
        (BASE + "mine\n", "ONE\ntwo\nthree\nfour", "ONE\ntwo\nthree\nfour\nmine"),
    ],
)
def test_both_edits_survive(mine, theirs, merged):
    assert merge_text(BASE, mine, theirs) == (merged, False)


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("one\nmine\nthree\nfour\n", "one\ntheirs\nthree\nfour\n"),
        ("one\nmine\nthree\nfour\n", "one\nthree\nfour\n"),
        ("one\nthree\nfour\n", "one\ntheirs\nthree\nfour\n"),
        (BASE + "both\nmine\n", BASE + "both\ntheirs\n"),
        ("one\ntwo\nmine\nthree\nfour\n", "one\nfour\n"),
        ("one\nboth\ntwo\nthree\nfour\n", "one\nboth\nTWO\nthree\nfour\n"),
        ("", "one\ntheirs\nthree\nfour\n"),
    ],
)
def test_where_edits_clash_the_users_lines_stay(mine, theirs):
    assert merge_text(BASE, mine, theirs) == (mine, True)


def test_additions_at_one_place_both_stay_and_are_reported():
    merged = merge_text(BASE, f"# Mine\n{BASE}", f"import a\n\n{BASE}five\n")
    assert merged == (f"# Mine\nimport a\n\n{BASE}five\n", True)


def test_a_clash_holds_back_no_other_edit():
    merged = merge_text(BASE, "mine\ntwo\nthree\nfour\n", "theirs\ntwo\nthree\nFOUR\n")
    assert merged == ("mine\ntwo\nthree\nFOUR\n", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_stays_saved_as_the_user_saved_it(encoding, ending):
    def saved(content):
        return content.replace("\n", ending).encode(encoding)

    merged = merge_trees(
        {"a": File(BASE.encode())},
        {"a": File(saved("één\ntwo\nthree\nfour\n"), origin="user")},
        {"a": File(b"one\ntwo\nthree\nFOUR\nfive\n")},
    )
    assert merged.tree == {"a": File(saved("één\ntwo\nthree\nFOUR\nfive\n"), origin="user")}
    assert merged.conflicts == ()


def test_saving_alone_is_no_edit():
    resaved = {"a": File(codecs.BOM_UTF8 + b"one\r\n", origin="user")}
    assert merge_trees({"a": File(b"one\n")}, resaved, {}).tree == {}
    assert merge_trees({}, resaved, {"a": File(b"one\n")}).conflicts == ()


OLD, MINE, THEIRS = File(b"old\n"), File(b"mine\n", origin="user"), File(b"theirs\n")


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "kept", "clashes"),
    [
        (None, MINE, None, MINE, False),
        (None, None, THEIRS, THEIRS, False),
        (None, MINE, THEIRS, MINE, True),
        (OLD, OLD, None, None, False),
        (OLD, None, OLD, None, False),
        (OLD, None, None, None, False),
        (OLD, MINE, None, MINE, True),
        (OLD, None, THEIRS, None, True),
        (OLD, OLD, THEIRS, THEIRS, False),
        (File(b"\0a\nb\n"), File(b"\0A\nb\n"), File(b"\0a\nB\n"), File(b"\0A\nb\n"), True),
        (File(b"\xff"), File(b"\xff"), File(b"\xfe"), File(b"\xfe"), False),
        (OLD, File(b"old\n", True, "user"), THEIRS, File(b"theirs\n", True, "user"), False),
        (OLD, MINE, File(b"old\n", True), File(b"mine\n", True, "user"), False),
        (MINE, MINE, File(b"more\n", origin="agent"), File(b"more\n", origin="user"), False),
        (OLD, OLD, File(b"more\n", origin="agent"), File(b"more\n", origin="agent"), False),
    ],
)
def test_each_fate_of_a_file(base, mine, theirs, kept, clashes):
    versions = (base, mine, theirs)
    merged = merge_trees(*({"a": file} if file else {} for file in versions))
    assert merged.tree.get("a") == kept
    assert merged.conflicts == (Clash("a", *(file and file.data for file in versions)),) * clashes


@pytest.mark.parametrize(("own", "other"), [("notes", "notes/a.md"), ("notes/a.md", "notes")])
def test_a_file_and_a_folder_never_share_a_name(own, other):
    merged = merge_trees({}, {own: MINE}, {other: THEIRS})
    assert merged.tree == {own: MINE}
    assert [clash.path for clash in merged.conflicts] == [other]


def test_disjoint_edits_both_survive():
    for dice in map(Random, range(200)):
        base = [f"line {place}" for place in range(30)]
        seeds = dice.random(), dice.random()
        mine = edited(base, Random(seeds[0]), "mine", range(14))
        theirs = edited(base, Random(seeds[1]), "theirs", range(16, 30))
        both = mine[: mine.index("line 15")] + theirs[theirs.index("line 15") :]
        assert merge_text(text(base), text(mine), text(theirs)) == (text(both), False)


def test_no_line_is_lost_in_silence_among_lines_that_repeat():
    for dice in map(Random, range(500)):
        base = dice.choices(["", "}", "return", *map(str, range(8))], k=dice.randrange(25))
        mine, theirs = edited(base, dice, "mine"), edited(base, dice, "theirs")
        merged, conflicted = merge_text(text(base), text(mine), text(theirs))
        lines = merged.splitlines()
        assert [x for x in lines if "mine" in x] == [x for x in mine if "mine" in x]
        if not conflicted:
            assert [x for x in lines if "theirs" in x] == [x for x in theirs if "theirs" in x]
        # With other line endings, no shortcut for an unchanged side is taken.
        resaved = text(base).replace("\n", "\r\n")
        assert merge_text(text(base), resaved, text(theirs))[0].splitlines() == theirs
        assert merge_text(text(base), text(mine), resaved)[0].splitlines() == mine


def test_a_long_file_of_like_lines_is_merged():
    base = [line for n in range(5000) for line in (f'"package {n}": {{', '"dev": true', "},")]
    mine, theirs = ["mine", *base[:7000], *base[7003:]], [*base[:9], "theirs", *base[9:], "end"]
    both = ["mine", *base[:9], "theirs", *base[9:7000], *base[7003:], "end"]
    assert merge_text(text(base), text(mine), text(theirs)) == (text(both), False)
