import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.store.db import database
from tests.support.users.customers import envelope, receipt


@pytest.fixture
def database_url(cluster, monkeypatch):
    monkeypatch.setattr(database, "DEADLOCK_TRIES", 1)
    return cluster.new_database()


@pytest.mark.parametrize("are_known", [False, True])
def test_batches_that_name_customers_in_any_order_do_not_deadlock(talcual, are_known):
    customers, shuffler = [talcual.customer() for _ in range(20)], random.Random(1)
    receipts = []
    if are_known:
        for one in customers:
            one.say("hola")
            receipts.append(receipt(one.received[0], "delivered"))
    before, bodies = len(talcual.rows("messages")), []
    for number in range(8):
        values = [one.message("saldo") for one in customers] + receipts
        bodies.append(envelope(*shuffler.sample(values, len(values))))
        if receipts and number % 2:
            bodies.append(envelope(*shuffler.sample(receipts, len(receipts))))
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(talcual.post, bodies)) == {200}
    assert len(talcual.rows("conversations")) == 20
    assert len(talcual.rows("messages")) == before + 8 * 20
