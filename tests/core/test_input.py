import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.brief import MAX_BLUEPRINT_BYTES, checked_description, checked_name, suggested_name
from engine.core.errors import InputError
from engine.core.report import Check, Commands, Report, RequirementResult
from engine.core.settings import environment, load_settings
from engine.core.tree import checked_path
from engine.stacks.webapp.reading import read_blueprint
from tests.driving import JOB_BOARD

CLEAN = JOB_BOARD.read_text().replace("Hirely", "Café 招聘")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\u200b\ufeff", "empty"),
        ("x" * 50_001, "50,001 characters, and the limit is 50,000"),
        ("caf\udce9", "not text"),
    ],
    ids=["nothing", "blank", "long", "undecodable"],
)
def test_a_bad_description_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        checked_description(text)


def test_a_description_at_the_limit_is_kept_whole():
    assert checked_description("\ufeff" + "書" * 50_000 + "\r\n") == "書" * 50_000


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a\\b", ".a", "-a", "a\n", "x" * 61])
def test_a_name_must_be_one_plain_folder_name(name):
    with pytest.raises(InputError, match="cannot name a project"):
        checked_name(name)


def test_a_name_is_suggested_from_the_first_telling_words():
    assert suggested_name("A job board where companies post jobs") == "job-board"


@given(st.text())
def test_any_text_suggests_a_usable_name(text):
    assert checked_name(suggested_name(text))


@pytest.mark.parametrize("path", ["../out", "/etc/x", "C:/x", "a\\b", "a//b", "a/./b", "a\0"])
def test_a_path_cannot_leave_its_tree(path):
    with pytest.raises(InputError):
        checked_path(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_blueprint_reads_the_same_however_it_was_saved(encoding, line_end):
    saved = CLEAN.replace("\n", line_end).encode(encoding)
    assert read_blueprint(saved, "b.json") == read_blueprint(CLEAN.encode(), "b.json")
    assert read_blueprint(saved, "b.json").title == "Café 招聘"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "Upgrade Repowright"),
        ('"version": 1,', '"version": 1', "not valid JSON at line 3"),
        ('"sign_in": true', '"sign_in": true, "sign_in": false', "'sign_in' twice"),
        ('"sign_in": true', '"sign_in": false', "Application.Candidate .* needs sign_in"),
        ('"sign_in"', '"signin"', "signin: no such key"),
        ('"target": "company"', '"target": "firm"', "Job.Company refers to 'firm'"),
        ('"type": "money"', '"type": "cash"', r"entities\[0\].fields\[4\].type: Input should be"),
        ('"id": "salary"', '"id": "title"', "field id 'title' is used more than once"),
        ('"target": "company"', '"target": "job"', "job → job form a cycle"),
    ],
)
def test_an_invalid_blueprint_is_refused_with_the_place_and_cause(old, new, cause):
    with pytest.raises(InputError, match=f"b.json .*{cause}"):
        read_blueprint(CLEAN.replace(old, new).encode(), "b.json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{\n"title": "Caf\xe9"}', r"not UTF-8 text \(line 2\)"),
        (b" " * (MAX_BLUEPRINT_BYTES + 1), "larger than 2 MB"),
    ],
    ids=["empty", "list", "deep", "latin-1", "huge"],
)
def test_a_file_that_is_no_blueprint_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_blueprint(data, "b.json")


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(st.characters()), inner),
    max_leaves=4,
)


@given(st.data())
def test_a_damaged_blueprint_is_read_or_refused_but_never_crashes(data):
    document = node = json.loads(CLEAN)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or data.draw(st.booleans()):
            break
        node = node[key]
    node[key] = data.draw(_JSON)
    try:
        blueprint = read_blueprint(json.dumps(document).encode(), "b.json")
    except InputError as error:
        assert str(error).startswith("b.json ")
    else:
        assert read_blueprint(blueprint.model_dump_json().encode(), "again") == blueprint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_come_from_dotenv_and_the_environment_wins(encoding, monkeypatch):
    lines = "REPOWRIGHT_WORKERS=7\r\nREPOWRIGHT_SANDBOX=docker\r\nOPENAI_API_KEY=dummy\r\n"
    Path(".env").write_bytes(lines.encode(encoding))
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    assert (load_settings().workers, load_settings().sandbox) == (7, "none")
    assert environment()["OPENAI_API_KEY"] == "dummy"


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "jail")
    with pytest.raises(InputError, match=r"REPOWRIGHT_SANDBOX is wrong.*'bubblewrap'"):
        load_settings()


@pytest.mark.parametrize(
    ("checks", "requirements", "undelivered", "verdict"),
    [
        (["passed", "skipped", "failed"], ["proven"], (), "failed"),
        (["passed", "skipped"], ["proven"], (), "unchecked"),
        ([], [], (), "unchecked"),
        (["passed"], [], (), "runs"),
        (["passed"], ["proven", "unproven"], (), "runs"),
        (["passed"], ["proven", "failed"], (), "runs"),
        (["passed"], ["proven"], ("payments",), "runs"),
        (["passed"], ["proven"], (), "verified"),
    ],
)
def test_the_first_verdict_that_applies_wins(checks, requirements, undelivered, verdict):
    report = Report(
        checks=[Check(name="c", title="c", status=status) for status in checks],
        commands=Commands(setup="", start="", test=""),
        requirements=[RequirementResult(id="R1", text="r", status=s) for s in requirements],
        undelivered=undelivered,
    )
    assert report.verdict == verdict
