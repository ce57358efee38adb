"""Gets tables from a small model, and sifts out what it writes once it has run out of ideas."""

import re
from collections.abc import Sequence
from functools import cache, partial

from ....core.errors import ReplyError
from ....core.events import Notify
from ...prompts import prompt
from ...wording import label, singular, stem, stems, words
from ..draft import DraftEntity, DraftField
from . import grammars
from .questions import Questions, worked_examples

_ATTEMPTS = 3
_SECOND_LOOKS = 2
_FEW = 3
# What follows a plural noun, and seldom a verb.
_PLURAL = re.compile(r"\b([a-z]{3,14}(?<![sui])s)(?=[,.:;]|$| (?:and|or|with)\b)", re.IGNORECASE)
# Who does what, at the very end: "… and guests book".
_LAST_DEED = re.compile(r"\band ([a-z]{3,14}(?<![sui])s(?: [a-z]+){1,5})\W*$", re.IGNORECASE)
_NOT_RECORDS = stems(
    "account button colour color detail dollar euro feature function functionality other page "
    "requirement thing user"
)
# A table whose name ends in one of these is a part of the screen, and one that starts so a deed.
_SCREENS = stems(
    "analytics app chart dashboard filter graph home login preview search statistics theme view"
)
_DEEDS = frozenset({"add", "browse", "create", "delete", "edit", "manage", "start", "update"})
# How a name ends, the types that a small model then gives wrongly, and the right one. Its notation
# has no email, phone or url: with fewer types to pick from, it picks better.
_HABITS = (
    (r"email|email address", "text", "email"),
    (r"phone|phone number|mobile", "text", "phone"),
    (r"url|website|link", "text", "url"),
    (r"description|notes?|comments?|message|content|body|bio|summary|details", "text", "longtext"),
    (r"instructions|ingredients|requirements|steps|rules", "text", "longtext"),
    (r"score|points|rating|quantity|count|year", "text money", "int"),
    (r"duration|(?:hours|minutes)(?: \w+ed| spent)?", "date datetime money", "float"),
    (r"amount|budget|balance|total", "text int float", "money"),
    (r"date|deadline|birthday|dob", "text", "date"),
    (r"birthday|dob|birth|birth date|due|due date|deadline", "datetime", "date"),
)
_IN_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "money": "an amount of money",
    "date": "a date, with no time",
}


def ask_tables(questions: Questions, notify: Notify) -> tuple[str, list[DraftEntity]]:
    """The model's own answer, for questions that follow on from it, and the sifted tables."""
    # A small model seldom stops by itself, and a short description gives it less to go on.
    grammar = grammars.tables(5 if len(questions.description) < 200 else 7)
    for attempt in range(_ATTEMPTS):
        reply = questions.ask_about_tables(grammar, "Designing the tables", attempt=attempt)
        tables = _sift(read_tables(reply), questions.description, notify)
        if _count(tables):
            return reply, tables
    raise ReplyError(
        f"{questions.model.name} found nothing to store for this description in {_ATTEMPTS} "
        "tries. Say, in English, what the app keeps records of, or choose a stronger model."
    )


def completed(
    tables: list[DraftEntity], questions: Questions, answer: str, notify: Notify
) -> list[DraftEntity]:
    """Thin tables are filled, missing ones added, and all are linked and typed."""
    ask_parent = cache(partial(_ask_parent, questions, answer))
    # Early, because a second look makes the server forget `answer`, which takes seconds to read.
    for index in _untied(tables):
        ask_parent(tables[index].name, _parents(tables, index))
    deeds = _of_last_deed(tables, questions, answer)
    tables = _with_missing(_second_look(tables, questions), questions)
    tables += [deed for deed in deeds if all(stem(t.name) != stem(deed.name) for t in tables)]
    for index in _untied(tables):
        table = tables[index]
        if parent := ask_parent(table.name, _parents(tables, index)):
            link = DraftField(name="_".join(words(parent)), type="ref")
            tables[index] = table.but(fields=(table.fields[0], link, *table.fields[1:]))
    return [_settled(table, tables, notify) for table in tables]


def _count(tables: list[DraftEntity]) -> int:
    return sum(stem(table.name) != "user" for table in tables)


def read_tables(reply: str) -> list[DraftEntity]:
    return [
        DraftEntity(name=singular(label(name)), fields=_read_fields(fields))
        for name, fields in re.findall(r"^(\w+): (.*)", reply, re.MULTILINE)
    ]


