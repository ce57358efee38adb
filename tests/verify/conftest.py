from dataclasses import replace
from functools import cache

from engine.core.cancel import CancelToken
from engine.core.tree import File
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.reading import read_blueprint
from engine.verify import check_tree
from tests.conftest import FIXTURES

NOTES = Blueprint.model_validate(
    {
        "title": "Notes",
        "undelivered": ["Sending reminders"],
        "requirements": [{"id": "R1", "text": "People keep notes.", "quote": "keep notes"}],
        "entities": [
            {
                "id": "note",
                "name": "Note",
                "plural": "Notes",
                "access": "private",
                "fields": [
                    {"id": "title", "name": "Title", "type": "text", "required": True},
                    {"id": "stars", "name": "Stars", "type": "integer"},
                ],
            }
        ],
    }
)


@cache
def frame(name=None):
    """The tree of a fixture's blueprint; by default that of the smallest app with sign-in."""
    return render(read_blueprint((FIXTURES / name).read_bytes(), name) if name else NOTES)


def edited(tree, path, old, new):
    text = tree[path].data.decode()
    assert old in text, f"the frame's {path} has changed"
    return {**tree, path: replace(tree[path], data=text.replace(old, new, 1).encode())}


def appended(tree, path, text):
    return {**tree, path: replace(tree[path], data=tree[path].data + text.encode())}


def script(body):
    return File(f"#!/bin/sh\n{body}\n".encode(), executable=True)


def line_of(tree, path, text):
    return next(n for n, line in enumerate(tree[path].data.decode().split("\n"), 1) if text in line)


class Checked:
    def __init__(self, tree, settings, *, test=True):
        self.events = []
        self.evidence = check_tree(
            tree, settings=settings, notify=self._note, cancel=CancelToken(), test=test
        )
        self.report = self.evidence.report
        self.checks = {check.name: check for check in self.report.checks}

    def _note(self, kind, text, /, **data):
        self.events.append((kind, text, data))

    def expect(self, *, failed="", skipped=""):
        """Exactly these failed and were skipped, and the others passed."""
        wanted = dict.fromkeys(self.checks, "passed")
        wanted |= dict.fromkeys(failed.split(), "failed") | dict.fromkeys(
            skipped.split(), "skipped"
        )
        statuses = {name: check.status for name, check in self.checks.items()}
        assert statuses == wanted, "\n".join(self.said(name) for name in self.checks)
        return self

    def said(self, name):
        return "\n".join(str(finding) for finding in self.checks[name].findings)

    def about(self, name, path):
        return "\n".join(f.message for f in self.checks[name].findings if f.path == path)

    def places(self, name):
        return [(finding.path, finding.line) for finding in self.checks[name].findings]
