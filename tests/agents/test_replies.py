"""Files and edits, as models really send them."""

import random

import pytest

from engine.agents.replies import Delete, Edit, Whole, join, read_reply

F = "```"
MAIN = "import sys\n\n\ndef main():\n    print(sys.argv)\n"
UTIL = "def double(x):\n    return 2 * x\n"
README = f"# Tool\n\nInstall:\n\n{F}bash\npip install .\n{F}\n\nThen run it.\n"
BARE_README = f"# Tool\n\nThe files:\n\n{F}\nmain.py\nutil.py\n{F}\n\nThat is all.\n"
DOCUMENTED = f'def f():\n    """Use it so:\n\n{F}\nf()\n{F}\n    """\n    return "{F}"\n'
QUOTES_TAGS = 'PROMPT = """\n<file path="x.py">\ntext\n</file>\n"""\nTAG = "<think>a</think>"\n'
RESOURCES = "<RCC>\n  <file>a.png</file>\n  <file>\n    b.png\n  </file>\n</RCC>\n"
PAGE = "<!doctype html>\n<html>\n  <p>a &lt; b, 世界 🌍</p>\n</html>\n"
SWAP = "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n"
FILES = {
    "main.py": MAIN,
    "pkg/util.py": UTIL,
    "README.md": README,
    "docs/files.md": BARE_README,
    "pkg/documented.py": DOCUMENTED,
    "pkg/prompt.py": QUOTES_TAGS,
    "icons.xml": RESOURCES,
    "index.html": PAGE,
}


def tagged(path, text):
    return f'<file path="{path}">\n{text}</file>\n'


def files(reply, *expected):
    reading = read_reply(reply, expected)
    assert reading.problems == ()
    return {change.path: change.text for change in reading.changes}


def test_the_format_that_is_asked_for():
    reading = read_reply(
        f'First this.\n{tagged("a/b.py", MAIN)}<edit path="c.py">\n{SWAP}{SWAP}</edit>\n'
        '<delete path="d.py"/>\nShall I add tests?'
    )
    swap = Edit("c.py", "x = 1\n", "x = 2\n")
    assert reading.changes == (Whole("a/b.py", MAIN), swap, swap, Delete("d.py"))
    assert (reading.problems, reading.prose) == ((), "First this.\nShall I add tests?")


@pytest.mark.parametrize(
    "reply",
    [
        f"main.py\n{F}python\n{MAIN}{F}\nLet me know if you need more!",
        f"{F}main.py{F}\n{F}python\n{MAIN}{F}",
        f"{F}\nmain.py\n{F}\n\n{F}python\n{MAIN}{F}",
        f"**File: `main.py`**\n\n{F}\n{MAIN}{F}",
        f"### 1. main.py\n\nThis starts it.\n\n{F}py\n{MAIN}{F}",
        f"Here is `main.py`:\n{F}python\n{MAIN}{F}\nRun `main.py`:\n{F}bash\npython main.py\n{F}",
        f"{F}python main.py\n{MAIN}{F}",
        f"{F}python:main.py\n{MAIN}{F}",
        f'{F}python title="main.py"\n{MAIN}{F}',
        f"{F}python\n# main.py\n{MAIN}{F}",
        f"~~~python\n# File: main.py\n\n{MAIN}~~~",
        "- main.py\n" + "".join(f"  {line}\n" for line in f"{F}py\n{MAIN}{F}".split("\n")),
        f'<file path="main.py">\n{F}python\n{MAIN}{F}\n</file>',
        f'<file path="main.py">\n{F}python\n{MAIN}{F}\nHope it helps.',
        f"{F}xml\n{tagged('main.py', MAIN)}{F}",
        f"< file path = 'main.py' >\n{MAIN}< / file >",
        f"<FILE name=main.py>\n{MAIN}</FILE",
        f'<file path="./main.py"\n{MAIN}</edit>',
        f'Here it is: <file path="main.py">\n{MAIN.rstrip()}</file>\nDone.',
        f'<file path="main.py">\n<![CDATA[\n{MAIN}]]>\n</file>\n</file>',
        "\ufeff" + tagged("main.py", MAIN).replace("\n", "\r\n"),
        tagged("main.py", "draft = 1\n") + "Oh, wait.\n" + tagged("main.py", MAIN),
        tagged("main.py", MAIN) + f"To use `main.py`:\n{F}python\nmain()\n{F}",
    ],
)
def test_other_ways_to_send_a_file(reply):
    assert files(reply) == {"main.py": MAIN}


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("`main.py`", "main.py"),
        ("app.py:", "app.py"),
        ("### src/app.py", "src/app.py"),
        ("2. **util.py** (new)", "util.py"),
        ("pkg\\__init__.py", "pkg/__init__.py"),
        ("pkg/\\_\\_main\\_\\_.py", "pkg/__main__.py"),
        ("📄 __init__.py", "__init__.py"),
        ("Filename: .env.example", ".env.example"),
    ],
)
def test_decoration_is_not_part_of_a_name(written, path):
    assert files(f"{written}\n{F}\n{UTIL}{F}") == files(tagged(written, UTIL)) == {path: UTIL}


