"""Decides the links of the navigation, and the names under which screens find the app's parts."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import chain, count

from ..names import NamedApp, NamedPage, snake
from .looks import icon_for
from .source import camel
from .views import EntityView

KIT = {
    "@/components/Cover": "Cover",
    "@/components/Markdown": "Markdown",
    "@/components/charts": "BarChart DonutChart Figure LineChart",
    "@/components/layout/PageHeader": "PageHeader",
    "@/components/list/Pager": "Pager",
    "@/components/patterns": "FilterChips KeyFacts Loaded PageHero ProgressBar RunOutcome "
    "TitledSection",
    "@/components/ui/Avatar": "Avatar",
    "@/components/ui/Badge": "Badge",
    "@/components/ui/Button": "Button ButtonLink",
    "@/components/ui/Dialog": "Dialog",
    "@/components/ui/States": "EmptyState ErrorNote ErrorState LoadingRows",
    "@/components/ui/inputs": "Checkbox Input Select Textarea",
    "@/components/useFields": "useFields",
    "@/components/useList": "useList",
    "@/config": "APP_SUMMARY APP_TITLE",
    "@/lib/access": "useAllowed useCanCreate useCanRead",
    "@/lib/format": "addDays counted daysBetween formatDate formatDateTime formatMoney "
    "formatNumber formatTime fromLocalInput timeAgo toLocalInput today",
    "@/lib/hooks": "useDebounced useDocumentTitle useRowId",
    "@/lib/http": "ApiError",
    "@/lib/queries": "useRefresh useReport useRow useRun useStats",
    "clsx": "clsx",
    "react-router": "Link Navigate useNavigate useSearchParams",
    "sonner": "toast",
}
"""What `@/kit` has in every app, by module."""
_KIT_OWN = "ActionInputs ActionOutputs Params RowRef User usersApi"


@dataclass(frozen=True)
class NavLink:
    path: str
    title: str
    icon: str
    access: tuple[str, ...]


@dataclass(frozen=True)
class Path:
    name: str
    pattern: str

    @property
    def code(self) -> str:
        if ":id" in self.pattern:
            return f"(id: number | string) => `{self.pattern.replace(':id', '${id}')}`"
        return f'"{self.pattern}"'


@dataclass(frozen=True)
class Exports:
    """What the kit has of one entity."""

    names: dict[str, str]
    """Each name in the entity's folder, and what it is called in the kit."""
    modules: dict[str, list[str]]


def access_of(app: NamedApp, named: NamedPage) -> tuple[str, ...]:
    return named.page.access if app.blueprint.sign_in else ("anyone",)


def nav_links(app: NamedApp, views: Iterable[EntityView]) -> list[NavLink]:
    """Home, the blueprint's pages, then the entities; each path once."""
    pages = {named.page.path: named for named in app.pages}
    links = [] if "/" in pages else [NavLink("/", "Home", "House", ("anyone",))]
    for named in sorted(app.pages, key=lambda named: named.page.path != "/"):
        page = named.page
        if page.nav and not page.entity:
            icon = icon_for(page.title, page.icon or ("house" if page.path == "/" else ""))
            links.append(NavLink(page.path, page.title, icon, access_of(app, named)))
    for view in views:
        replacement = pages.get(f"/{view.slug}")
        if view.named.entity.nav and not (replacement and replacement.page.nav):
            access = access_of(app, replacement) if replacement else view.readers
            links.append(NavLink(f"/{view.slug}", view.title, view.icon, access))
    if app.blueprint.roles and "/users" not in pages:
        links.append(NavLink("/users", "People and roles", "ShieldUser", ()))
    return links


def paths_of(app: NamedApp) -> list[Path]:
    """The members of `paths`. The blueprint's pages choose their names first."""
    wanted = [(snake(named.page.id, "page"), named.page.path) for named in app.pages]
    wanted += [("home", "/"), ("search", "/search")]
    if app.blueprint.sign_in:
        wanted += [(name, f"/{name}") for name in ("login", "register", "account")]
    for named in app.entities:
        start, one = f"/{named.slug}", named.singular
        wanted += [(named.plural, start), (one, f"{start}/:id")]
        wanted += [(f"new_{one}", f"{start}/new"), (f"edit_{one}", f"{start}/:id/edit")]
    paths: dict[str, str] = {}
    for name, pattern in wanted:
        if paths.get(camel(name)) != pattern:
            paths[_free(camel(name), paths, "Page")] = pattern
    return [Path(name, pattern) for name, pattern in paths.items()]


def kit_exports(views: Iterable[EntityView]) -> dict[str, Exports]:
    """By slug. An entity called Badge is `BadgeRow` in the kit, which has a `Badge` of its own."""
    taken = set(" ".join([*KIT.values(), _KIT_OWN]).split())
    exports = {}
    for view in views:
        types = [view.cls, f"{view.cls}Input"]
        own = ["form", "list", *["actions"] * bool(view.buttons)]
        comments = ["comments"] * bool(view.named.entity.view("comments"))
        choices = [field.choices for field in view.fields if field.choices]
        files = dict.fromkeys([view.api, *types, *choices], "api")
        files |= dict(map(view.component, [*own, *view.kinds, *comments]))
        found = exports[view.slug] = Exports({}, {})
        for name, file in files.items():
            wish = f"{view.named.singular.upper()}_{name}" if name in choices else name
            public = found.names[name] = _free(wish, taken, "Row")
            taken.add(public)
            clause = "type " * (name in types) + name + f" as {public}" * (public != name)
            found.modules.setdefault(f"{view.folder}/{file}", []).append(clause)
    return exports


def spotlight_of(views: Iterable[EntityView]) -> EntityView | None:
    """The entity whose own view the default home page shows."""
    ranked = ("board", "calendar", "cards", "feed")
    shown = [view for view in views if view.named.entity.nav and view.kinds[0] in ranked]
    return min(shown, key=lambda v: (not v.public, ranked.index(v.kinds[0])), default=None)


def _free(name: str, taken: Container[str], suffix: str) -> str:
    variants = chain([name, name + suffix], (f"{name}{suffix}{n}" for n in count(2)))
    return next(variant for variant in variants if variant not in taken)
