"""OAuth connections."""

import sqlalchemy as sa
from alembic import op

revision = "integrations"
down_revision = "inbox"


def upgrade() -> None:
    op.create_table(
        "connections",
        sa.Column("integration", sa.Text(), primary_key=True),
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("fingerprint", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), sa.ForeignKey("people.name", ondelete="CASCADE")),
        sa.Column("sealed", sa.Text()),
        sa.Column("expires_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("claim", sa.Text()),
        sa.Column("claimed_until", sa.Double(), server_default="0", nullable=False),
    )
