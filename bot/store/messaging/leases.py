"""A lease gives a conversation to one turn at a time, and fences everything that turn writes."""

import uuid
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, bindparam, func, select, update

from bot import clock
from bot.store.db.database import Database
from bot.store.db.prepared import Prepared, given
from bot.store.db.tables import conversations, messages
from bot.store.messaging import messages as timeline
from bot.store.messaging.conversations import Conversation

P = ParamSpec("P")
T = TypeVar("T")
LEASE_SECONDS = 10.0

c = conversations.c
_MINE = (c.id == bindparam("id")) & (c.lease == bindparam("token"))
_FREE = (c.due_at <= bindparam("now")) & (c.lease_until <= bindparam("now"))
_take = (
    update(conversations)
    .values(lease=bindparam("token"), lease_until=bindparam("until"), claims=c.claims + 1)
    .returning(*conversations.c)
)
_oldest = select(c.id).where(_FREE).order_by(c.due_at).limit(bindparam("room", type_=c.claims.type))
# The weaker lock does not skip a conversation to which another transaction is adding a row.
_unlocked = _oldest.with_for_update(skip_locked=True, key_share=True)
_CLAIM = Prepared(_take.where(c.id.in_(_unlocked)), Conversation)
_CLAIM_ONE = Prepared(_take.where(_FREE, c.id == bindparam("id")), Conversation)
_mine = update(conversations).where(_MINE)
_RENEW = Prepared(
    _mine.values(lease_until=bindparam("until")).returning(*conversations.c), Conversation
)
_SAVE = Prepared(_mine.values(given(conversations, "state", "expects_secret")))
_next_work = select(func.min(messages.c.due_at)).where(
    messages.c.conversation_id == bindparam("id"), messages.c.due_at.is_not(None)
)
_RELEASE = Prepared(
    _mine.values(lease=None, lease_until=0, claims=0, due_at=_next_work.scalar_subquery())
)
_BACK_OFF = Prepared(_mine.values(lease=None, lease_until=bindparam("until")))


class LeaseLost(Exception):
    """Another worker may have the conversation now, so this turn must do nothing more."""


@dataclass(eq=False)
class Lease:
    database: Database
    conversation: Conversation  # as of the last fenced write
    work: list[timeline.Message]  # as of the claim
    token: str
    until: float
    seconds: float  # for which it is renewed
    has_answered: bool = False
    stops_at: float = float("inf")  # when its worker, told to stop, will wait no longer

    @property
    def id(self) -> int:
        return self.conversation.id

    def write(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **named: P.kwargs
    ) -> T:
        return self.database.write_with_retry(self._fenced(lambda db: change(db, *args, **named)))

    def write_batched(self, change: Callable[[Connection], T], rank: int = 0) -> T:
        """Like `write`, in a transaction that other conversations' changes may share."""
        return self.database.write_with_retry(self._fenced(change), self.id, rank)

    def _fenced(self, change: Callable[[Connection], T]) -> Callable[[Connection], T]:
        def fenced(db: Connection) -> T:
            if not self.renew(db):
                raise LeaseLost
            return change(db)

        return fenced

    def renew(self, db: Connection) -> bool:
        """Extends the lease and locks the row, so what follows sees every message that arrived."""
        until = clock.now() + self.seconds
        row = _RENEW.first(db, id=self.id, token=self.token, until=until)
        if row:
            self.conversation, self.until = row, until
        return row is not None

    def needs(self, seconds: float) -> None:
        """Gives the lease up if the worker will be stopped in less than `seconds`."""
        if clock.now() + seconds > self.stops_at:
            raise LeaseLost

    def check(self) -> None:
        """Proves the lease before an outside effect, since the process may have been frozen."""
        if clock.now() >= self.until:
            self.write(lambda db: None)

    def save(self, db: Connection, state: str, expects_secret: bool) -> None:
        _SAVE.queue(db, id=self.id, token=self.token, state=state, expects_secret=expects_secret)

    def release(self, db: Connection) -> None:
        """Ends the lease. The conversation stays due for as long as any of its messages is."""
        _RELEASE.queue(db, id=self.id, token=self.token)

    def back_off(self, db: Connection, until: float) -> None:
        """Ends the lease after a crash. The conversation is not claimed again before `until`."""
        _BACK_OFF.run(db, id=self.id, token=self.token, until=until)


def claim(
    database: Database,
    room: int,
    only: int | None = None,
    seconds: float | None = None,
    held: Collection[Lease] = (),
) -> list[Lease]:
    """Leases up to `room` due conversations, longest waiting first, or `only` that one.

    `held` are the caller's own leases, which it must not take from itself if they have run out.
    """
    seconds = seconds or LEASE_SECONDS

    def take(db: Connection) -> list[Lease]:
        now, token = clock.now(), uuid.uuid4().hex
        until = now + seconds
        renew_all(db, [lease for lease in held if lease.until <= now])
        if only is None:
            rows = _CLAIM.all(db, token=token, now=now, until=until, room=room)
        else:
            rows = _CLAIM_ONE.all(db, token=token, now=now, until=until, id=only)
        rows.sort(key=lambda row: row.due_at or 0)
        found = zip(rows, timeline.work_of_each(db, [row.id for row in rows]), strict=True)
        return [Lease(database, row, work, token, until, seconds) for row, work in found]

    return database.write_unsynced(take)


def renew_all(db: Connection, leases: Iterable[Lease]) -> None:
    for lease in sorted(leases, key=lambda lease: lease.id):
        lease.renew(db)
