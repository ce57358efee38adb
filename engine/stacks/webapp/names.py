"""Derives safe, distinct identifiers from a blueprint's human names.

The templates, the specs and the checks all read these, so they cannot disagree.
"""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from anyascii import anyascii

from .backend import reserved as backend
from .blueprint import Action, Blueprint, Entity, Field, Page, Rule
from .blueprint.data import UNSORTED
from .frontend import reserved as frontend
from .layouts import LAYOUTS, Layout, layout_of

# Leaves room for suffixes within PostgreSQL's 63 characters.
_MAX_LENGTH = 40
SCREENS_FOLDER = "app/frontend/src/screens/"
CUSTOM_FOLDERS = (*(layout.features for layout in LAYOUTS.values()), SCREENS_FOLDER)
"""Where the files of custom features are, in an app of any stack."""
_KEYWORDS = (*keyword.kwlist, "new", "delete", "default", "export", "function", "switch")
_NAMING = ("name", "title", "subject")
_SEARCHED = ("text", "long_text", "markdown", "email", "url", "phone", "choice")
_RANGED = ("integer", "number", "money", "date", "datetime")


@dataclass(frozen=True)
class NamedField:
    field: Field
    name: str
    """In code and JSON. For a reference, this holds the row pointed at: `company`."""

    @property
    def key(self) -> str:
        """The key that a request writes: `company_id` for a reference, `tag_ids` for several."""
        if self.field.type == "references":
            return (
                re.sub(r"(?<=\w[^siu_])s$", "", re.sub(r"(?<=\w\w)ies$", "y", self.name)) + "_ids"
            )
        return f"{self.name}_id" if self.field.type == "reference" else self.name

    @property
    def nullable(self) -> bool:
        """A boolean or a list is never null, whether or not it is required."""
        return not self.field.required and self.field.type not in ("boolean", "references")

    @property
    def ranged(self) -> bool:
        """Whether lists filter it by `<key>_min` and `<key>_max`."""
        return self.field.type in _RANGED and not self.field.secret

    @property
    def exact(self) -> bool:
        """Whether lists filter it by `<key>=value`."""
        exact = self.field.type in ("choice", "boolean", "reference", "references")
        return exact and not self.field.secret

    @property
    def filters(self) -> tuple[str, ...]:
        """Its query parameters in a list."""
        if self.ranged:
            return (f"{self.key}_min", f"{self.key}_max")
        return (self.key,) if self.exact else ()

    @property
    def sortable(self) -> bool:
        return self.field.type not in UNSORTED and not self.field.secret

    @property
    def searched(self) -> bool:
        return self.field.type in _SEARCHED and not self.field.secret


@dataclass(frozen=True)
class NamedEntity:
    entity: Entity
    cls: str
    """`JobPost`"""
    singular: str
    """`job_post`"""
    plural: str
    """`job_posts`, which is also the table."""
    fields: tuple[NamedField, ...]

    def field(self, field_id: str) -> NamedField:
        return next(named for named in self.fields if named.field.id == field_id)

    @property
    def visible(self) -> tuple[NamedField, ...]:
        """The fields in a reply."""
        return tuple(named for named in self.fields if not named.field.secret)

    @property
    def written(self) -> tuple[NamedField, ...]:
        """The fields in a request."""
        return tuple(named for named in self.fields if named.field.written)

    @property
    def slug(self) -> str:
        """`job-posts`, in `/api/job-posts` and in the page `/job-posts`."""
        return self.plural.replace("_", "-")

    @property
    def findable(self) -> bool:
        """By the search of everything. A custom page may stand in its place in the navigation."""
        return self.entity.nav or self.label_field is not None

    @cached_property
    def label_field(self) -> NamedField | None:
        """The field that names a row. With none, a row goes by "Job post #3".

        An optional text counts only if it leads or is called a name: a match is not its venue.
        """
        texts = [named for named in self.visible if named.field.type in ("text", "email")]
        required = [named for named in texts if named.field.required]
        names = [named for named in texts if named.name.rpartition("_")[2] in _NAMING]
        leading = next((named for named in self.fields if not named.field.target), None)
        ranked = (
            *(named for named in required if named.name in _NAMING),
            *required,
            *(named for named in texts if named is leading),
            *names,
        )
        return next(iter(ranked), None)


