"""The studio's draft."""

import sqlalchemy as sa
from alembic import op

revision = "studio"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "draft_changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("section", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("base", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
    )
    op.create_index("draft_changes_entry", "draft_changes", ["section", "name"], unique=True)
    op.create_index("versions_source", "versions", ["source", "id"])
