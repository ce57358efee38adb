"""JSON objects in replies."""

import json
import random

import pytest
from pydantic import BaseModel, ConfigDict

from engine.agents.replies import read_json


class Planned(BaseModel):
    model_config = ConfigDict(extra="forbid")
    path: str
    lines: int = 0


class Plan(BaseModel):
    note: str = ""
    files: list[Planned]


PLAN = Plan(
    note="Run ```sh\nx {y}\n``` at http://localhost", files=[{"path": "a.py"}, {"path": "b"}]
)
JSON = PLAN.model_dump_json(indent=1)


@pytest.mark.parametrize(
    "reply",
    [
        JSON,
        f"Here is the {{plan}}:\n```json\n{JSON}\n```\nAn empty one is {{}}. Isn't it?",
        f'<think>{{"files": [</think>{JSON}',
        f'{{"files": []\n</think>\n{JSON}',
        "\ufeff" + JSON.replace("\n", "\r\n"),
        JSON.replace("a.py", "draft.py") + f"\nCorrected:\n{JSON}",
        f'{{"plan": {JSON}}}',
        "Sure. " + JSON.replace("},", "}") + " Enjoy!",
        JSON.replace("0\n", "0,\n"),
        JSON.replace("0\n", "0 // it's a guess }\n"),
        JSON.replace('"path"', "path"),
        JSON.replace("\\n", "\n"),
        repr(PLAN.model_dump()),
    ],
)
def test_wrapping_and_small_slips_are_forgiven(reply):
    assert read_json(reply, Plan) == PLAN


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ("I would rather not.", "no JSON object"),
        ('{"files": [{"path": "a.py"}, {"path": "b', "ends inside a value"),
        ('```json\n{"files": [{"path": "a.py"}\n```', "open brackets"),
        ('{"files": [{"path": "a.py"}}', "lacks a ]"),
        ('{"files": []}, "note": "lost"}', "too early"),
        ('{"files": [{"path": "a.py"}, ...]}', "faulty"),
        ('{"files": [], "note": }', "faulty"),
        ('{"files": ' + "[" * 5000 + "]" * 5000 + "}", "too deeply"),
        ('{"files": [{"lines": "x", "size": 1}]} or {}', r"(?s)files\.0\.path: Field required"),
        ('{"files": [{"path": "a", "lines": "x"}]}', r"files\.0\.lines: .*integer"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_incomplete_or_wrong_is_explained(reply, complaint):
    with pytest.raises(ValueError, match=complaint):
        read_json(reply, Plan)


def test_half_a_surrogate_pair_is_made_storable():
    assert read_json('{"note": "a\\ud83d", "files": []}', Plan).note == "a?"


@pytest.mark.parametrize("seed", range(20))
def test_any_object_is_read_whole_or_not_at_all(seed):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices([*"{}[]\"'\\,: \né", "```", "//", "/*", "..."], k=8))

    plan = Plan(note=text(), files=[Planned(path=text()) for _ in range(3)])
    source = json.dumps(plan.model_dump(), indent=chance.choice([None, 2]))
    assert read_json(f"```json\n{source}\n```", Plan) == plan
    for cut in range(len(source)):
        with pytest.raises(ValueError, match="again"):
            read_json(source[:cut], Plan)
