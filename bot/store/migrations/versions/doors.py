"""Files, and what the HTTP API keeps."""

import sqlalchemy as sa
from alembic import op

revision = "doors"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _conversation(nullable: bool = False) -> sa.Column[int]:
    owner = sa.ForeignKey("conversations.id", ondelete="CASCADE")
    return sa.Column("conversation_id", ID, owner, nullable=nullable)


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("id", sa.Text(), primary_key=True),
        _conversation(),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mime_type", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_index("files_conversation", "files", ["conversation_id"])
    op.create_table(
        "callouts",
        sa.Column("id", sa.Text(), primary_key=True),
        _conversation(nullable=True),
        sa.Column("hook", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_index("callouts_due", "callouts", ["due_at"])
    op.create_index("callouts_conversation", "callouts", ["conversation_id"])
    op.create_table(
        "api_requests",
        sa.Column("caller", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("made", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_index("api_requests_age", "api_requests", ["created_at"])
