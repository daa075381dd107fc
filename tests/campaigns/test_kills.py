from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.running.deployment import until
from tests.support.users.customers import receipt

ROWS = 2000


def test_two_kills_of_everything_lose_and_repeat_no_row(serve, world):
    server = serve(REMINDERS + "channels: {main: {messages_per_second: 200}}")

    def report(sent):
        """As Meta does, again until it is taken."""
        try:
            return server.deliver(receipt(sent, "delivered")) is None
        except (requests.RequestException, AssertionError):
            return False

    with ThreadPoolExecutor(4) as receipts:
        world.on_sent = lambda sent: receipts.submit(until, lambda: report(sent), 120)
        sender = Sender(server, listed(ROWS), "cobro").start()
        for share in (0.3, 0.6):
            until(lambda: len(world.sent) > share * ROWS, 120)  # noqa: B023
            server.program.kill()
            assert len(world.sent) < ROWS
            server.start()
        until(lambda: sender.campaign.status == "finished", 240)
    assert Counter(one["to"] for one in world.sent) == {f"+{phone(n + 1)}": 1 for n in range(ROWS)}
    keys = {(hit.path, hit.headers["Idempotency-Key"]) for hit in world.hits("/references")}
    assert len(keys) == len({path for path, _ in keys}) == ROWS
    assert Counter(sender.column("state")) == {"delivered": ROWS}