def _read_fields(text: str) -> tuple[DraftField, ...]:
    fields: dict[str, DraftField] = {}
    for name, type_, options in re.findall(r"(\w+) (\w+)(?:\(([^)]*)\))?", text):
        choices = tuple(map(label, options.split("|"))) if options else ()
        if name.endswith("_ref"):
            name, type_ = name.removesuffix("_ref"), "ref"
        fields.setdefault(name, DraftField(name=name, type=type_, choices=choices))
    return tuple(fields.values())


def _sift(tables: list[DraftEntity], description: str, notify: Notify) -> list[DraftEntity]:
    said = stems(description)
    examples = read_tables("\n".join(worked_examples("tables")[2::2]))
    kept: list[DraftEntity] = []
    dropped: dict[str, str] = {}
    for table in tables:
        name = words(table.name)
        is_asked_for = stems(table.name) <= said
        if any(stem(other.name) == stem(table.name) for other in kept):
            why = "it was designed twice"
        elif not is_asked_for and any(_is_leak(table, example) for example in examples):
            why = "it was copied from a worked example"
        elif stem(name[-1]) in _SCREENS or (name[0] in _DEEDS and len(name) > 1):
            why = "it is something to do or to look at, not a kind of record"
        elif (model := _echoed(table, kept)) and (len(name) > 1 or not is_asked_for):
            why = f"it only repeats {model.name}"
        else:
            kept.append(table)
            continue
        dropped.setdefault(table.name, why)
    for called, why in dropped.items():
        notify("mend", f"Left out a table called {called}: {why}.")
    return kept


def _columns(table: DraftEntity) -> set[str]:
    return {stem(field.name.removesuffix("_id")) for field in table.fields}


def _is_leak(table: DraftEntity, example: DraftEntity) -> bool:
    # A help desk has tickets too, but not with a concert's fields.
    shared = _columns(table) & _columns(example)
    return table.name == example.name and 2 * len(shared) > len(_columns(table))


def _echoed(table: DraftEntity, earlier: list[DraftEntity]) -> DraftEntity | None:
    """The earlier table that already has nearly all of this one's fields, options included."""

    def marks(of: DraftEntity) -> set[tuple[str, ...]]:
        return {(stem(field.name.removesuffix("_id")), *field.choices) for field in of.fields}

    own = marks(table)
    for other in earlier:
        if 5 * len(own & {*marks(other), (stem(other.name),)}) >= 4 * len(own):
            return other
    return None


def _second_look(tables: list[DraftEntity], questions: Questions) -> list[DraftEntity]:
    """Asks again for tables that came out thin or as copies: alone, there is nothing to copy."""
    poor = [
        index
        for index, table in enumerate(tables)
        if not _is_person(table) and (len(table.fields) < 3 or _echoed(table, tables[:index]))
    ]
    result = list(tables)
    for index in poor[:_SECOND_LOOKS]:
        table = tables[index]
        grammar = grammars.table([table.name])
        reply = questions.ask_about_tables(grammar, f"Designing the table {table.name}")
        links = [field for field in table.fields if field.type == "ref"]
        fields = {f.name: f for f in (*_read_fields(reply.partition(": ")[2]), *links)}
        result[index] = table.but(fields=tuple(fields.values()))
    return result


def _with_missing(tables: list[DraftEntity], questions: Questions) -> list[DraftEntity]:
    """Where nearly all went into one table, offers the description's plural nouns as others."""
    nouns = dict.fromkeys(singular(noun.lower()) for noun in _PLURAL.findall(questions.description))
    result = list(tables)
    for _ in range(_FEW - _count(tables)):
        taken = stems(" ".join(table.name for table in result)) | _SCREENS | _NOT_RECORDS
        if not (open_ := [noun for noun in nouns if stem(noun) not in taken]):
            break
        reply = questions.ask_about_tables(grammars.table(open_), "Looking for a missing table")
        for table in read_tables(reply):
            main = next(other for other in result if stem(other.name) != "user")
            # What had been a column of the main table belongs to one of its rows.
            if stem(table.name) in _columns(main) and stem(main.name) not in _columns(table):
                link = DraftField(name="_".join(words(main.name)), type="ref")
                table = table.but(fields=(link, *table.fields))
            result.append(table)
    return result


