import pytest

from engine.core.errors import InputError
from tests.preview.showing import Stored, ask, edited, files, reached, shown

pytestmark = pytest.mark.full

DIARY = files(
    {
        "requirements.txt": "",
        "gone.txt": "",
        "main.py": """import sys, time
from pathlib import Path

if __name__ == "__main__":
    if sys.argv[1:] == ["wait"]:
        print("waiting")
        time.sleep(100)
    with Path("~/diary").expanduser().open("a+") as diary:
        diary.write(sys.stdin.read())
        diary.seek(0)
        print("first", sys.argv[1:], diary.read().split(), Path("gone.txt").exists())
    sys.exit(3 // len(sys.argv[1:]))
""",
    }
)
SERVER = files(
    {
        "main.py": """from http.server import HTTPServer, SimpleHTTPRequestHandler

if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 5000), SimpleHTTPRequestHandler).serve_forever()
""",
        "hello.txt": "Hello",
    }
)


def ran(runs, project, arguments, text=""):
    runs.previews.run(project.id, arguments, text)
    return reached(runs, project, lambda state: state.output.exit_code is not None).output


def test_a_command_gets_its_arguments_as_typed_and_keeps_its_files(runs, settings):
    project = Stored(settings, "python", DIARY)
    runs.previews.start(project.id)
    assert shown(runs, project).url is None
    output = ran(runs, project, '"a b" $HOME;*', "one\r\ntwo")
    assert (output.text, output.exit_code) == ("first ['a b', '$HOME;*'] ['one', 'two'] True", 1)
    with pytest.raises(InputError, match="quotation mark"):
        runs.previews.run(project.id, "it's")

    assert "Traceback" not in ran(runs, project, "").text
    (problem,) = reached(runs, project, lambda state: state.problems).problems
    assert "main.py:12" in problem.details and "ZeroDivisionError" in problem.details

    runs.previews.run(project.id, "wait")
    reached(runs, project, lambda state: state.output.text == "waiting")
    runs.previews.interrupt(project.id)
    assert (
        reached(runs, project, lambda s: s.output.cut_short).output.cut_short == "You stopped it."
    )

    later = edited(DIARY, "main.py", "first", "second")
    del later["gone.txt"]
    shown(runs, project, project.revise(later))
    assert ran(runs, project, "x", "three").text == "second ['x'] ['one', 'two', 'three'] False"
    runs.previews.stop(project.id)
    runs.previews.start(project.id)
    shown(runs, project, 2)
    assert "'three'" in ran(runs, project, "x").text
    runs.previews.reset_data(project.id)
    shown(runs, project, 2)
    assert ran(runs, project, "x").text == "second ['x'] [] False"


def test_a_server_is_found_on_a_port_of_its_own_choosing(runs, settings):
    project = Stored(settings, "python", SERVER)
    runs.previews.start(project.id)
    url = shown(runs, project).url
    assert ask(url, "/hello.txt").text == "Hello"
    project.revise(edited(SERVER, "main.py", "5000", "missing"))
    (problem,) = reached(runs, project, lambda state: state.state == "failed").problems
    assert problem.fixable and "NameError" in problem.details
    shown(runs, project, project.revise(edited(SERVER, "hello.txt", "Hello", "Again")))
    assert ask(url, "/hello.txt").text == "Again"
