"""The database's tables, for the first migration and for design/spec.database.json."""

from ....core.frozen import Frozen
from ..blueprint import USER
from ..names import NamedApp, NamedEntity, NamedField
from .kinds import kind, on_delete


class Column(Frozen):
    name: str
    type: str
    nullable: bool = False
    primary_key: bool = False
    unique: bool = False
    references: str | None = None
    """The table whose id it holds. Every such column has an index."""
    on_delete: str | None = None
    field: str | None = None
    """The id of the blueprint's field."""


class Table(Frozen):
    name: str
    entity: str | None = None
    columns: tuple[Column, ...]


_ID = Column(name="id", type="Integer", primary_key=True)
_STAMPS = (Column(name="created_at", type="DateTime"), Column(name="updated_at", type="DateTime"))
_CREATOR = Column(
    name="created_by_id", type="Integer", nullable=True, references="users", on_delete="SET NULL"
)
_ACCOUNTS = (
    Table(
        name="users",
        columns=(
            _ID,
            Column(name="name", type="String(200)"),
            Column(name="email", type="String(254)", unique=True),
            Column(name="password_hash", type="String(255)", nullable=True),
            Column(name="is_admin", type="Boolean"),
            *_STAMPS,
        ),
    ),
    Table(
        name="auth_tokens",
        columns=(
            Column(name="digest", type="String(64)", primary_key=True),
            Column(name="user_id", type="Integer", references="users", on_delete="CASCADE"),
            Column(name="expires_at", type="DateTime"),
        ),
    ),
)


def tables(app: NamedApp) -> list[Table]:
    """Each comes after those that its required references point at."""
    own = [_table(app, app.entity(entity.id)) for entity in app.blueprint.creation_order()]
    return [*_ACCOUNTS, *own] if app.blueprint.sign_in else own


def _table(app: NamedApp, entity: NamedEntity) -> Table:
    columns = (_ID, *(_column(app, field) for field in entity.fields), *_STAMPS)
    return Table(
        name=entity.plural,
        entity=entity.entity.id,
        columns=(*columns, _CREATOR) if app.blueprint.sign_in else columns,
    )


def _column(app: NamedApp, field: NamedField) -> Column:
    target = field.field.target
    return Column(
        name=field.key,
        type=kind(field).stored,
        nullable=field.nullable,
        references=target and ("users" if target == USER else app.entity(target).plural),
        on_delete=target and on_delete(field),
        field=field.field.id,
    )
