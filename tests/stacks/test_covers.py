import sys
from types import ModuleType
from xml.etree import ElementTree

import pytest

from engine.stacks.webapp.demo.backdrops import BACKDROPS
from engine.stacks.webapp.demo.examples import _cover
from tests.apps import tree_of


@pytest.mark.parametrize(
    ("written", "read"),
    [("⛺ 🌲 Lake", "emoji:⛺🌲 lake"), ("🌿 #2f6b4f", "emoji:🌿 #2f6b4f"), ("🌿 <b>", "emoji:🌿")],
)
def test_a_written_cover_is_read(written, read):
    assert _cover(written) == _cover(read) == read


def test_every_backdrop_is_drawn_and_text_stays_text(monkeypatch):
    tree = tree_of("shop")
    stored = ModuleType("server.models.stored_file")
    stored.StoredFile = stored.address_of = None
    monkeypatch.setitem(sys.modules, stored.__name__, stored)
    database = ModuleType("sqlalchemy")
    database.Connection = database.insert = None
    monkeypatch.setitem(sys.modules, "sqlalchemy", database)
    for name in ("scenes", "covers"):
        module = ModuleType(f"server.{name}")
        file = tree[f"app/backend/server/{name}.py"]
        exec(file.data, vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
    drawn = {module.draw(f"emoji:⛺👩‍🍳<b> {name}", seed) for name in BACKDROPS for seed in "ab"}
    assert len(drawn) == 2 * len(BACKDROPS)
    for svg in drawn:
        assert list(ElementTree.fromstring(svg).itertext()) == ["⛺", "👩‍🍳"]
