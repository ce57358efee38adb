"""Tables in each format, data sets from the hub, and the apps that are built around them."""

import gzip
import json
import random
from contextlib import suppress
from datetime import date
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import public
from engine.core.data import MAX_TABLE_BYTES
from engine.core.errors import InputError
from engine.runs import Request, open_runs
from engine.runs.attachments import read_all, tables
from engine.runs.attachments.hub import Hub
from tests.attached import parquet, workbook
from tests.driving import DESIGN, JOB_BOARD, as_json, repowright
from tests.standins import MODEL, StandIn
from tests.standins.hub import DatasetHub
from tests.standins.loopback import dead_origin

CLEAN = "Name,Zip,Kilos,Born,Paid\nZoë,01067,1.2340,2001-02-03,true\nRené,75001,3.3,,false\n"
HEADER = ["Name", "Zip", "Kilos", "Born", "Paid"]
ROWS = [["Zoë", "01067", 1.234, date(2001, 2, 3), True], ["René", "75001", 3.3, None, False]]
COLUMNS = dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))
LINES = "\r\n\r\n".join(json.dumps(dict(zip(HEADER, r, strict=True)), default=str) for r in ROWS)
SHEET = [["Guests"], [], [None, *HEADER], [None, "Zoë", 1067, *ROWS[0][2:]], [None, *ROWS[1]]]
FORMATS = {
    "a.xlsx": workbook({"C4": "00000"}, Guests=SHEET, Empty=[]),
    "a.parquet": parquet(COLUMNS | {"Kilos": pyarrow.array([1.234, 3.3], pyarrow.float32())}),
    "a.jsonl": LINES.encode("utf-16"),
}
BOOKS = "Title,Pages,Shelf mark\n" + "".join(f"Book {n},{n + 9},00{n}\n" for n in range(60))


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_table(name):
    [reading] = read_all([(name, FORMATS[name])])
    assert (reading.name, reading.data.decode()) == ("a.csv", CLEAN)
    types = [column.type for column in reading.table.columns]
    assert types == ["text", "text", "number", "date", "boolean"]


def test_each_sheet_of_a_workbook_is_a_table():
    book = workbook(Guests=[["Name"], ["Ada"]], Rooms=[["Number"], [7]])
    read = {reading.name: reading.data for reading in read_all([("hotel.xlsx", book)])}
    assert read == {"guests.csv": b"Name\nAda\n", "rooms.csv": b"Number\n7\n"}


def test_a_column_with_no_title_is_kept_and_what_stands_above_the_header_is_told():
    rows = [["Hotel"], ["Name", "Beds"], ["A", 1, "x"], ["B", 2]]
    [sheet, frame] = read_all([("a.xlsx", workbook(A=rows)), ("b.csv", b",Name\n0,Ada\n")])
    assert [column.name for column in sheet.table.columns] == ["Name", "Beds", "Column 3"]
    assert "“Hotel”" in sheet.source
    assert frame.data == b",Name\n0,Ada\n"


