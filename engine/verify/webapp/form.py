"""Signs in and fills in one form as a person would, then looks for the row in the database."""

import json
import re
import shlex

from playwright.sync_api import Browser, Page

from ...stacks.webapp.blueprint import USER
from ...stacks.webapp.checks import DATABASE_PATH
from ...stacks.webapp.names import NamedApp, NamedEntity, NamedField
from ..findings import ending
from ..trial import Failed, Trial
from .pages import SUBMIT, main_entity
from .rows import PASSWORD, Account, Row, admin, require_values, samples, some_row
from .server import call
from .tab import Tab, open_tab

_READ_NEWEST = """\
import json, sqlite3, sys
database = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
database.row_factory = sqlite3.Row
row = database.execute(f'SELECT * FROM "{sys.argv[2]}" ORDER BY id DESC LIMIT 1').fetchone()
print(json.dumps({key: row[key] for key in ["id", *sys.argv[3:]]} if row else {}, default=str))
"""
# How money and times are stored is the app's own affair; those are compared through its API.
_STORED_AS_TYPED = ("text", "long_text", "email", "url", "phone", "choice", "integer", "boolean")


def check_form(trial: Trial, app: NamedApp, browser: Browser) -> None:
    entity, user = main_entity(app), admin(trial, app)
    values = samples(entity, 1)
    links = [named for named in entity.fields if named.field.target and named.field.required]
    for named in links:
        if named.field.target not in (None, USER):
            some_row(trial, app, app.entity(str(named.field.target)), user)
    before = _newest_row(trial, entity).get("id")
    with open_tab(trial, browser, "laptop", None) as tab:
        if app.blueprint.sign_in:
            _sign_in(tab, user)
            trial.log.append("Signed in at /login")
        tab.open(f"/{entity.slug}/new", shows=SUBMIT)
        for named in entity.fields:
            if named.key in values or named in links:
                _fill(tab.page, named, values.get(named.key))
        _submit(tab, f"The form at /{entity.slug}/new did not lead on to the new row's page.")
        found = re.search(rf"/{entity.slug}/(\d{{1,15}})$", tab.page.url)
        if not found:
            raise Failed(f"The form led to {tab.page.url}, which is not the new row's page.")
    row_id = int(found[1])
    trial.log.append(f"Filled in /{entity.slug}/new, which led to /{entity.slug}/{row_id}")
    stored = _newest_row(trial, entity)
    if stored.get("id") != row_id or row_id == before:
        raise Failed(f"The form was accepted, but {DATABASE_PATH} has no new row {row_id}.")
    typed = {key: value for key, value in values.items() if key in stored}
    require_values(entity, stored, typed, f"In {DATABASE_PATH}")
    reply = call(trial, "GET", f"/api/{entity.slug}/{row_id}", token=user.token).expect(200)
    require_values(entity, reply.json(), values, f"In {reply.request}")
    trial.log.append(f"Found row {row_id} of {entity.plural} in {DATABASE_PATH}, as it was typed")


def _sign_in(tab: Tab, user: Account) -> None:
    tab.open("/login", shows=SUBMIT)
    tab.page.fill("main [name=email]", user.email)
    tab.page.fill("main [name=password]", PASSWORD)
    _submit(tab, "Signing in at /login did not lead on to another page.")


def _submit(tab: Tab, complaint: str) -> None:
    here = json.dumps(tab.page.url)
    tab.page.click(SUBMIT)
    refused = 'document.querySelector("main [role=alert], main [aria-invalid=true]")'
    tab.wait_for(f"() => location.href !== {here} || {refused}", complaint)
    tab.settle()
    if json.dumps(tab.page.url) == here:
        raise Failed(complaint)


def _fill(page: Page, named: NamedField, value: object) -> None:
    kind = named.field.type
    control = page.locator(
        f"#field-{named.key}" if kind == "reference" else f'main [name="{named.key}"]'
    )
    if not control.count():
        raise Failed(f"The form has no field for {named.field.name}.")
    if kind == "reference":
        control.click()
        page.locator("[role=option]:visible").first.click()
        page.locator("[role=listbox]").wait_for(state="hidden")
    elif kind == "boolean":
        control.set_checked(bool(value))
    elif kind == "choice":
        control.select_option(str(value))
    else:
        control.fill(str(value).removesuffix(":00Z") if kind == "datetime" else str(value))


def _newest_row(trial: Trial, entity: NamedEntity) -> Row:
    """Read with the sandbox's own Python, so that none of the app's code has a say."""
    keys = [named.key for named in entity.fields if named.field.type in _STORED_AS_TYPED]
    command = shlex.join(
        ["python3", "-IS", "-c", _READ_NEWEST, DATABASE_PATH, entity.plural, *keys]
    )
    result = trial.sandbox.run(command, timeout=trial.settings.command_timeout)
    try:
        return dict(json.loads(result.output))
    except ValueError:
        reason = ending(result.output).rpartition("\n")[2]
        raise Failed(f"{entity.plural} could not be read from {DATABASE_PATH}: {reason}") from None
