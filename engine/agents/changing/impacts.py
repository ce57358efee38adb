"""What a new design means for code and tests that were written for the old one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.frozen import Frozen
from ...stacks.webapp.blueprint import Blueprint
from ...stacks.webapp.features import Feature, features_of
from ...stacks.webapp.names import NamedApp, NamedEntity, name_app
from ..wording import folded
from .patching import compact


@dataclass(frozen=True)
class Impact:
    text: str
    """For the role whose file it hits."""
    scope: tuple[str, ...] = ()
    """A file that it hits holds one of these, however spelt: `issues` is in `issuesApi`."""
    words: tuple[str, ...] = ()
    """And one of these, as a word."""

    def hits(self, text: str) -> bool:
        flat = folded(text) if self.scope else ""
        if self.scope and not any(folded(name) in flat for name in self.scope):
            return False
        words = "|".join(map(re.escape, self.words))
        return not words or bool(re.search(rf"(?<![^\W_])({words})(?![^\W_])", text, re.I))


def impacts_of(before: Blueprint, after: Blueprint) -> list[Impact]:
    old, new = name_app(before, as_rendered=True), name_app(after)
    found = [impact for named in old.entities for impact in _of_entity(named, old, new)]
    return [*found, *_of_features(old, new), *_of_the_whole(before, after)]


def hitting(impacts: Iterable[Impact], texts: Sequence[str]) -> list[str]:
    return [impact.text for impact in impacts if any(map(impact.hits, texts))]


def altered(before: Blueprint, new: NamedApp) -> dict[Feature, str]:
    """The features whose code must change, each with what its design was."""
    was = _designs(before)
    now = _designs(new.blueprint)
    return {
        feature: compact({k: v for k, v in was[feature.part].items() if now[feature.part][k] != v})
        for feature in features_of(new)
        if feature.part in was and was[feature.part] != now[feature.part]
    }


def _designs(blueprint: Blueprint) -> dict[str, dict[str, object]]:
    """Without the keys that only the frame reads."""
    kinds: dict[str, tuple[Sequence[Frozen], set[str]]] = {
        "action": (blueprint.actions, {"description", "kind", "entity", "input", "output"}),
        "rule": (blueprint.rules, {"description", "entity", "when"}),
        "page": (blueprint.pages, {"custom", "interface", "entity", "title"}),
    }
    return {
        f"{kind}:{dict(part)['id']}": dict.fromkeys(sorted(keys))
        | part.model_dump(mode="json", include=keys, exclude_defaults=True)
        for kind, (parts, keys) in kinds.items()
        for part in parts
    }


def _of_entity(was: NamedEntity, old: NamedApp, new: NamedApp) -> Iterator[Impact]:
    own, title = (was.cls, was.plural), was.entity.name
    if was.entity.id not in new.blueprint.by_id:
        yield Impact(f"The table {title} is gone.", own)
        return
    now = new.entity(was.entity.id)
    if (was.cls, was.plural, was.entity.plural) != (now.cls, now.plural, now.entity.plural):
        yield Impact(
            f"The table {title} is now called {now.entity.name} ({now.entity.plural}). In all "
            f"names that derive from it, {was.cls} is {now.cls}, {was.singular} is {now.singular}, "
            f"{was.plural} is {now.plural} and /{was.slug} is /{now.slug}.",
            own,
        )
    title = now.entity.name
    if (grants := new.blueprint.permissions(now.entity)) != old.blueprint.permissions(was.entity):
        yield Impact(f"Access to {title} is now {compact(grants.model_dump())}.", own)
    if now.entity.unique_together != was.entity.unique_together:
        groups = compact(now.entity.unique_together)
        yield Impact(f"The unique groups of {title} are now {groups}.", own, ("add", "create"))
    for view in was.entity.views:
        if not now.entity.view(view.type):
            yield Impact(f"{title} has no {view.type} view any more.", (was.cls + view.type,))
            yield Impact(f"?view={view.type} is gone from {title}.", own, (f"view={view.type}",))
    # A row is also reached through the references to it.
    scope = (*own, *(field.name for _, field in old.references_to(was.entity.id)))
    for field in was.fields:
        words, where = (field.name, field.key, field.field.name), f"{title}.{field.key}"
        if not now.entity.field(field.field.id):
            yield Impact(f"The field {where} is gone.", scope, words)
            continue
        later = now.field(field.field.id)
        if (later.key, later.field.name) != (field.key, field.field.name):
            text = f"The field {where} is now {later.key}, labelled “{later.field.name}”."
            yield Impact(text, scope, words)
        apart = {"id", "name", "examples"}
        one, other = (
            named.field.model_dump(mode="json", exclude=apart, exclude_defaults=True)
            for named in (field, later)
        )
        if one != other:
            lost = tuple(c for c in field.field.choices if c not in later.field.choices)
            text = f"The field {where} was {compact(one)}, and is now {compact(other)}."
            yield Impact(text, scope, (*words, *lost))
    for field in now.fields:
        before = was.entity.field(field.field.id)
        if field.field.required and not field.field.default and not (before and before.required):
            yield Impact(f"A new {title} now needs {field.key}.", own, ("add", "create", "submit"))


def _of_features(old: NamedApp, new: NamedApp) -> Iterator[Impact]:
    actions = {named.action.id: named.action for named in new.actions}
    for named in old.actions:
        action, names = actions.get(named.action.id), (named.name, named.action.name)
        if not action:
            yield Impact(f"The action {named.name} is gone.", names)
        elif action != named.action:
            keys = ", ".join(key for key, value in action if value != getattr(named.action, key))
            yield Impact(f"The action {named.name} has a new {keys}, as given above.", names)
    rules = {named.rule.id for named in new.rules}
    for rule in old.rules:
        if rule.rule.id not in rules:
            yield Impact(f"The rule {rule.name} is gone.", (rule.name,))
    pages = {named.page.id: named.page for named in new.pages}
    for was in (named.page for named in old.pages):
        words = (was.title, *filter(None, [was.path.partition("/:id")[0].rstrip("/")]))
        if not (page := pages.get(was.id)):
            yield Impact(f"The page “{was.title}” at {was.path} is gone.", (), words)
            yield Impact(f"There is no path to “{was.title}” any more.", (f"paths.{was.id}",))
        elif (page.title, page.path, page.access) != (was.title, was.path, was.access):
            who = ", ".join(page.access) or "the admin"
            text = f"The page “{was.title}” at {was.path} is now “{page.title}” at {page.path}"
            yield Impact(f"{text}, for {who}.", (), words)


def _of_the_whole(old: Blueprint, new: Blueprint) -> Iterator[Impact]:
    if old.sign_in != new.sign_in:
        yield Impact(f"The app now has {'sign-in' if new.sign_in else 'no accounts'}.")
    if old.title != new.title:
        yield Impact(f"The app “{old.title}” is now called “{new.title}”.", (), (old.title,))
    if old.currency != new.currency:
        signs = (old.currency, "$", "€", "£", "¥")
        yield Impact(f"Money is now in {new.currency}, not {old.currency}.", signs)
    for key in ("primary", "background"):
        was, now = getattr(old.theme, key), getattr(new.theme, key)
        if was != now:
            yield Impact(f"The theme's {key} colour was {was}, and is now {now}.", (was,))
    for service in sorted({*old.services} - {*new.services}):
        yield Impact(f"The {service} service is gone.", ("services", "outbox"), (service,))
    names = {role.id: role.name for role in new.roles}
    for role in old.roles:
        if role.id not in names:
            yield Impact(f"The role {role.id} is gone.", (), (role.id, role.name))
        elif names[role.id] != role.name:
            text = f"The role {role.id} keeps that id, and is now shown as “{names[role.id]}”."
            yield Impact(text, (), (role.name,))
