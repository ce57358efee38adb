"""Opens every page, signed in and out, and takes the screenshots."""

from dataclasses import dataclass
from itertools import groupby

from playwright.sync_api import Browser

from ...core.report import Finding
from ...stacks.webapp.names import NamedApp, NamedEntity
from ..evidence import Device
from ..trial import Failed, Trial
from .rows import admin, some_row
from .tab import open_tab

SUBMIT = "main button[type=submit]"
_NOWHERE = "/no/such/page/exists"
_PICTURED_LISTS = 4
_ENOUGH_FAULTS = 8


@dataclass(frozen=True)
class Stop:
    path: str
    shows: str = ""
    screenshot: str = ""
    device: Device = "laptop"
    signed_in: bool = True


def main_entity(app: NamedApp) -> NamedEntity:
    """The one with the most to show: choices, amounts and links make the liveliest table."""

    def liveliness(entity: NamedEntity) -> tuple[bool, int]:
        kinds = {named.field.type for named in entity.fields} - {"long_text"}
        return entity.label_field is not None, len(kinds)

    return max(app.entities, key=liveliness)


def check_pages(trial: Trial, app: NamedApp, browser: Browser) -> None:
    user = admin(trial, app)
    rows = {entity.slug: some_row(trial, app, entity, user)["id"] for entity in app.entities}
    findings: list[Finding] = []
    not_found = None
    for (device, signed_in), stops in groupby(_tour(app, rows), lambda s: (s.device, s.signed_in)):
        with open_tab(trial, browser, device, user.token if signed_in else None) as tab:
            for stop in stops:
                where = stop.path + ("" if signed_in else ", signed out")
                where += ", on a phone" if device == "phone" else ""
                try:
                    heading = tab.open(stop.path, shows=stop.shows, screenshot=stop.screenshot)
                    # A lost route causes no error: it shows what an unknown address shows.
                    if stop.path == _NOWHERE:
                        not_found = heading
                    elif heading == not_found and stop.path != "/":
                        raise Failed(f"It shows “{heading}”, as an unknown address does.")
                    trial.log.append(f"Opened {where}")
                except Failed as failure:
                    findings += [Finding(message=f"{where}: {f.message}") for f in failure.findings]
                if len(findings) >= _ENOUGH_FAULTS:
                    raise Failed(*findings, "The remaining pages were not opened.")
    if findings:
        raise Failed(*findings)


def _tour(app: NamedApp, rows: dict[str, int]) -> list[Stop]:
    """In the order of the screenshots, which opens with the home page: it shows the whole app."""
    main = main_entity(app)
    entities = [main, *(entity for entity in app.entities if entity is not main)]
    stops = [Stop(_NOWHERE), Stop("/", screenshot="Home")]
    for number, entity in enumerate(entities):
        base, row, name = f"/{entity.slug}", rows[entity.slug], entity.entity.name
        title = entity.entity.plural if number < _PICTURED_LISTS else ""
        stops += [
            Stop(base, f'main a[href="{base}/{row}"]', title),
            Stop(f"{base}/{row}", screenshot=f"{name}: details" if entity is main else ""),
            Stop(f"{base}/new", SUBMIT, f"{name}: form" if entity is main else ""),
            Stop(f"{base}/{row}/edit", SUBMIT),
        ]
    if app.blueprint.sign_in:
        stops.append(Stop("/account"))
        public = [entity.slug for entity in entities if entity.entity.access == "public"]
        closed = [entity.slug for entity in entities if entity.entity.access != "public"]
        paths = ["/", *(f"/{slug}" for slug in public + closed[:1])]
        paths += [f"/{slug}/{rows[slug]}" for slug in public]
        stops += [Stop(path, signed_in=False) for path in paths]
        stops += [Stop(path, SUBMIT, signed_in=False) for path in ("/login", "/register")]
    return [
        *stops,
        Stop("/", screenshot="Home", device="phone"),
        Stop(f"/{main.slug}", screenshot=main.entity.plural, device="phone"),
    ]