def test_json_lines_keep_late_and_nested_keys():
    lines = b'{"a": 1}\n{"a": 2, "b": {"c": "x\\u2028y"}, "d": [1, "z"]}'
    assert read_all([("a.ndjson", lines)])[0].data.decode() == (
        'a,b.c,d\n1,,\n2,x\u2028y,"[1, ""z""]"\n'
    )


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xlsx", b"Name\nAda\n", "not an xlsx workbook"),
        ("a.xlsx", workbook(Empty=[]), "no rows"),
        ("a.parquet", FORMATS["a.parquet"][:-9], "not a Parquet file"),
        ("a.jsonl", b'{"a": 1}\n\n[2]\n', "Line 3 of a.jsonl"),
        ("a.csv", b'a,b\n1,2\n"3,4\n5,6\n', "from line 3 on"),
        ("a.csv", b'a,b\n"1,2\n"3",4\n', "from line 2 on"),
        ("a.csv", b"a," * 300, "limit of 200 columns"),
        ("a.csv", b"a\n" * 12, "limit of 10 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(name, data, message, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    with pytest.raises(InputError, match=message):
        read_all([(name, data)])


def test_a_table_may_be_larger_than_other_files_but_has_a_limit():
    with Path("a.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 50 MB"):
        read_all([Path("a.csv")])


@settings(max_examples=40)
@given(st.sampled_from(list(FORMATS)), st.integers(0, 5000), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(name, at, noise):
    data = FORMATS[name]
    at %= len(data)
    with suppress(InputError):
        [reading] = read_all([(name, data[:at] + noise + data[at + len(noise) :])])
        assert reading.table.columns


def test_an_unclear_column_beside_a_blueprint_is_refused_before_a_project_is_made():
    jobs = b"Title,Company,Contract,Closes on\nCook,Acme,Freelance,01/02/2030\n"
    with open_runs() as runs:
        with pytest.raises(InputError, match=r"Closes on is unclear.*01/02/2030.*--dates"):
            runs.start(Request(blueprint=JOB_BOARD, attachments=[("jobs.csv", jobs)]))
        with pytest.raises(InputError, match="day-first or month-first"):
            runs.start(Request(blueprint=JOB_BOARD, dates="British"))
        assert not runs.history(1)


def _only_loopback(request):
    assert request.url.host == "127.0.0.1"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    from huggingface_hub import constants, get_session

    noise = random.Random(1)
    big = {"n": list(range(6000)), "text": [noise.randbytes(500).hex() for _ in range(6000)]}
    datasets = {
        "ada/books": {
            "license": "cc-by-4.0",
            "files": {"README.md": b"#", "test.csv": b"a\n1\n", "train.csv": BOOKS.encode()},
        },
        "ada/gated-books": {"gated": "manual", "files": {"a.csv": b"a\n1\n"}},
        "ada/pictured-books": {"files": {"a.zip": b"PK"}},
        "ada/shards": {
            "files": {f"data/train-{n}.jsonl.gz": gzip.compress(b'{"n": %d}' % n) for n in range(3)}
        },
        "ada/big": {"files": {"train.parquet": parquet(big, row_group_size=1000)}},
    }
    with DatasetHub(datasets) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.origin)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        # The client read this when it was imported, and would ask its default host.
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        hooks = get_session().event_hooks
        monkeypatch.setitem(hooks, "request", [_only_loopback, *hooks["request"]])
        yield server


def test_a_data_set_gives_its_training_split_with_its_licence(hub):
    name, clean, source = Hub(operator=True).read("ada/books", 60)
    assert (name, clean.data.decode()) == ("books.csv", BOOKS)
    assert "all rows of train.csv" in source
    assert source.endswith("Licence: cc-by-4.0.")
    assert Hub(operator=True).read("ada/books:test.csv", 60)[1].data == b"a\n1\n"
    assert hub.tokens == {"Bearer hf_test"}


def test_shards_are_read_in_turn_up_to_the_cap_and_a_visitor_gets_no_token(hub):
    _, clean, source = Hub(operator=False).read("ada/shards", 2)
    assert clean.data == b"n\n0\n1\n"
    assert "the first 2 rows" in source
    assert "none is stated" in source
    assert hub.tokens == {None}


def test_only_the_start_of_a_large_data_set_is_downloaded(hub):
    assert Hub(operator=False).read("ada/big", 100)[1].data.count(b"\n") == 101
    assert hub.sent < len(hub.datasets["ada/big"]["files"]["train.parquet"]) / 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ada/absent", "not found on the hub"),
        ("ada/gated-books", "is gated"),
        ("ada/pictured-books", "has no CSV"),
        ("ada/books:other.csv", "It has test.csv, train.csv"),
        ("two words", "does not name a data set"),
    ],
)
def test_a_data_set_that_cannot_be_had_is_refused_with_the_cause(hub, name, message):
    with pytest.raises(InputError, match=message):
        Hub(operator=False).read(name, 10)


def test_a_hub_that_is_down_is_told_as_such(hub, monkeypatch):
    with dead_origin() as origin, pytest.raises(InputError, match="Check the connection"):
        monkeypatch.setenv("HF_ENDPOINT", origin)
        Hub(operator=False).read("ada/books", 10)


def test_the_model_proposes_only_what_the_hub_has_and_the_licence_is_the_hubs(hub):
    replies = (
        '{"searches": ["books", "novels"]}',
        '{"name": "ada/made-up"}',
        '{"name": "ada/books", "why": "It lists books.", "licence": "mit"}',
    )
    with StandIn(*replies) as server:
        options = {"provider": "compatible", "model": MODEL, "base_url": server.base_url()}
        found = public.find_data("a reading list", **options)
    assert (found.name, found.licence, found.why) == ("ada/books", "cc-by-4.0", "It lists books.")
    assert (hub.searches, hub.sent) == (["books", "novels"], 0)
    assert "gated-books" not in server.requests[1].text
    assert "pictured-books" not in server.requests[1].text


@pytest.mark.full
def test_the_command_finds_a_data_set_and_builds_an_app_around_it(hub):
    with StandIn('{"searches": ["books"]}', '{"name": "ada/books"}', DESIGN) as server:
        model = ("--provider", "compatible", "--model", MODEL, "--base-url", server.base_url())
        proposal = repowright("find-data", "a reading list", *model).stdout
        assert "Licence: cc-by-4.0" in proposal
        assert "--dataset ada/books" in proposal
        options = ("--kind", "webapp", "--dataset", "ada/books", *model)
        _, outcome = as_json("build", "a reading list", *options, REPOWRIGHT_SANDBOX="none")
    [books] = outcome["data"]
    assert (books["plural"], books["loaded"], books["rejected"]) == ("Books", 60, 0)
    assert [column["type"] for column in books["columns"]] == ["text", "integer", "text"]
    assert any("cc-by-4.0" in note for note in outcome["notes"])
    assert "Book 3," in server.requests[2].text
    assert not any("Book 59" in request.text for request in server.requests)
