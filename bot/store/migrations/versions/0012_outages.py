"""What the environment last gave each secret, and why a write is pending."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("secrets", sa.Column("seen", sa.Text()))
    op.add_column("writes", sa.Column("why", sa.Text()))
    op.add_column(
        "writes", sa.Column("is_unsent", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    pending = sa.text("status = 'pending'")
    op.create_index(
        "writes_pending", "writes", ["tool"], sqlite_where=pending, postgresql_where=pending
    )
