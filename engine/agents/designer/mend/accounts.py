"""Mends where a draft overlaps with the frame's own accounts."""

import re
from typing import get_args

from ....stacks.webapp.blueprint import Access
from ...wording import folded, stem
from ..draft import Draft, DraftEntity, DraftField
from .fields import is_supplied
from .steps import ACCOUNTS, Note, each_field, find_entity, place

_USER_TABLES = frozenset({"user", "useraccount", "appuser", "registereduser"})
# An Account may as well be a customer's or a bank's. A password settles it.
_USER_TABLES_IF_PASSWORD = frozenset({"account", "login", "authentication", "registration"})
_PASSWORD = re.compile(r"(hashed|encrypted|confirm|user)?pass(word|wd|phrase)(hash|digest|salt)?")
_ACCOUNT_FIELD = re.compile(
    r"(user|full|first|last|display)?name|email(address)?|(user)?id|user|isadmin|profile"
)


def fold_user_tables(draft: Draft, note: Note) -> Draft:
    """Points links at the built-in accounts, and keeps what those lack as a profile."""
    for users in filter(_is_user_table, draft.entities):
        draft = _fold(draft, users, note)

    def unless_password(entity: DraftEntity, field: DraftField) -> DraftField | None:
        if not is_password(field):
            return field
        note(f"Left out {place(entity, field)}: a table would show passwords as plain text.")
        return None

    return each_field(draft, unless_password)


def settle_access(draft: Draft, note: Note) -> Draft:
    entities = [entity.but(access=folded(entity.access)) for entity in draft.entities]
    personal = [
        entity.name
        for entity in entities
        if entity.access == "private" or any(field.target == ACCOUNTS for field in entity.fields)
    ]
    if not draft.sign_in and not personal:
        return draft.but(entities=tuple(entity.but(access="public") for entity in entities))
    if not draft.sign_in:
        note(f"Turned sign-in on, because {personal[0]} needs to know who is who.")
    for index, entity in enumerate(entities):
        if entity.access not in get_args(Access):
            note(f"It was unclear who may see {entity.plural}, so only their creators do.")
            entities[index] = entity.but(access="private")
    return draft.but(sign_in=True, entities=tuple(entities))


def is_password(field: DraftField) -> bool:
    return bool(_PASSWORD.fullmatch(folded(field.name)))


def _is_user_table(entity: DraftEntity) -> bool:
    name = stem(entity.name)
    has_password = any(map(is_password, entity.fields))
    return name in _USER_TABLES or (name in _USER_TABLES_IF_PASSWORD and has_password)


def _fold(draft: Draft, users: DraftEntity, note: Note) -> Draft:
    # A list of someone's rows needs no field, since each row knows its creator.
    lists = {folded(entity.plural) for entity in draft.entities}
    rest = tuple(
        field
        for field in users.fields
        if not (is_password(field) or is_supplied(field) or folded(field.name) in lists)
        and not _ACCOUNT_FIELD.fullmatch(folded(field.name))
    )
    entities = [entity for entity in draft.entities if entity.name != users.name]
    text = f"The app has its own accounts and passwords, which replace the table {users.name}."
    if rest:
        profile = find_entity("Profile", entities) or find_entity("User profile", entities)
        if profile:
            known = {folded(field.name) for field in profile.fields}
            new = tuple(field for field in rest if folded(field.name) not in known)
            entities[entities.index(profile)] = profile.but(fields=profile.fields + new)
        else:
            owner = DraftField(name="Account", type="reference", target=ACCOUNTS, required=True)
            profile = users.but(name="Profile", plural="Profiles", fields=(owner, *rest))
            entities.append(profile)
        text += f" Its other fields are kept in {profile.name}."
    note(text)

    def repointed(_: DraftEntity, field: DraftField) -> DraftField:
        return field.but(target=ACCOUNTS) if find_entity(field.target, [users]) else field

    return each_field(draft.but(entities=tuple(entities), sign_in=True), repointed)