@pytest.mark.parametrize(
    "path",
    ["../out.txt", "a/../../out.txt", "/srv/out.txt", "C:\\out.txt", "~/out.txt", ".git/a.txt"],
)
def test_a_path_outside_the_project_is_refused(path):
    for reply in (
        tagged(path, "x\n"),
        f"{path}\n{F}\nx\n{F}",
        f'<edit path="{path}">\n{SWAP}</edit>',
        f'<delete path="{path}"/>',
    ):
        reading = read_reply(reply, ["out.txt"])
        assert reading.changes == ()
        assert "refused" in reading.problems[0]


@pytest.mark.parametrize("path", FILES)
def test_markers_inside_a_file_are_its_text(path):
    text, after = FILES[path], f"\n**last.py**\n{F}\n{UTIL}{F}\n"
    wanted = {path: text, "last.py": UTIL}
    assert files(tagged(path, text) + tagged("last.py", UTIL)) == wanted
    assert files(tagged(path, f"{F}\n{text}{F}\n") + after) == wanted
    assert files(f"{path}\n{F}\n{text}{F}\n{after}") == wanted


def test_a_language_is_never_taken_for_a_shell():
    assert files(f"App.cs\n{F}csharp\nclass App {{}}\n{F}") == {"App.cs": "class App {}\n"}


def test_escaped_code_is_left_for_the_syntax_check_to_find():
    escaped = "if a &lt; b:\n    pass\n"
    assert files(tagged("a.py", escaped)) == {"a.py": escaped}


@pytest.mark.parametrize(
    "reasoning",
    [
        f"<think>\n{tagged('main.py', 'draft')}\n{tagged('other.py', UTIL)}</think>",
        '<thinking>Perhaps\n<file path="main.py">\nunfinished\n</thinking>\n',
        f"The template opened this.\n{tagged('other.py', UTIL)}</think>\n",
    ],
)
def test_drafts_in_reasoning_are_not_files(reasoning):
    reading = read_reply(reasoning + tagged("main.py", MAIN))
    assert (reading.changes, reading.problems, reading.prose) == ((Whole("main.py", MAIN),), (), "")
    assert read_reply(f"<think>\n{tagged('main.py', MAIN)}").changes == ()


def test_files_whose_closing_tags_come_late_are_split_or_refused():
    both = f'<file path="main.py">\n{MAIN}<file path="util.py">\n{UTIL}</file>\n'
    assert files(f"{both}</file>") == {"main.py": MAIN, "util.py": UTIL}
    reading = read_reply(f"{both}main()\n</file>")
    assert reading.changes == (Whole("util.py", UTIL),)
    assert "main.py is not finished" in reading.problems[0]


def test_a_string_that_is_never_closed_does_not_swallow_the_next_file():
    broken = 'def f():\n    """Oops.\n'
    reply = tagged("a.py", broken) + tagged("b.py", DOCUMENTED)
    assert files(reply) == {"a.py": broken, "b.py": DOCUMENTED}


