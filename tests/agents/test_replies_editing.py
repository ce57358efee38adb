"""Applying edits, and noticing code that a rewrite left out."""

import random
import re
from pathlib import Path

import pytest

from engine.agents.replies import Delete, Edit, EditError, Whole, elision, replace_once, resolve

CART = """\
class Cart:
    def add(self, item):
        self.items.append(item)
        return None

    def total(self):
        if not self.items:
            return 0
        return sum(item.price for item in self.items)
"""
GUARD = "        if not self.items:\n            return 0\n"
LOUD = "        if not self.items:\n            if self.strict:\n                raise Empty\n"


def edited(search, replacement, text=CART):
    return replace_once("cart.py", text, search, replacement)


@pytest.mark.parametrize(
    "misquote",
    [
        lambda text: text,
        lambda text: text.removesuffix("\n"),
        lambda text: re.sub(r"(?m)^ {8}", "", text),
        lambda text: re.sub(r"(?m)^ ", "     ", text),
        lambda text: text.replace("    ", "  "),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("        if not", "if not"),
        lambda text: f"\n{text}\n",
    ],
)
def test_an_edit_takes_the_files_indentation_and_applies_once(misquote):
    once = edited(misquote(GUARD), misquote(LOUD))
    assert once == CART.replace(GUARD, LOUD)
    assert edited(misquote(GUARD), misquote(LOUD), once) == once


@pytest.mark.parametrize(
    ("search", "replacement"),
    [
        ("class Cart:\n", "import math\n\n\nclass Cart:\n"),
        ("        return None\n", "        return None\n        return None\n"),
        ("        self.items.append(item)\n", ""),
        (GUARD, "        if not self.items:\n"),
        ("            return 0\n", "                return 0\n"),
        ("item.price", "item.price * item.count"),
    ],
)
def test_an_edit_that_is_sent_twice_is_applied_once(search, replacement):
    once = edited(search, replacement)
    assert once == CART.replace(search, replacement)
    assert edited(search, replacement, once) == once


def test_part_of_a_line_matches_but_not_part_of_a_word():
    assert edited("x = 1\n", "x = 2\n", "max = 10\nx = 1  # one\n") == "max = 10\nx = 2  # one\n"


def test_a_files_own_form_is_kept():
    assert edited("b\n", "c\nd\n", "\ufeffa\r\nb") == "\ufeffa\r\nc\r\nd"


@pytest.mark.parametrize(
    ("search", "replacement", "advice"),
    [
        ("self.items", "self.things", "3 times in cart.py, at lines 3, 7, 9"),
        ("", "x = 1\n", "is empty"),
        ("return sum(i.price for i in self.items)\n", "return 1\n", r"(?s)7 to 9:.*item\.price"),
        ("import yaml\n", "return None\n", "'import yaml', is not in cart.py"),
        ("self.items.append(itme)\nreturn None\n", "return None\n", "nearest lines"),
        ("if not self.items:\nreturn 0\n", "if self.empty:\nreturn 0\n", "nested differently"),
    ],
)
def test_an_edit_that_fits_no_one_place_is_explained(search, replacement, advice):
    with pytest.raises(EditError, match=advice):
        edited(search, replacement)


def test_any_lines_can_be_replaced_whatever_their_margin():
    chance = random.Random(0)
    for _ in range(200):
        lines = [" " * 4 * chance.randint(1, 3) + f"call_{n}()\n" for n in range(12)]
        start = chance.randrange(11)
        old = lines[start : chance.randint(start + 1, 12)]
        new = [
            line.replace("call", "other") for line in chance.choices(old, k=chance.randint(1, 4))
        ]
        margin = " " * chance.randrange(9)
        search, replacement = ("".join(margin + line[4:] for line in part) for part in (old, new))
        wanted = "".join([*lines[:start], *new, *lines[start + len(old) :]])
        assert edited(search, replacement, "".join(lines)) == wanted
        assert edited(search, replacement, wanted) == wanted


