"""Reading attached files, and what an owner keeps."""

import csv
import json
import re
from contextlib import suppress
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import SecretStr

from engine.core.brief import MAX_ATTACHMENT_BYTES, Brief
from engine.core.errors import InputError
from engine.core.models import ModelChoice
from engine.core.settings import load_settings
from engine.core.tree import checked_path
from engine.deliver.archive import unpack
from engine.runs import Request, Runs, build, open_runs
from engine.runs.attachments import read_all
from tests.attached import SVG, image, pdf
from tests.driving import JOB_BOARD
from tests.standins import MODEL, StandIn
from tests.tally import BRIEF, Cast

TABLE = 'Name,City,Note\nZoë,Köln,"tea, no milk"\nRené,Besançon,café\n'


def read(*file):
    return read_all([file])[0]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.encode("utf-16-le"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        "Name;City;Note\nZoë;Köln;tea, no milk\nRené;Besançon;café".encode(),
        "sep=;\nName;City;Note\nZoë;Köln;tea, no milk\nRené;Besançon;café".encode(),
        "Name\tCity\tNote\nZoë\tKöln\ttea, no milk\n\nRené\tBesançon\tcafé\n\t\t\n".encode(),
        f"Our guests\n\n{TABLE}".encode(),
        ";Guests;;\n;;;\n;Name;City;Note\n;Zoë;Köln;tea, no milk\n;René;Besançon;café".encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    reading = read("guests.csv", saved)
    assert reading.data.decode() == TABLE
    assert reading.shown.decode().endswith(TABLE)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Список гостей нашего праздника, с адресами и телефонами.", "cp1251"),
        ("図書館の本を貸し出すためのアプリを作ってください。", "cp932"),
        ("Preise in € – für „Gäste“", "cp1252"),
    ],
)
def test_text_in_an_old_code_page_is_read(text, encoding):
    assert read("notes.txt", text.encode(encoding)).shown.decode() == text


def test_a_list_of_one_column_loses_no_row():
    names = "Name\nAda\nLovelace, Ada\nBob\nCy\n"
    assert read("names.csv", names.encode()).data.decode().splitlines()[:2] == ["Name", "Ada"]


def test_a_model_gets_a_sample_of_long_data_and_the_project_all():
    rows = "id,name\n" + "".join(f"{n},guest {n}\n" for n in range(500))
    table = read("guests.csv", rows.encode())
    assert table.data.decode() == rows
    assert "500 rows" in table.shown.decode()
    assert len(table.shown) < 300
    listed = read("guests.json", json.dumps({"guests": list(range(500))}).encode("utf-16"))
    assert json.loads(listed.data.decode())["guests"][-1] == 499
    assert json.loads(listed.shown) == {"guests": [0, 1, 2, 3, 4, "… and 495 more"]}


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_that_opens_with_no_password_gives_its_words(password):
    reading = read("Spec.PDF", pdf("Loans last a week.", "Fines grow.", password=password))
    assert (reading.use, reading.shown) == ("document", b"Loans last a week.\n\nFines grow.")


