"""Sorts what a description asks for into requirements and what is not delivered."""

import re
from collections.abc import Iterator, Sequence

from ....stacks.webapp.blueprint import Blueprint, Entity, Requirement
from ... import wording
from ...prompts import prompt
from ...skimming import READABLE
from ...wording import line, plural, roots, stem
from ..coverage import Claim, uncovered
from ..draft import DraftEntity, DraftRequirement
from ..growing import changed
from . import grammars
from .access import asks_for_sign_in
from .limits import QUOTE_LENGTH, limits_met, passes_a_limit
from .looks import without_colour_wishes
from .questions import Questions

_ACCOUNTS = re.compile(r"\b(log|sign)s?[ -]?(in|up|out)|\bregist|\baccounts?\b", re.IGNORECASE)
_SIGNING_IN = "There is authentication: people register, and sign in."
_STOCK = "Add, find, change and delete"
# What every table does for its rows.
_KEEPING = (
    "add belong browse delete edit information keep list manage management one piece post publish "
    "record search section see show store track update view"
)
# Any account may be one of these. A teacher or a manager would need a role.
_ANYBODY = "anyone everybody everyone member people staff"


def ask_features(questions: Questions, answer: str) -> list[str]:
    """`answer` is the model's tables."""
    grammar = grammars.features(3 if len(questions.description) < 200 else 6)
    question = prompt("designer/small/features")
    reply = questions.ask_about_tables(grammar, "Listing the requirements", answer, question)
    return list(dict.fromkeys(row.strip("-., ") for row in reply.splitlines()))


def sorted_wishes(
    features: Sequence[str], description: str, tables: Sequence[DraftEntity]
) -> tuple[tuple[DraftRequirement, ...], tuple[str, ...]]:
    """The requirements, and the sentences of `undelivered`."""
    clauses = wording.clauses(description)
    requirements, undelivered = [], []
    for feature in features:
        quote, entities = _best_quote(feature, clauses), _tables_named(feature, tables)
        # With no quote the model made it up, and one that passes a limit is told later.
        if not quote or passes_a_limit(feature):
            continue
        if entities or _ACCOUNTS.search(feature):
            requirements.append(
                DraftRequirement(text=f"{feature}.", quote=quote, entities=entities)
            )
        elif not _tables_named(quote, tables):
            undelivered.append(f"No table was designed for “{quote}”.")
    served = {name for requirement in requirements for name in requirement.entities}
    requirements += [
        DraftRequirement(
            text=f"{_STOCK} {plural(table.name).lower()}.",
            quote=_best_quote(table.name, clauses),
            entities=(table.name,),
        )
        for table in tables
        if table.name not in served and stem(table.name) != "user"
    ]
    return tuple(requirements), tuple(undelivered)


def with_wishes_settled(app: Blueprint, description: str, lead: Entity | None) -> Blueprint:
    """Once the design is whole, it is known which wishes it meets."""
    clauses = wording.clauses(description)
    needs = [n for n in app.requirements if _is_stock(n) or not passes_a_limit(n.text, app)]
    if lead:
        needs.insert(0, _about_the_view(lead, clauses))
    asked = next(filter(asks_for_sign_in, clauses), "")
    if app.sign_in and asked and not any(_ACCOUNTS.search(need.text) for need in needs):
        needs.append(
            Requirement(id="R1", text=_SIGNING_IN, quote=line(asked), met_by=("accounts",))
        )
    limits = limits_met(clauses, app)
    # Its quotes are only guesses of plain code, so here a requirement's own words count.
    said = [*(need.text for need in needs if not _is_stock(need)), *limits, *app.undelivered]
    claims = [Claim(text, ()) for text in (*said, *map(_noun_and_verb, app.entities))]
    claims += [Claim(text, (), strict=True) for text in _parts_in_words(app)]
    left = uncovered(without_colour_wishes(description[:READABLE]), claims, _KEEPING, _ANYBODY)
    rest = [line(f"No requirement covers {', '.join(f'“{part}”' for part in left)}.")]
    return changed(
        app,
        requirements=[changed(need, id=f"R{number}") for number, need in enumerate(needs, 1)],
        undelivered=(*app.undelivered, *limits, *(rest if left else ())),
    )


def _noun_and_verb(table: Entity) -> str:
    """To apply is to add an application."""
    return f"{table.name} {table.name.replace('ication', 'y')}"


def _parts_in_words(app: Blueprint) -> Iterator[str]:
    """Each table with all that it has, and each figure or chart."""
    for table in app.entities:
        # An application that names a candidate and a job is how candidates apply for jobs.
        targets = {field.target for field in table.fields}
        links = (other.name for other in app.entities if other.id in targets)
        fields = (word for field in table.fields for word in (field.name, *field.choices))
        views = (view.type for view in table.views)
        yield " ".join([_noun_and_verb(table), *links, *fields, *views])
    for page in app.pages:
        for block in page.blocks:
            if block.type in ("figure", "chart"):
                total = "total" if block.type == "figure" else "chart"
                yield f"{page.title} {block.title} {total} {block.measure}"


def _is_stock(need: Requirement) -> bool:
    return need.text.startswith(_STOCK)


def _about_the_view(entity: Entity, clauses: Sequence[str]) -> Requirement:
    kind = entity.views[0].type
    where = "a kanban board, each in its column" if kind == "board" else "a calendar, on their days"
    return Requirement(
        id="R1",
        text=f"{entity.plural} are shown on {where}.",
        quote=_best_quote(kind, clauses),
        entities=(entity.id,),
        met_by=(f"view:{entity.id}.{kind}",),
    )


def _best_quote(feature: str, clauses: Sequence[str]) -> str:
    """The shortest clause with the most of the feature's words, if it has half of them."""
    wanted = roots(feature)
    short = [clause for clause in clauses if len(clause) <= QUOTE_LENGTH]
    best = max(short, key=lambda clause: (len(wanted & roots(clause)), -len(clause)), default="")
    return best if 2 * len(wanted & roots(best)) >= max(len(wanted), 1) else ""


def _tables_named(feature: str, tables: Sequence[DraftEntity]) -> tuple[str, ...]:
    """Those that it names in full; failing that in part, or by one of their fields."""
    said = roots(feature)
    named = [table.name for table in tables if said >= roots(table.name) != set()]
    hinted = [
        table.name
        for table in tables
        if any(said & roots(name) for name in (table.name, *(f.name for f in table.fields)))
    ]
    return tuple(named or hinted)
