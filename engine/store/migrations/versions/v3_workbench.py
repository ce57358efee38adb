"""Questions, locks, conflicts, previews' data, preferences, and each revision's run and verdict."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("runs", sa.Column("question", sa.JSON(none_as_null=True)))
    op.add_column("revisions", sa.Column("run_id", sa.Text()))
    op.add_column("revisions", sa.Column("verdict", sa.Text()))
    _create_for_projects("locks", ["path"])
    _create_for_projects(
        "conflicts",
        ["path", "revision_id"],
        *(sa.Column(side, sa.Text()) for side in ("base", "mine", "theirs")),
    )
    _create_for_projects(
        "preview_data",
        ["schema"],
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("saved_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "preferences",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("owner", "name", "value")),
        sa.PrimaryKeyConstraint("owner", "name", name="pk_preferences"),
    )
    _tie_revisions_to_runs()


def _create_for_projects(name: str, keys: list[str], *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("project_id", sa.Text(), nullable=False),
        *(sa.Column(key, sa.Text(), nullable=False) for key in keys),
        *columns,
        sa.PrimaryKeyConstraint("project_id", *keys, name=f"pk_{name}"),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=f"fk_{name}_project_id"),
    )


def _tie_revisions_to_runs() -> None:
    op.execute(
        """
        UPDATE revisions SET run_id = (
            SELECT runs.id FROM runs
            WHERE runs.project_id = revisions.project_id
              AND runs.job <> 'check' AND runs.created_at <= revisions.created_at
            ORDER BY runs.created_at DESC LIMIT 1
        ) WHERE note NOT LIKE 'Edited %'
        """
    )
    connection = op.get_bind()
    reports = sa.text(
        "SELECT revision_id, report FROM runs WHERE report IS NOT NULL ORDER BY created_at"
    ).columns(revision_id=sa.Text, report=sa.JSON)
    for revision_id, report in connection.execute(reports).all():
        connection.execute(
            sa.text("UPDATE revisions SET verdict = :verdict WHERE id = :id"),
            {"verdict": _verdict(report), "id": revision_id},
        )


def _verdict(report: dict[str, Any]) -> str:
    """Spelled out, so that a later change to `Report` cannot alter this migration."""
    statuses = {check["status"] for check in report["checks"]}
    if "failed" in statuses:
        return "failed"
    if "skipped" in statuses or not statuses:
        return "unchecked"
    proven = {need["status"] for need in report.get("requirements", ())} == {"proven"}
    return "verified" if proven and not report.get("undelivered") else "runs"
