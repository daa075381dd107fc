"""Whether a campaign's row has made its write."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column(
        "campaign_rows", sa.Column("wrote", sa.Boolean(), nullable=False, server_default=sa.false())
    )