@dataclass(frozen=True)
class NamedAction:
    action: Action
    name: str
    """`place_order`: its module and its function."""
    entity: NamedEntity | None
    file: str

    @property
    def cls(self) -> str:
        """Its types are `PlaceOrderInput` and `PlaceOrderOutput`."""
        return pascal(self.name)

    @property
    def method(self) -> str:
        return "GET" if self.action.kind == "report" else "POST"

    @property
    def route(self) -> str:
        """Under /api. `{id}` stands for the row's."""
        start = f"{self.entity.slug}/{{id}}" if self.entity else f"{self.action.kind}s"
        return f"/{start}/{self.name.replace('_', '-')}"


@dataclass(frozen=True)
class NamedRule:
    rule: Rule
    name: str
    entity: NamedEntity
    file: str


@dataclass(frozen=True)
class NamedPage:
    page: Page
    cls: str
    """`CartScreen`: the component, which its file exports by name."""

    @property
    def file(self) -> str:
        folder = SCREENS_FOLDER if self.page.custom else "app/frontend/src/pages/"
        return f"{folder}{self.cls}.tsx"


@dataclass(frozen=True)
class NamedApp:
    blueprint: Blueprint
    slug: str
    entities: tuple[NamedEntity, ...]
    actions: tuple[NamedAction, ...] = ()
    rules: tuple[NamedRule, ...] = ()
    pages: tuple[NamedPage, ...] = ()

    @property
    def layout(self) -> Layout:
        return layout_of(self.blueprint)

    def entity(self, entity_id: str) -> NamedEntity:
        return self._by_id[entity_id]

    def references_to(self, entity_id: str) -> list[tuple[NamedEntity, NamedField]]:
        """The fields that hold one of its rows, or several."""
        return list(self._by_target.get(entity_id, ()))

    @cached_property
    def _by_id(self) -> dict[str, NamedEntity]:
        return {named.entity.id: named for named in self.entities}

    @cached_property
    def _by_target(self) -> dict[str | None, list[tuple[NamedEntity, NamedField]]]:
        found: dict[str | None, list[tuple[NamedEntity, NamedField]]] = {}
        for named in self.entities:
            for field in named.fields:
                found.setdefault(field.field.target, []).append((named, field))
        return found