@pytest.mark.parametrize(
    ("name", "contents", "use", "stored"),
    [
        ("Our Logo (final).PNG", image((900, 700)), "logo", "our-logo-final.png"),
        ("a.jpeg", image(format="JPEG"), "logo", "a.jpg"),
        ("b.png", image(format="WEBP"), "logo", "b.webp"),
        ("c.gif", image(format="GIF"), "logo", "c.gif"),
        ("d.png", image((900, 700), mode="RGBA"), "logo", "d.png"),
        ("IMG_1.png", image((900, 700)), "mockup", "img_1.png"),
        ("sketch.png", image(), "mockup", "sketch.png"),
        ("design.svg", SVG, "logo", "design.svg"),
        ("team photo.svg", SVG, "picture", "team-photo.svg"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_gets_a_likely_use_and_its_true_ending(name, contents, use, stored):
    reading = read(name, contents)
    assert (reading.use, reading.name, reading.data) == (use, stored, contents)


def test_a_mockup_is_shown_upright_and_small_enough():
    turned = Image.Exif()
    turned[0x0112] = 6
    shown = read("a.jpg", image((2000, 100), "JPEG", exif=turned), "mockup").shown
    with Image.open(BytesIO(shown)) as picture:
        assert (picture.format, picture.size) == ("PNG", (78, 1568))


def test_there_is_one_logo_and_no_two_files_share_a_name():
    readings = read_all([("x/logo.svg", SVG), ("..\\LOGO.svg", SVG), ("logo.svg", SVG, "logo")])
    assert [(reading.name, reading.use) for reading in readings] == [
        ("logo.svg", "picture"),
        ("logo-2.svg", "picture"),
        ("logo-3.svg", "logo"),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("a.txt", b"a")] * 11, "the limit is 10"),
        ([("a.txt", b"a" * (MAX_ATTACHMENT_BYTES + 1))], "limit of 10 MB"),
        ([("a.docx", b"PK")], "Save a document as PDF"),
        ([("a.md", b"")], "is empty"),
        ([("a.md", b"\xef\xbb\xbf \n")], "is empty"),
        ([("a.txt", image())], "does not hold text"),
        ([("a.csv", b",,\n,,\n")], "no rows"),
        ([("a.json", b'{\n"a": }')], "not valid JSON: line 2"),
        ([("a.json", b"[" * 100_000)], "nested too deeply"),
        ([("a.pdf", pdf("Secret", password="pass"))], "protected by a password"),
        ([("a.pdf", pdf(""))], "seems to be scanned"),
        ([("a.pdf", pdf(*[""] * 201))], "201 pages"),
        ([("a.pdf", b"%PDF-1.7 and no more")], "damaged"),
        ([("a.png", image()[:-60])], "damaged"),
        ([("a.svg", b"<html></html>")], "not an SVG image"),
        ([("a.svg", SVG, "mockup")], "cannot be used in that way"),
        ([("a.svg", SVG, "logo")] * 2, "Only one image"),
        ([("a.png", image(), "mockup")] * 5, "the limit is 4"),
        ([Path("absent.txt")], "Check the path"),
        ([Path()], "is not a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(files, message):
    with pytest.raises(InputError, match=message):
        read_all(files)


def test_an_image_of_too_many_pixels_is_refused():
    out = BytesIO()
    Image.new("1", (8000, 7000)).save(out, "PNG", compress_level=1)
    with pytest.raises(InputError, match="50 million pixels"):
        read("a.png", out.getvalue())


@settings(max_examples=40)
@given(st.text(max_size=30))
def test_any_name_becomes_a_safe_one(name):
    safe = read(f"{name}.txt", b"words").name
    assert re.fullmatch(r"[a-z0-9_][a-z0-9_-]*\.txt", checked_path(safe))


_CELLS = st.text('abé ,;"\n', max_size=6).map(lambda cell: f"x{cell}y")


@settings(max_examples=40)
@given(st.lists(st.lists(_CELLS, min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t"))
def test_no_cell_of_a_table_is_changed(rows, delimiter):
    table, out = [["one", "two", "three"], *rows], StringIO()
    csv.writer(out, delimiter=delimiter).writerows(table)
    copy = read("a.csv", out.getvalue().encode()).data.decode()
    assert list(csv.reader(StringIO(copy))) == table


@settings(max_examples=40)
@given(st.binary(max_size=60), st.sampled_from(["txt", "csv", "json", "pdf", "png", "svg"]))
def test_any_bytes_are_read_as_text_or_refused(contents, ending):
    with suppress(InputError):
        assert "\0" not in read(f"a.{ending}", contents).shown.decode()


def test_beside_a_blueprint_only_what_needs_no_model_is_taken():
    assert read_all([("a.png", image((900, 700)))], with_model=False)[0].use == "logo"
    with open_runs() as runs:
        with pytest.raises(InputError, match=r"No model reads spec\.md"):
            runs.start(Request(blueprint=JOB_BOARD, attachments=[("spec.md", b"Words")]))
        assert not runs.history(1)


def test_instructions_and_the_model_are_kept_per_owner_and_no_secret_is():
    brief = Brief(description="a shop")
    choice = ModelChoice(provider="compatible", model="m", base_url="http://127.0.0.1:9220/v1")
    with open_runs() as runs:
        kept = runs.preferences
        kept.keep_instructions(" Use euros.\r\n")
        with pytest.raises(InputError, match="limit is 4,000"):
            kept.keep_instructions("x" * 4001)
        assert kept.complete(brief, Request()).instructions == "Use euros."
        assert kept.complete(brief, Request(instructions="")).instructions == ""
        kept.keep_model(Request(choice=choice, key=SecretStr("sk-secret"), max_tokens=9))
        assert kept.model() == Request(choice=choice, max_tokens=9)
        wrong = choice.model_copy(update={"base_url": "http://me:sk-secret@127.0.0.1:9220"})
        kept.keep_model(Request(choice=wrong))
        assert kept.model().choice.base_url is None
    other = Runs(load_settings(), owner="another")
    try:
        assert (other.preferences.instructions(), other.preferences.model()) == ("", Request())
    finally:
        other.close()
    assert not any(b"sk-secret" in path.read_bytes() for path in Path("home").glob("store*"))


@pytest.mark.full
def test_a_python_project_gets_its_files_and_every_role_is_told(monkeypatch):
    monkeypatch.setenv("REPOWRIGHT_SANDBOX", "none")
    cast, logo = Cast(), image()
    Path("logo.png").write_bytes(logo)
    with StandIn(cast) as server:
        request = Request(
            description=BRIEF,
            choice=ModelChoice(provider="compatible", model=MODEL, base_url=server.base_url()),
            attachments=[Path("logo.png"), ("Guests.csv", TABLE.encode("utf-16"))],
            instructions="Use British spelling.",
        )
        outcome = build(request, Path("out"), lambda event: None)
    built = unpack(Path(outcome.zip).read_bytes())
    assert built["assets/logo.png"].data == logo
    assert built["data/guests.csv"].data.decode() == TABLE
    assert all("Use British spelling." in asked.text for asked in server.requests)
    assert all("`data/guests.csv`" in cast.prompts[role][0] for role in ("planner", "writer", "qa"))
