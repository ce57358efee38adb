"""A small model plans one file, under a grammar. Each of its functions is a requirement."""

import keyword
import re
import shlex
from collections.abc import Sequence

from ...core.brief import Brief
from ...core.errors import ReplyError
from ...core.events import Notify
from ...llm import Model
from ..prompts import by_example
from ..skimming import READABLE, read_start
from ..wording import clauses, line, roots
from .draft import Draft, DraftEntry, DraftFile, DraftNeed, PythonDraft, SiteDraft

_COMMON = r"""
title ::= "Name: " [A-Z0-9] [A-Za-z0-9 -]{2,39} "\n"
function ::= "Function: " name "(" (name (", " name){0,3})? ") - " [A-Z] [^\n`]{8,140} "\n"
name ::= [a-z] [A-Za-z0-9_]{0,29}
"""
_GRAMMARS = {
    "python": r"""root ::= title function{1,4} ("Library." | "Run: python main.py " [^\n`]{1,60})"""
    + _COMMON,
    "site": r"""root ::= title control{0,5} function{0,3} "Shows: " [^\n`]{3,120}
control ::= ("Button" | "Field") ": " [A-Za-z0-9] [A-Za-z0-9 ]{0,23} "\n"
"""
    + _COMMON,
}
_FUNCTION = re.compile(r"^Function: (\w+)\((.*?)\) - (.*)", re.MULTILINE)
# They say what form the project takes, which no requirement needs to repeat.
_FORM_WORDS = roots(
    "python library module function script program tool command line page web simple small that "
    "which write make build create please given tell whether find print show calculate compute"
)
_LIBRARY_WORDS = roots("library function module package class")


def draft_by_example(brief: Brief, kind: str, model: Model, notify: Notify) -> Draft:
    start, unread = read_start(brief.text, notify)
    answer = model.ask(
        by_example(f"small/plan_{kind}", line(start, READABLE)),
        purpose="Planning the program" if kind == "python" else "Planning the page",
        max_tokens=600,
        grammar=_GRAMMARS[kind],
    )
    path = "main.py" if kind == "python" else "index.html"
    functions = {
        name: (parameters, line(does))
        for name, parameters, does in _FUNCTION.findall(answer)
        if name != "main" and not keyword.iskeyword(name)
    }
    parts = clauses(start)
    needs = [
        DraftNeed(text=does, quote=_nearest(f"{name} {does}", parts), met_by=(f"{path}:{name}",))
        for name, (_, does) in functions.items()
    ]
    signatures = [f"{name}({given}): {does}" for name, (given, does) in functions.items()]
    title, last = answer.partition("\n")[0].removeprefix("Name: "), answer.rpartition("\n")[2]
    undelivered = [*unread, *_left_out(parts, answer)]
    common = {"title": title, "undelivered": undelivered}
    if kind == "site":
        controls = list(dict.fromkeys(re.findall(r"^(?:Button|Field): .*\w", answer, re.MULTILINE)))
        if not needs:
            shown = line(last.removeprefix("Shows: "))
            needs = [DraftNeed(text=f"It shows: {shown}", quote=_nearest(shown, parts), fixed=True)]
        page = DraftFile(
            path=path, purpose=title, interface="\n".join([*controls, *signatures, last])
        )
        return SiteDraft.model_validate({**common, "files": [page], "requirements": needs})
    if not needs:
        raise ReplyError(f"{model.name} planned no function. Choose a stronger model.")
    entry, usage = DraftEntry(style="library", module="main"), "Import its functions from main.py."
    if last.startswith("Run: "):
        entry = DraftEntry(style="command", module="main", arguments=_arguments(last))
        usage = f"scripts/start {shlex.join(entry.arguments)}"
        call = f"python main.py {shlex.join(entry.arguments)}"
        signatures.append(f"main(): Reads sys.argv and prints the result, as in: {call}")
        text = "Run as a command, it prints the result."
        needs.append(DraftNeed(text=text, quote=parts[0], met_by=("main.py:main",)))
    elif not roots(start) & _LIBRARY_WORDS:
        undelivered.append("It is a library of functions, with no command to run.")
    program = DraftFile(path=path, purpose=title, interface="\n".join(signatures))
    return PythonDraft.model_validate(
        {**common, "files": [program], "requirements": needs, "entry": entry, "usage": usage}
    )


def _arguments(run: str) -> tuple[str, ...]:
    given = run.removeprefix("Run: python main.py ")
    try:
        return tuple(shlex.split(given))
    except ValueError:
        return tuple(given.split())


def _nearest(text: str, parts: Sequence[str]) -> str:
    best = max(parts, key=lambda part: len(roots(text) & roots(part)), default="")
    return best if roots(text) & roots(best) else ""


def _left_out(parts: Sequence[str], answer: str) -> list[str]:
    """A small model drops wishes without a word, so each is looked for in what it planned."""
    planned = roots(answer.partition("\n")[2]) | _FORM_WORDS
    wishes = (wish for part in parts for wish in re.split(r" (?:and|or|with) ", part))
    return [
        f"The plan may not cover “{wish}”."
        for wish in wishes
        if 3 * len(roots(wish) - planned) > len(roots(wish) - _FORM_WORDS)
    ]
