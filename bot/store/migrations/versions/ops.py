"""Stop switches, usage, rolled-up figures and chores."""

import sqlalchemy as sa
from alembic import op

revision = "ops"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "switches",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "usage",
        sa.Column("account", sa.Text(), primary_key=True),
        sa.Column("month", sa.Text(), primary_key=True),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("spent", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("warned", sa.Integer(), server_default="0", nullable=False),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("due_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("place", sa.Text(), server_default="", nullable=False),
    )
    op.create_table(
        "figures",
        sa.Column("period", sa.Integer(), primary_key=True),
        sa.Column("slot", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("label", sa.Text(), primary_key=True),
        sa.Column("detail", sa.Text(), primary_key=True),
        sa.Column("value", sa.BigInteger(), nullable=False),
    )
    op.add_column(
        "messages", sa.Column("tallied", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    waits = sa.text("billed AND NOT tallied")
    op.create_index(
        "messages_to_tally", "messages", ["id"], sqlite_where=waits, postgresql_where=waits
    )
