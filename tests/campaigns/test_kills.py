import contextlib
import threading
from collections import Counter

import requests
from msgspec.structs import replace

from bot.store.messaging import messages
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.running.deployment import until
from tests.support.running.kills import kill_everything
from tests.support.users.customers import receipt


class Receipts(threading.Thread):
    """Reports what was sent as Meta does: in batches, and again until they are taken."""

    def __init__(self, server, world):
        super().__init__(daemon=True)
        self.server, self.world, self.taken, self.over = server, world, 0, threading.Event()

    def run(self):
        while not self.over.wait(0.2):
            with contextlib.suppress(requests.RequestException, AssertionError):
                if batch := self.world.sent[self.taken :]:
                    self.server.deliver(*(receipt(one, "delivered") for one in batch))
                    self.taken += len(batch)


def kill_and_start(server, world, receipts, rows):
    """It spares the wait for the receipts of messages that never left."""
    kill_everything(server)
    assert len(world.sent) < rows
    in_doubt = server.rows("messages", status="sending")

    def end_doubts(db):
        for row in in_doubt:
            messages.change(db, row.id, content=replace(row.content, receipt_seconds=0.1))

    server.start()
    sent = len(world.sent)
    until(lambda: receipts.taken >= sent, 60)
    server.database.write(end_doubts)


def test_two_kills_of_everything_lose_and_repeat_no_row(serve, world, database_url):
    rows = 800 if str(database_url).startswith("postgres") else 2000  # each costs twice there
    server = serve(REMINDERS + "channels: {main: {messages_per_second: 1000}}")
    (receipts := Receipts(server, world)).start()
    try:
        sender = Sender(server, listed(rows), "cobro").start()
        for share in (0.2, 0.5):
            until(lambda: len(world.sent) > share * rows, 120)  # noqa: B023
            kill_and_start(server, world, receipts, rows)
        until(lambda: sender.campaign.status == "finished", 240)
        until(lambda: receipts.taken == len(world.sent))
    finally:
        receipts.over.set()
    assert Counter(one["to"] for one in world.sent) == {f"+{phone(n + 1)}": 1 for n in range(rows)}
    keys = {(hit.path, hit.headers["Idempotency-Key"]) for hit in world.hits("/references")}
    assert len(keys) == len({path for path, _ in keys}) == rows
    assert Counter(sender.column("state")) == {"delivered": rows}
