"""A small Python project, and a scripted model that plays each role in building it."""

import json
import threading

BRIEF = "A command that sums numbers and finds their mean"
PLAN = {
    "title": "Tally",
    "summary": "Sums numbers.",
    "usage": "scripts/start 1 2 3",
    "files": [
        {
            "path": "tally/core.py",
            "purpose": "The sums.",
            "interface": "total(numbers) -> float; mean(numbers) -> float",
            "lines": 200,
        },
        {
            "path": "tally/__main__.py",
            "purpose": "The command.",
            "interface": "main() prints the total",
            "imports": ["tally/core.py"],
            "lines": 200,
        },
    ],
    "requirements": [
        {"text": "It sums.", "quote": "sums numbers", "met_by": ["tally/core.py:total"]},
        {"text": "It averages.", "quote": "their mean", "met_by": ["tally/core.py:mean"]},
    ],
    "entry": {"style": "command", "module": "tally", "arguments": ["1", "2"]},
}
CORE = """def total(numbers: list[float]) -> float:
    return sum(numbers)


def mean(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)
"""
WRONG_CORE = CORE.replace("/ len(numbers)", "/ 2")
MAIN = """import sys

from tally.core import total


def main() -> None:
    print(total([float(word) for word in sys.argv[1:]]))


if __name__ == "__main__":
    main()
"""
TESTS = """from tally.core import mean, total


def test_r1_sums():
    assert total([1, 2]) == 3


def test_r2_averages():
    assert mean([1, 2, 6]) == 3
"""
_OPENINGS = {
    "choose the `kind`": "triage",
    "You plan a": "planner",
    "You write some files": "writer",
    "disputes one": "referee",
    "You are QA.": "qa",
    "You repair a": "repair",
}


def file(path, text):
    return f'<file path="{path}">\n{text}</file>\n'


def edit(path, old, new):
    return (
        f'<edit path="{path}">\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n</edit>\n'
    )


def role_of(request):
    return next(role for words, role in _OPENINGS.items() if words in request.text)


class Cast:
    """Answers a stand-in's requests by role. Each role's last reply repeats."""

    def __init__(self, core=CORE, tests=TESTS, **replies):
        self.files = {"tally/core.py": core, "tally/__main__.py": MAIN}
        self.replies = {
            "triage": ['{"kind": "python"}'],
            "planner": [json.dumps(PLAN)],
            "qa": [file("tests/test_acceptance.py", tests)],
            **replies,
        }
        self.prompts = {role: [] for role in _OPENINGS.values()}
        self._lock = threading.Lock()

    def __call__(self, request):
        role = role_of(request)
        with self._lock:
            self.prompts[role].append(request.text)
            asked = len(self.prompts[role])
        if role not in self.replies and role == "writer":
            wanted = request.text.partition("# Write these")[2]
            return "".join(file(p, text) for p, text in self.files.items() if f"## {p}" in wanted)
        return self.replies[role][min(asked, len(self.replies[role])) - 1]
