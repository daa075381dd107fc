"""Secrets, encrypted with the deployment's key."""

import contextlib
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from sqlalchemy import Column, Connection, Text, delete, select, text, true, type_coerce, update

from bot import clock, jsontext
from bot.store.content import oauth_tokens
from bot.store.db.prepared import insert_for
from bot.store.db.tables import conversations, erasure_key, incidents, messages, secrets
from config.settings import Settings, SetupError, environment

KEY_FILE = "secret.key"
TOKEN_START = "gAAAAA"  # of every Fernet token
MAKE_A_KEY = "Make one with `talcual secrets new-key`."


class Vault:
    def __init__(self, settings: Settings) -> None:
        keys = [key.get_secret_value() for key in settings.secret_key]
        if not keys and settings.database_url:
            raise SetupError(f"TALCUAL_SECRET_KEY is required with DATABASE_URL. {MAKE_A_KEY}")
        self.keys = keys or [_stored_key(settings.data_folder())]
        try:
            self._fernet = MultiFernet([Fernet(key) for key in self.keys])
        except ValueError:
            raise SetupError(f"TALCUAL_SECRET_KEY is not a valid key. {MAKE_A_KEY}") from None

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def unseal(self, sealed: str) -> str:
        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            raise SetupError(
                "The stored secrets were encrypted with another key. Add it to TALCUAL_SECRET_KEY."
            ) from None

    def read_all(self, db: Connection) -> dict[str, str]:
        return {row.name: self.unseal(row.sealed) for row in db.execute(select(secrets))}

    def store(self, db: Connection, values: Mapping[str, str]) -> None:
        """Stores values that a person gave. They outrank what the environment has had so far."""
        for name, value in values.items():
            seen = {*self._seen(db, name), environment().get(name)}
            self._put(db, name, value, sorted(filter(None, seen)))

    def follow(self, db: Connection, given: Mapping[str, str]) -> None:
        """Stores those of a file's or the environment's values that have changed there."""
        stored = self.read_all(db)
        for name, value in given.items():
            if value not in self._seen(db, name) and value != stored.get(name):
                self._put(db, name, value, [value])
            else:
                own = update(secrets).where(secrets.c.name == name)
                db.execute(own.values(seen=self.seal(jsontext.dumps([value]))))

    def _seen(self, db: Connection, name: str) -> list[str]:
        if not (row := db.execute(select(secrets).where(secrets.c.name == name)).first()):
            return []
        return jsontext.loads(self.unseal(row.seen)) if row.seen else [self.unseal(row.sealed)]

    def _put(self, db: Connection, name: str, value: str, seen: list[str]) -> None:
        row = {"sealed": self.seal(value), "seen": self.seal(jsontext.dumps(seen))}
        changed = {**row, "updated_at": clock.now()}
        statement = insert_for(db.dialect)(secrets).values(name=name, **changed)
        db.execute(statement.on_conflict_do_update(index_elements=["name"], set_=changed))

    def rotate(self, db: Connection) -> int:
        """Encrypts again, with the first key, every secret and what pending work holds sealed."""
        values = self.read_all(db)
        for name, value in values.items():
            self._put(db, name, value, self._seen(db, name))
        oauth_tokens.reseal(db, lambda sealed: self.seal(self.unseal(sealed)))
        m, i = messages.c, incidents.c
        unsettled = select(i.conversation_id).where(i.settled_at.is_(None))
        for column in (m.content, m.payload):
            self._reseal(db, column, m.due_at.is_not(None))
            self._reseal(db, column, m.conversation_id.in_(unsettled))
        self._reseal(db, m.payload, text("status = 'awaiting'"))
        self._reseal(db, i.detail, i.settled_at.is_(None))
        self._reseal(db, conversations.c.state, true())
        self._reseal(db, erasure_key.c.sealed, true())
        return len(values)

    def _reseal(self, db: Connection, column: Column[Any], pending: Any) -> None:
        def anew(token: re.Match[str]) -> str:
            try:
                return self._fernet.rotate(token[0]).decode()
            except InvalidToken:
                return token[0]

        key, stored = column.table.c.id, type_coerce(column, Text)
        holding = select(key, stored).where(pending, stored.contains(TOKEN_START))
        for row, old in db.execute(holding).all():
            new = type_coerce(re.sub(rf"{TOKEN_START}[\w=-]+", anew, old, flags=re.ASCII), Text)
            db.execute(update(column.table).where(key == row, stored == old).values({column: new}))


def updated(db: Connection) -> dict[str, float]:
    """When each secret was last set."""
    return {row.name: row.updated_at for row in db.execute(select(secrets).order_by("name"))}


def remove(db: Connection, name: str) -> bool:
    return db.execute(delete(secrets).where(secrets.c.name == name)).rowcount > 0


def new_key() -> str:
    return Fernet.generate_key().decode()


def _stored_key(folder: Path) -> str:
    path = folder / KEY_FILE
    if not path.exists():
        # A link appears whole or not at all, and the first of two processes wins.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            print(new_key(), file=draft, flush=True)
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
