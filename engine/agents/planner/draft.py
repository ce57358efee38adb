"""A plan as a model gives it, with nothing checked but its shape. Also the call's schema."""

from typing import Literal

from ..forms import Loose, Text


class DraftFile(Loose):
    path: Text
    purpose: Text = ""
    interface: Text = ""
    imports: tuple[Text, ...] = ()
    lines: int = 80


class DraftNeed(Loose):
    text: Text
    quote: Text = ""
    met_by: tuple[Text, ...] = ()
    fixed: bool = False


class DraftEntry(Loose):
    style: Literal["command", "interactive", "server", "library"]
    module: Text
    arguments: tuple[Text, ...] = ()
    input: tuple[Text, ...] = ()
    path: Text = "/"


class DraftSetting(Loose):
    name: Text
    purpose: Text = ""
    example: Text = ""


class DraftService(Loose):
    name: Text
    fake: Text = ""


class Draft(Loose):
    title: Text = ""
    summary: Text = ""
    files: tuple[DraftFile, ...]
    requirements: tuple[DraftNeed, ...]
    services: tuple[DraftService, ...] = ()
    undelivered: tuple[Text, ...] = ()
    usage: Text = ""


class PythonDraft(Draft):
    entry: DraftEntry
    packages: tuple[Text, ...] = ()
    postgres: bool = False
    settings: tuple[DraftSetting, ...] = ()


class SiteDraft(Draft):
    element_ids: tuple[Text, ...] = ()


FORMS: dict[str, type[Draft]] = {"python": PythonDraft, "site": SiteDraft}
