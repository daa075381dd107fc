"""How much of a per-customer limit is used."""

from sqlalchemy import Connection, func, select

from bot.store.files import f


def files_since(db: Connection, conversation_id: int, name: str, since: float) -> int:
    recent = (f.conversation_id == conversation_id, f.name == name, f.created_at > since)
    return db.scalar(select(func.count()).where(*recent)) or 0
