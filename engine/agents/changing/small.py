"""A small model changes a web app by narrow questions, one wish at a time."""

import re

from ...core.tree import Tree
from ...stacks.webapp.blueprint import Blueprint, Requirement
from ...stacks.webapp.blueprint.coherence import has_part
from ..asking import Asked
from ..designer.growing import changed, explained
from ..designer.product import MAX_LISTED
from ..tasks import Crew
from ..team.members import FRONTEND, backend_member
from ..wording import (
    find_quote,
    line,
)
from .answers import next_id
from .design import edited
from .impacts import hitting, impacts_of
from .orders import Revised
from .questions import VERBS, Edit, Questions, UnmetError

_MOST_WISHES = 4
_LONGEST_WISH = 300
_BETWEEN_WISHES = re.compile(
    rf"[.!?;]\s+|\n|(?:,\s*|\s+)(?:and |then |also )+(?=(?:{VERBS})\b)|,\s*(?=(?:{VERBS})\b)",
    re.I,
)


def revise_by_questions(asked: Asked, old: Blueprint, tree: Tree, crew: Crew) -> Revised:
    if asked.details:
        why = "The built-in model cannot fix errors in a web app. A hosted model can."
        return Revised(blueprint=old, summary=why, declined=True)
    code = [
        tree[path].data.decode(errors="replace")
        for member in (FRONTEND, backend_member(old))
        for path in member.files(tree)
        if tree[path].origin == "agent"
    ]
    wishes = [w for part in _BETWEEN_WISHES.split(asked.request) if (w := line(part).strip(" .!"))]
    app, done, unmet = old, [], []
    for number, wish in enumerate(wishes):
        try:
            if number >= _MOST_WISHES or len(wish) > _LONGEST_WISH:
                raise UnmetError(
                    f"The built-in model takes up to {_MOST_WISHES} short wishes at once"
                )
            edit = Questions(wish, app, crew).edit()
            new = _applied(edit, app, old, wish)
            if edit.patch.get("entities") and hitting(impacts_of(app, new), code):
                raise UnmetError("It would break custom code, which the built-in model cannot mend")
            done.append(edit.summary if new != app else f"“{wish}” is already so.")
            app = new
        except UnmetError as why:
            unmet.append(line(f"“{line(wish, 200)}” was not done. {why}."))
    advice = ["A hosted model can do more."] if unmet else []
    summary = line(" ".join([*done, *unmet, *advice]), 2000)
    if app == old:
        return Revised(blueprint=old, summary=summary, declined=bool(unmet))
    listed = [*app.undelivered, *(text for text in unmet if text not in app.undelivered)]
    return Revised(blueprint=changed(app, undelivered=listed[-MAX_LISTED:]), summary=summary)


def _applied(edit: Edit, app: Blueprint, first: Blueprint, wish: str) -> Blueprint:
    """A requirement goes with any part that meets it, and one about colours with the colours."""
    try:
        bare = edited(app, edit.patch)
        if bare == changed(app, requirements=()):
            return app
        kept = [
            changed(need, entities=[name for name in need.entities if name in bare.by_id])
            for need in app.requirements
            if all(has_part(bare, part) for part in need.met_by)
            and not ("theme" in edit.patch and need.fixed and re.search("(?i)colou?r", need.text))
        ]
        if edit.need:
            name = next_id([*first.requirements, *app.requirements])
            quote, fixed = find_quote(wish, wish), not edit.met_by
            need = Requirement(id=name, text=edit.need, quote=quote, fixed=fixed)
            kept.append(changed(need, met_by=edit.met_by))
        return changed(bare, requirements=kept)
    except ValueError as error:
        raise UnmetError(
            f"The app would not hold together ({line(explained(error), 200)})"
        ) from None
