"""A run's job may be `recheck`. No table changes, but an older process cannot read such a run."""

revision = "6"
down_revision = "5"


def upgrade() -> None:
    pass