def test_empty_files():
    reply = '<file path="a/__init__.py"></file>\n<file path="b.py"/>\n<file path="c.py">\n</file>'
    assert files(reply) == {"a/__init__.py": "", "b.py": "", "c.py": ""}


@pytest.mark.parametrize(
    "reply",
    [
        MAIN,
        f"Sure!\n{F}python\n{MAIN}{F}\nRun it:\n{F}sh\npython -m pkg.main --a-long-option\n{F}",
        f"It imports `util.py`:\n{F}python\n{MAIN}{F}\nExample:\n{F}python\nmain()\n{F}",
        f"<file>\n{MAIN}</file>",
        tagged("main.py", MAIN),
    ],
)
def test_the_one_expected_file_needs_no_name(reply):
    assert files(reply, "pkg/main.py") == {"pkg/main.py": MAIN}


def test_an_example_beside_tags_is_not_the_expected_file():
    reply = tagged("util.py", UTIL) + f"Use it so:\n{F}python\ndouble(2)\n{F}"
    assert files(reply, "main.py") == {"util.py": UTIL}


@pytest.mark.parametrize("reply", ["Done", "Note: nothing", "I cannot do that.", "", "# Sorry"])
@pytest.mark.parametrize("path", ["a.py", "a.js", "a.css", "a.html", "a.txt"])
def test_talk_is_not_a_file(reply, path):
    assert files(reply, path) == {}


@pytest.mark.parametrize("expected", [["a.py", "b.py"], ["a.py"]])
def test_a_chatbots_unnamed_blocks_are_not_guessed_at(expected):
    reading = read_reply(f"First:\n{F}python\n{MAIN}{F}\nThen:\n{F}python\n{UTIL}{F}", expected)
    assert reading.changes == ()
    assert ", ".join(expected) in reading.problems[0]
    assert "def double" in reading.prose


@pytest.mark.parametrize(
    "reply",
    [
        f"a.py\n{F}python\n{SWAP}{F}",
        f"{F}python\na.py\n{SWAP}{F}",
        f"a.py\n{SWAP}",
        f'<edit path="a.py">\n{F}\n{SWAP}{F}\n</edit>',
        f'<edit path="a.py">\n{SWAP}',
        tagged("a.py", SWAP),
        '<edit path="a.py">\n<<<<< SEARCH\nx = 1\n======\nx = 2\n</edit>',
        '<edit path="a.py">\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n=======\n</edit>',
    ],
)
def test_other_ways_to_send_an_edit(reply):
    reading = read_reply(reply)
    assert (reading.changes, reading.problems) == ((Edit("a.py", "x = 1\n", "x = 2\n"),), ())


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ('<edit path="a.py">\nx = 2\n</edit>', "no SEARCH"),
        ('<edit path="a.py">\n<<<<<<< SEARCH\nx = 1\n>>>>>>> REPLACE\n</edit>', "one ======="),
        (f'<edit path="a.py">\n{SWAP}<<<<<<< SEARCH\ny = 1\n=======\ny', "not finished"),
        (f"a.py\n{F}diff\n-x = 1\n+x = 2\n{F}", "diff"),
        (tagged("a.py", "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n"), "diff"),
        (f"a.py\n{F}python\ndef f():\n    ret", "not finished"),
        (tagged("a.py", "draft\n") + '<file path="a.py">\ndef f():\n', "not finished"),
        (SWAP, "no path"),
        ('<delete path="a.py', "no path"),
    ],
)
def test_what_cannot_be_used_is_explained(reply, complaint):
    reading = read_reply(reply)
    assert reading.changes == ()
    assert complaint in reading.problems[0]


def some_reply(seed):
    chance = random.Random(seed)
    chosen = dict(chance.sample(sorted(FILES.items()), 3))
    chatter = ["", "\n", "Next, the part that does the work.\n"]
    return chosen, "".join(chance.choice(chatter) + tagged(*file) for file in chosen.items())