def snake(text: str, fallback: str) -> str:
    """An ASCII identifier for any text; `fallback` stands in for, or leads, what cannot be one."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", anyascii(text).replace("'", ""))
    words = re.findall(r"[a-z0-9]+", spaced.lower())
    if not words or words[0][0].isdigit():
        words.insert(0, fallback)
    return "_".join(words)[:_MAX_LENGTH].rstrip("_")


def pascal(identifier: str) -> str:
    return "".join(word.capitalize() for word in identifier.split("_"))


def name_app(blueprint: Blueprint, *, as_rendered: bool = False) -> NamedApp:
    """`as_rendered` is for the blueprint inside an app, which an earlier release may have named."""
    free = backend.FREE_IN_VERSION_1 if as_rendered and blueprint.version == 1 else frozenset()
    # Compared without case or underscores, as file names on macOS and camelCase names are.
    taken = {_folded(name) for name in (backend.variables(blueprint) | frontend.VARIABLES) - free}
    classes = {_folded(name) for name in backend.CLASSES | frontend.CLASSES}
    suffixes = ("", *backend.CLASS_SUFFIXES, *frontend.CLASS_SUFFIXES)
    # Plurals choose first, because people see them in addresses.
    plurals = [
        _claim(_table(blueprint, e), "records", taken, _of_plural) for e in blueprint.entities
    ]
    taken.update(_folded(name) for name in backend.SINGULARS)
    entities = []
    for entity, plural in zip(blueprint.entities, plurals, strict=True):
        base = snake(entity.name, "item")
        cls = _claim(base, "record", classes, lambda n: [_folded(n + end) for end in suffixes])
        # It names fixtures, and pytest takes whatever starts with pytest_ for a hook.
        base = f"the_{base}" if base.startswith("pytest") else base
        singular = _claim(base, "record", taken, _of_singular)
        fields = _name_fields(
            entity, (backend.attributes(blueprint, entity) | backend.PARAMETERS) - free
        )
        entities.append(NamedEntity(entity, pascal(cls), singular, plural, fields))
    by_id = {named.entity.id: named for named in entities}
    features = {_folded(name) for name in _KEYWORDS}
    file = layout_of(blueprint).feature
    actions, rules = [], []
    for action in blueprint.actions:
        name = _claim(snake(action.id, "do"), action.kind, features, _itself)
        actions.append(NamedAction(action, name, by_id.get(action.entity or ""), file(name)))
    for rule in blueprint.rules:
        name = _claim(snake(rule.id, "rule"), "rule", features, _itself)
        rules.append(NamedRule(rule, name, by_id[rule.entity], file(name)))
    screens: set[str] = set()
    pages = tuple(
        NamedPage(page, pascal(_claim(snake(page.id, "page"), "page", screens, _itself)) + "Screen")
        for page in blueprint.pages
    )
    slug = snake(blueprint.title, "app").replace("_", "-")
    return NamedApp(blueprint, slug, tuple(entities), tuple(actions), tuple(rules), pages)


def has_names(entity: Entity) -> bool:
    """Whether a field names its rows."""
    return (
        NamedEntity(entity, "", "", "", _name_fields(entity, frozenset())).label_field is not None
    )


def _table(blueprint: Blueprint, entity: Entity) -> str:
    plural = snake(entity.plural, "items")
    # Each database keeps some names for its own tables.
    is_kept = plural.startswith("pg_" if blueprint.database == "postgres" else "sqlite")
    return f"all_{plural}" if is_kept else plural


def _name_fields(entity: Entity, reserved: frozenset[str]) -> tuple[NamedField, ...]:
    taken = {*reserved, *frontend.ATTRIBUTES}
    fields = []
    for field in entity.fields:

        def uses(name: str, field: Field = field) -> list[str]:
            named = NamedField(field, name)
            # `line_1` and `line1` would give the same type name.
            parameters = (f"?{key}" for key in named.filters)
            return [name, named.key, *named.filters, *parameters, pascal(name)]

        suffix = "record" if field.target else "value"
        fields.append(NamedField(field, _claim(snake(field.name, "field"), suffix, taken, uses)))
    return tuple(fields)


def _itself(name: str) -> list[str]:
    return [_folded(name)]


def _of_plural(name: str) -> list[str]:
    """With its handlers, whose names are the API's operation ids."""
    return [_folded(name), f"list_{name}()", f"export_{name}()", f"{name}_stats()"]


def _of_singular(name: str) -> list[str]:
    return [_folded(name), *(f"{verb}_{name}()" for verb in ("create", "read", "update", "delete"))]


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _claim(base: str, suffix: str, taken: set[str], uses: Callable[[str], Iterable[str]]) -> str:
    """The first variant of `base` whose derived names are all free. They become taken."""
    name = next(name for name in _variants(base, suffix) if taken.isdisjoint(uses(name)))
    taken.update(uses(name))
    return name


def _variants(base: str, suffix: str) -> Iterator[str]:
    yield base
    yield f"{base}_{suffix}"
    yield from (f"{base}_{suffix}_{number}" for number in count(2))


def picture_title(app: NamedApp, named: NamedPage) -> str:
    page = named.page
    is_shared = sum(other.page.title == page.title for other in app.pages) > 1
    return f"{page.title} ({page.path})" if is_shared else page.title
