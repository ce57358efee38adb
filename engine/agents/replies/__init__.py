"""Reading what a model wrote. Pure functions: lenient about form, strict about completeness."""

from .changes import Change, Delete, Edit, Reading, Whole
from .editing import EditError, replace_once, resolve
from .elisions import elision
from .joining import join
from .objects import read_json
from .reading import read_reply

__all__ = [
    "Change",
    "Delete",
    "Edit",
    "EditError",
    "Reading",
    "Whole",
    "elision",
    "join",
    "read_json",
    "read_reply",
    "replace_once",
    "resolve",
]