def _of_last_deed(
    tables: list[DraftEntity], questions: Questions, answer: str
) -> list[DraftEntity]:
    """The model often stops at the things that are named, before what people do with them."""
    deed = _LAST_DEED.search(questions.description)
    if not deed or _count(tables) >= _FEW:
        return []
    grammar = grammars.table_under(_parents(tables, len(tables)))
    question = prompt("designer/small/deed", deed=deed[1])
    reply = questions.ask_about_tables(grammar, "Recording what people do", answer, question)
    return [table for table in read_tables(reply) if not _echoed(table, tables)]


def _links(table: DraftEntity, tables: Sequence[DraftEntity]) -> list[DraftField]:
    others = {stem(other.name) for other in tables} - {"user", stem(table.name)}
    return [
        field
        for field in table.fields
        if stem(name := field.name.removesuffix("_id")) in others
        and name == singular(name)
        and (field.type == "ref" or name != field.name)
    ]


def _untied(tables: list[DraftEntity]) -> list[int]:
    """Those that nothing ties to the others, and that may have a parent. People stand alone."""
    linked = {stem(f.name.removesuffix("_id")) for t in tables for f in _links(t, tables)}
    return [
        index
        for index, table in enumerate(tables)
        if not (_links(table, tables) or stem(table.name) in {*linked, "user"} or _is_person(table))
        and _parents(tables, index)
    ]


def _parents(tables: list[DraftEntity], index: int) -> tuple[str, ...]:
    return tuple(other.name for other in tables[:index] if stem(other.name) != "user")


def _ask_parent(questions: Questions, answer: str, table: str, parents: tuple[str, ...]) -> str:
    lead = f"Each {table} belongs to "
    reply = questions.ask_about_tables(
        grammars.one_of([*(f"one {parent}" for parent in parents), "no other table"], lead),
        f"Linking the table {table}",
        answer,
        prompt("designer/small/parent", table=table),
    )
    parent = reply.removeprefix(f"{lead}one ")
    return parent if parent in parents else ""


def _is_person(table: DraftEntity) -> bool:
    return not _columns(table).isdisjoint({"email", "phone"})


def _settled(table: DraftEntity, tables: list[DraftEntity], notify: Notify) -> DraftEntity:
    """Fills in what the short notation leaves unsaid: targets, and what is required."""
    later = tables[tables.index(table) + 1 :]
    # "hive_id" in Apiary is one link said twice, if Hive also has an apiary.
    mirrored = {stem(other.name) for other in later if stem(table.name) in _columns(other)}
    fields = [
        _typed(field, table, notify)
        for field in table.fields
        if stem(field.name.removesuffix("_id")) not in mirrored
    ]
    mine = [field for field in fields if field.name in ("user", "user_id")]
    if mine and stem(table.name) != "user":
        fields = [field for field in fields if field not in mine]
        notify("mend", f"Left out “User” in {table.name}: the app records who adds each row.")
    names = [field.name for field in fields]
    if "date" in names and "time" in names:
        fields = [f.but(type="datetime") if f.name == "date" else f for f in fields]
        del fields[names.index("time")]
        notify("mend", f"“Date” in {table.name} also holds the time, so “Time” was left out.")
    first = next((f for f in fields if not f.name.endswith("id") or f.type == "ref"), None)
    essential = [first, *_links(table.but(fields=tuple(fields)), tables)[:1]]
    for index, field in enumerate(fields):
        if field in essential or field.name in ("name", "title", "status"):
            fields[index] = field.but(required=True)
    return table.but(fields=tuple(fields))


def _typed(field: DraftField, table: DraftEntity, notify: Notify) -> DraftField:
    if stem(field.name) == stem(f"{table.name} id"):
        return field.but(type="int")  # the row's own key, which mending then takes out
    if field.type == "ref":
        return field.but(target=label(field.name.removesuffix("_id")))
    name = " ".join(words(field.name))
    for ending, wrong, right in _HABITS:
        if field.type in wrong.split() and re.search(rf"\b(?:{ending})$", name):
            # The first text of a table names its rows, so it has to stay short.
            if right == "longtext" and field == table.fields[0]:
                return field
            if field.type != "text":
                notify("mend", f"“{label(name)}” in {table.name} is stored as {_IN_WORDS[right]}.")
            return field.but(type=right)
    return field
