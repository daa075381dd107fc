"""People, API keys, the audit log and the inbox."""

import sqlalchemy as sa
from alembic import op

revision = "inbox"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SEARCH_INDEX = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_index USING fts5(words, content=search_entries,
            content_rowid=id, tokenize=ascii, detail=none, columnsize=0)""",
        """CREATE TRIGGER search_index_add AFTER INSERT ON search_entries BEGIN
            INSERT INTO search_index (rowid, words) VALUES (new.id, new.words); END""",
        """CREATE TRIGGER search_index_remove AFTER DELETE ON search_entries BEGIN
            INSERT INTO search_index (search_index, rowid, words)
            VALUES ('delete', old.id, old.words); END""",
    ],
    "postgresql": [
        """CREATE INDEX search_index ON search_entries
            USING gin (array_to_tsvector(string_to_array(btrim(words), ' ')))"""
    ],
}


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "logins",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column(
            "person", sa.Text(), sa.ForeignKey("people.name", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("is_link", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "login_attempts",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False, unique=True),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("tools", sa.Text(), nullable=False),
        sa.Column("runs_writes", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("used_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sqlite_autoincrement=True,
    )
    _partial_index("api_keys_name", "api_keys", ["name"], "revoked_at IS NULL", unique=True)
    op.create_table(
        "audit",
        sa.Column("id", ID, primary_key=True),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("conversation_id", ID, sa.ForeignKey("conversations.id", ondelete="SET NULL")),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_person", "audit", ["person", "id"])
    op.create_index("audit_action", "audit", ["action", "id"])
    op.create_index("audit_conversation", "audit", ["conversation_id", "id"])
    op.create_table(
        "read_marks",
        sa.Column(
            "conversation_id",
            ID,
            sa.ForeignKey("conversations.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("message_id", ID, nullable=False),
    )
    op.create_index("conversations_listed", "conversations", ["status", "active_at"])
    _partial_index(
        "conversations_waiting", "conversations", ["status", "status_at"], "status = 'waiting'"
    )
    _partial_index(
        "conversations_held", "conversations", ["status", "assignee"], "status = 'agent'"
    )
    _partial_index("messages_awaiting", "messages", ["conversation_id"], "status = 'awaiting'")
    op.create_table(
        "search_entries",
        sa.Column(
            "id",
            ID,
            sa.ForeignKey("messages.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("words", sa.Text(), nullable=False),
    )
    op.create_table(
        "search_progress",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("indexed_through", ID, nullable=False),
    )
    for statement in SEARCH_INDEX[op.get_bind().dialect.name]:
        op.execute(statement)


def _partial_index(
    name: str, table: str, columns: list[str], where: str, unique: bool = False
) -> None:
    rows = sa.text(where)
    op.create_index(name, table, columns, unique=unique, sqlite_where=rows, postgresql_where=rows)