@pytest.mark.parametrize("seed", range(4))
def test_no_start_of_a_reply_gives_part_of_a_file(seed):
    chosen, reply = some_reply(seed)
    assert files(reply) == chosen
    for cut in range(len(reply)):
        for change in read_reply(reply[:cut]).changes:
            assert change.text == chosen.get(change.path), reply[:cut]


def test_any_jumble_of_markers_is_read_without_a_crash_or_a_bad_path():
    pieces = [F, f"{F}py", "a.py", "../b.py", '<file path="a.py">', "<file", "</file>", "</edit>"]
    pieces += ['<edit path="/c">', *SWAP.split("\n"), "<think>", "</think>", '"""', "<delete", "\0"]
    chance = random.Random(0)
    for _ in range(1500):
        first, second = ("\n".join(chance.choices(pieces, k=chance.randrange(12))) for _ in "12")
        reading = read_reply(join(first, second), chance.choice([[], ["a.py"]]))
        assert {change.path for change in reading.changes} <= {"a.py"}, (first, second)


LONG = "\n\n".join(
    f"def step_{n}(value):\n    total = value + {n}\n    return total * {n}\n" for n in range(3)
)


@pytest.mark.parametrize("opening", ['<file path="a.py">\n', f"a.py\n{F}python\n"])
@pytest.mark.parametrize("back", [None, 0, 2, 99], ids=["exact", "line", "lines", "top"])
@pytest.mark.parametrize(
    "again", ["", "Continuing where I left off:\n\n", '<file path="a.py">\n', f"{F}python\n"]
)
def test_a_continuation_is_joined_wherever_the_cut_fell(opening, back, again):
    marker = again if again.startswith(("<", F)) else opening
    closing = "</file>\n" if marker.startswith("<") else f"{F}\n"
    for cut in range(1, len(LONG)):
        starts = [0, *(at + 1 for at in range(cut) if LONG[at] == "\n")]
        resume = cut if back is None else starts[max(0, len(starts) - 1 - back)]
        if again and LONG[resume] == "\n" and back is None:
            continue  # after a line of its own, a line end cannot be told from a blank line
        joined = join(opening + LONG[:cut], again + LONG[resume:] + closing)
        lines = files(joined)["a.py"].split("\n")
        assert list(filter(None, lines)) == list(filter(None, LONG.split("\n"))), (cut, joined)


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("x = 10", "0\n", "x = 100\n"),
        (
            "a = f(x, null=False)\nb = f(",
            "x, null=False)\n",
            "a = f(x, null=False)\nb = f(x, null=False)\n",
        ),
        ("<ul>\n  <li>\n ", "   One", "<ul>\n  <li>\n    One"),
        ("x\n# ", "# Why", "x\n# Why"),
        ("f(g(1)", ")\n", "f(g(1))\n"),
        ("# " + "-" * 20, "-" * 20, "# " + "-" * 40),
        ("if a:\n    total = co", "total = count\n", "if a:\n    total = count\n"),
        (
            "a\n    return first + sec",
            "    return first + other\n",
            "a\n    return first + other\n",
        ),
        ("x = ", "<think>Where was I?</think>1\r\n", "x = 1\n"),
        ('<file path="a', '.py">\nx\n</file>', '<file path="a.py">\nx\n</file>'),
        ('<file path="a', '<file path="a.py">\nx\n</file>', '<file path="a.py">\nx\n</file>'),
    ],
)
def test_joining(first, second, joined):
    assert join(first, second) == joined


def test_a_file_that_the_continuation_abandons_is_not_kept():
    first = tagged("main.py", MAIN) + '<file path="half.py">\ndef f():\n'
    assert files(join(first, tagged("util.py", UTIL))) == {"main.py": MAIN, "util.py": UTIL}


def test_a_documents_example_is_not_taken_for_a_reopened_fence():
    start, fence, rest = README.partition(F)
    joined = join(f'<file path="README.md">\n{start}', f"{fence}{rest}</file>")
    assert files(joined) == {"README.md": README}
