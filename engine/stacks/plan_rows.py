"""The plan of a Python project or a site as editable rows, and back."""

from collections.abc import Mapping

from pydantic import ValidationError

from ..core.errors import InputError
from .plan import Plan, PlannedFile, Requirement
from .python.packages import name_of, requirement
from .rows import (
    LONGEST_SENTENCE,
    WHOLE,
    Remarks,
    Reviewed,
    Row,
    Rows,
    Sort,
    is_reworded,
    need_problems,
    new_need,
    of_sort,
    text_problem,
)

_LONGEST_TITLE = 80


def rows_of(plan: Plan) -> Rows:
    return (
        Row(sort="title", name=plan.title),
        *(Row(sort="need", id=n.id, name=n.text, about=n.quote) for n in plan.requirements),
        *(Row(sort="file", id=file.path, name=file.purpose) for file in plan.files),
        *(Row(sort="package", id=str(n), name=line) for n, line in enumerate(plan.packages)),
    )


def added(plan: Plan, rows: Rows, sort: Sort, name: str) -> Rows:
    if sort == "need":
        return (*rows, new_need(rows, name))
    if sort == "package" and plan.kind == "python":
        return (*rows, Row(sort=sort, id=str(len(of_sort(rows, sort))), name=name, new=True))
    raise InputError(f"A {sort} cannot be added to this plan. Add a requirement that needs it.")


def applied(plan: Plan, rows: Rows) -> Reviewed[Plan]:
    before = {row.key: row for row in rows_of(plan)}
    said = Remarks(problems=_problems(plan, rows, before))
    sound = (before.get(row.key) if row.key in said.problems else row for row in rows)
    kept = tuple(row for row in sound if row and not row.removed)
    files = _files(plan, kept, said)
    needs = _needs(plan, kept, before, said)
    if plan.requirements and not needs:
        said.problems[WHOLE] = "No requirement is left, so there is nothing to build. Add one."
    changes = {
        "title": of_sort(kept, "title")[0].name,
        "files": files,
        "requirements": needs,
        "packages": [row.name for row in of_sort(kept, "package")],
    }
    try:
        design = Plan.model_validate({**dict(plan), **changes})
    except ValidationError:
        said.problems.setdefault(WHOLE, "A project needs at least one file. Put one back.")
        return Reviewed(plan, said)
    asked = tuple(row.id for row in of_sort(kept, "need") if is_reworded(row, before))
    return Reviewed(design, said, asked)


def _problems(plan: Plan, rows: Rows, before: Mapping[str, Row]) -> dict[str, str]:
    stem = plan.entry.module.replace(".", "/") if plan.entry else ""
    starts = (f"{stem}.py", f"{stem}/__main__.py", f"{stem}/__init__.py") if stem else ()
    packages = [name_of(row.name) for row in of_sort(rows, "package") if not row.removed]

    def problem(row: Row) -> str:
        if row.removed:
            is_start = row.sort == "file" and row.id in (starts or ("index.html",))
            return "The project starts from this file, so it must stay." if is_start else ""
        if row.sort == "title":
            return text_problem(row.name, _LONGEST_TITLE)
        if row.sort == "file":
            return text_problem(row.name, LONGEST_SENTENCE, "a few words on what it is for")
        if row.sort == "package" and (len(row.name) > 200 or not requirement(row.name)):
            return "Write one package by its name, such as requests or requests>=2.32."
        if row.sort == "package" and packages.count(name_of(row.name)) > 1:
            return "This package is listed twice. Remove one."
        if row.sort == "need" and len(row.id) > len("R999"):
            return "The plan has run out of numbers for requirements. Reword one instead."
        return ""

    found = {row.key: problem(row) for row in rows if row != before.get(row.key)}
    return {**need_problems(rows, before), **{key: text for key, text in found.items() if text}}


def _files(plan: Plan, kept: Rows, said: Remarks) -> list[PlannedFile]:
    purposes = {row.id: row.name for row in of_sort(kept, "file")}
    gone = {file.path for file in plan.files} - set(purposes)
    files = []
    for file in plan.files:
        if file.path in gone:
            continue
        if lost := [path for path in file.imports if path in gone]:
            said.note(f"{file.path} is written without {', '.join(lost)}, which it was to use.")
        imports = tuple(path for path in file.imports if path not in gone)
        files.append(file.model_copy(update={"purpose": purposes[file.path], "imports": imports}))
    return files


def _needs(plan: Plan, kept: Rows, before: Mapping[str, Row], said: Remarks) -> list[Requirement]:
    gone = {file.path for file in plan.files} - {row.id for row in of_sort(kept, "file")}
    old = {need.id: need for need in plan.requirements}
    needs = []
    for row in of_sort(kept, "need"):
        if is_reworded(row, before):
            needs.append(Requirement(id=row.id, text=row.name, quote=row.name))
        elif lost := gone & {place.partition(":")[0] for place in old[row.id].met_by}:
            said.drop(row.key, f"The requirement “{row.name}”", f"it needs {min(lost)}")
        else:
            needs.append(old[row.id])
    return needs