def test_changes_build_on_one_another():
    changes = [
        Whole("new.py", "a = 1\n"),
        Edit("new.py", "a = 1\n", "a = 2\n"),
        Edit("made.py", "", "b = 1\n"),
        Delete("old.py"),
        Delete("never.py"),
    ]
    result = resolve(changes, {"old.py": "x\n"}.get)
    assert result == {"new.py": "a = 2\n", "made.py": "b = 1\n", "old.py": None}


def test_one_bad_edit_stops_the_batch_and_every_fault_is_named():
    changes = [
        Edit("cart.py", "return 0", "return 1"),
        Edit("cart.py", "import yaml", "import json"),
        Edit("gone.py", "a", "b"),
        Whole("../out.py", ""),
    ]
    with pytest.raises(EditError, match=r"(?s)yaml.*gone\.py does not.*refused.*Nothing was"):
        resolve(changes, {"cart.py": CART}.get)


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("a.py", "# ... other functions as before"),
        ("a.py", "# Rest of the code remains the same"),
        ("a.py", "# (existing methods unchanged)"),
        ("a.py", "# ... existing code ..."),
        ("a.py", "# Other routes omitted for brevity"),
        ("a.py", "... rest of file ..."),
        ("a.jsx", "/* earlier imports unchanged */"),
        ("a.js", "// … the rest is the same"),
        ("a.js", "// Your existing code here"),
        ("a.css", "/* keep existing styles as is */"),
        ("a.html", "<!-- rest of the page unchanged -->"),
        ("a.sql", "-- remaining definitions stay the same"),
        ("a.ini", "; everything else unchanged"),
        ("a.toml", "# ... previous dependencies"),
        ("a.j2", "{# rest of the template #}"),
        ("a.md", "[Rest of the document unchanged]"),
    ],
)
def test_an_elision_is_found_unless_the_file_already_had_it(path, comment):
    line = f"{{{comment}}}" if path == "a.jsx" else comment
    for text in (f"{line}\nkept\n", f"kept\r\n    {line}"):
        assert elision(path, text) == elision(path, text, "kept\nlost\n") == comment
        assert elision(path, text, text + "more\n" * 50) is None


def test_an_elision_inside_a_pages_script_or_in_place_of_a_body():
    assert elision("a.html", "<script>\n// ... existing code\n</script>") == "// ... existing code"
    assert elision("a.js", "function f() { /* existing code */ }") == "/* existing code */"
    assert elision("a.py", "def f():\n    ...  # unchanged\n") == "# unchanged"


@pytest.mark.parametrize("comment", ["# ...", "# same as before", "# other methods"])
def test_a_vague_comment_counts_only_where_the_file_shrank(comment):
    assert elision("a.py", f"class Cart:\n    {comment}\n", CART) == comment
    assert elision("a.py", f"{CART}    {comment}\n", CART) is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'HINT = "# ... existing code ..."'),
        ("a.py", '"""\n# rest of the code unchanged\n... rest of file ...\n"""'),
        ("a.py", "assert balance == 5  # unchanged"),
        ("a.py", "# Skip the rest of the file if the header is bad"),
        ("a.py", "# Existing rows are left unchanged"),
        ("a.py", "# The other tiles stay the same"),
        ("a.py", "# Remove the existing file"),
        ("a.py", "class P(Protocol):\n    def f(self): ...  # called once"),
        ("a.js", "const s = `\n// rest of the code unchanged\n`; f(...rest);"),
        ("a.js", "// Wait for the rest of the page..."),
        ("a.html", "<p>The rest of the code is unchanged</p>"),
        ("a.md", "# Existing code\n\n```js\n// ... existing code ...\n```"),
    ],
)
def test_ordinary_comments_and_strings_are_no_elisions(path, text):
    assert elision(path, text) is elision(path, text, CART * 3) is None


def test_the_engines_own_source_has_no_elision():
    sources = list((Path(__file__).parents[2] / "engine").rglob("*.py"))
    assert len(sources) > 50
    assert [found for p in sources if (found := elision(p.name, p.read_text("utf-8")))] == []
