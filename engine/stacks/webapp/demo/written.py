"""Reads the demo rows that a model wrote, and makes the app's demo.json of them."""

import json

from ....core.report import Finding
from ..names import NamedApp
from .data import demo_data

PATH = "app/database/demo.json"


def inspect_demo(text: str, app: NamedApp) -> list[Finding]:
    """What cannot be mended safely."""
    try:
        json.loads(text)
    except ValueError as error:
        return [Finding(path=PATH, message=f"It is not JSON: {error}")]
    return []


def completed(text: str, app: NamedApp) -> str:
    """The app's demo.json."""
    return f"{json.dumps(demo_data(app), indent=2, ensure_ascii=False)}\n"
