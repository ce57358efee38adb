import json
import shlex
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from engine.core.errors import InputError
from engine.preview.command import split
from engine.preview.problems import MAX_DETAILS, MAX_PROBLEMS, Problems, of_page
from engine.preview.shelf import Shelf, fitting, schema_of
from engine.preview.state import Problem
from engine.preview.traffic import Traffic
from engine.store.tables import blobs
from tests.preview.showing import Stored, files


def schema(*migrations):
    return schema_of(files({f"app/database/migrations/versions/{m}.py": m for m in migrations}))


def test_the_data_of_the_closest_earlier_shape_is_preferred():
    saved = [schema("a"), schema("a", "other"), schema("a", "b", "c"), schema("a", "b")]
    assert fitting(saved, schema("a", "b")) == [schema("a", "b"), schema("a")]
    assert fitting(saved, schema("rewritten")) == []


def test_a_replaced_copy_leaves_nothing_behind_and_takes_nothing_from_others(settings):
    project = Stored(settings, "site")
    one, other = (Shelf(project.database, p.id) for p in (project, Stored(settings, "site")))
    other.save(schema("a"), b"same")
    for data in (b"same", b"second", b"third"):
        one.save(schema("a"), data)
    one.save(schema("a", "b"), b"later")
    assert one.databases() == [schema("a", "b"), schema("a")]
    assert one.get(schema("a")) == b"third"
    one.empty()
    assert (one.databases(), other.get(schema("a"))) == ([], b"same")
    with project.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(blobs)) == 1


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)))
def test_arguments_are_split_as_a_shell_would(words):
    assert split(shlex.join(words)) == words


@pytest.mark.parametrize("arguments", ["it's", "a\\", "a\0", "\ud800", "a" * 4001])
def test_arguments_that_cannot_be_passed_on_are_refused(arguments):
    with pytest.raises(InputError):
        split(arguments)


@given(st.binary(max_size=40) | st.sampled_from([b"[" * 9000, b"[]", b'{"version":"v","text":1}']))
def test_a_report_that_is_not_ours_is_dropped(sent):
    assert of_page(sent, "v") is None


def test_reports_are_bounded_and_belong_to_their_version():
    sent = json.dumps({"version": "v", "page": "/", "text": "\x1b[31m\ud800a\n" * 4000}).encode()
    assert of_page(sent, "later") is None
    details = of_page(sent, "v").details
    assert len(details.encode()) <= MAX_DETAILS + 2 and "\x1b" not in details
    problems = Problems(Problem(what="", details=f"{n // 2}\nat {n}") for n in range(100))
    assert [p.details[0] for p in problems.all()] == [str(n) for n in range(MAX_PROBLEMS)]


def test_a_write_waits_for_the_hand_over_and_a_read_does_not():
    traffic, order = Traffic(), []

    def write():
        with traffic.passing(writing=True):
            order.append("write")

    traffic.hold()
    (writer := threading.Thread(target=write)).start()
    writer.join(0.05)
    with traffic.passing(writing=False):
        order.append("read")
    traffic.release()
    writer.join()
    assert order == ["read", "write"] and traffic.changed
