"""`talcual serve` as real processes, on a real Redis."""

import random
import signal
import threading

import psutil
import pytest
import requests
from redis import Redis
from rq import Worker

from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.running.deployment import until
from tests.support.running.server import is_running
from tests.support.stand_ins.fake_services import Answer, completion
from tests.support.users.customers import receipt

sqlite_only = pytest.mark.parametrize("database_url", [None])


def queue_of(server):
    return Redis.from_url((server.folder / "data/queue.url").read_text())


def held(world, ending, answer):
    """Makes the next request wait. Returns events: it has arrived; let it go."""
    arrived, go = threading.Event(), threading.Event()
    world.first(ending, lambda _: (arrived.set(), go.wait(60), answer)[-1])
    return arrived, go


def test_three_workers_lose_and_reorder_nothing(serve, world):
    server = serve(workers=3, model=True)
    world.route(".*/completions", lambda r: completion(r.json["messages"][-1]["content"] + "."))
    customers, dice = [server.customer() for _ in range(5)], random.Random(3)
    values = [one.message(f"nota {number}") for number in range(1, 21) for one in customers]
    while values:
        size = dice.randint(1, 7)
        server.deliver(*values[:size])
        del values[:size]
    server.settle()
    assert len(server.rows("messages", author="customer", status="handled")) == 100
    for customer in customers:
        echoed = "\n".join(customer.heard).replace(".", "").split("\n")
        assert echoed == [f"nota {number}" for number in range(1, 21)]


@sqlite_only
def test_work_goes_through_rq_and_leaves_nothing_private_behind(serve, world):
    server = serve()
    redis, ana = queue_of(server), server.customer()
    world.first("/balance", 503)
    arrived, go = held(world, "/balance", {"amount": "1249.50"})
    ana.post("¿Cuánto debo?")
    until(lambda: arrived.is_set() and world.typing)
    go.set()
    server.settle()
    assert ana.heard == [BALANCE]
    until(lambda: sum(one.successful_job_count for one in Worker.all(connection=redis)))
    log = server.program.log.read_text().replace(server.url, "")  # its port may hold the amount
    log += repr([redis.dump(key) for key in redis.scan_iter()])
    assert not [word for word in (ana.phone, "debo", "1249", *SECRETS.values()) if word in log]
    stored = b"".join(path.read_bytes() for path in (server.folder / "data").iterdir())
    assert not [value for value in SECRETS.values() if value.encode() in stored]


def test_a_worker_killed_mid_chain_is_replaced_and_no_write_repeats(serve, world):
    server = serve(
        "bots: {soporte: {preapproved: [cancelar]}}\n"
        "tools: {saldo: {requires: cancelar, reply: '{{cancelar.folio}} {{amount}}'}}"
    )
    arrived, go = held(world, "/balance", {})
    ana = server.customer()
    ana.post("saldo")
    assert arrived.wait(30)
    server.program.named("workers")[0].kill()
    go.set()
    server.settle()
    assert (ana.heard, len(world.hits("/cancellation"))) == (["B-77 1249.50"], 1)


@sqlite_only
def test_a_retry_outlives_the_worker_that_was_waiting_for_it(serve, world):
    server = serve()
    world.first("/balance", Answer({}, 503, {"Retry-After": "10"}))
    ana = server.customer()
    ana.post("saldo")
    until(lambda: world.hits("/balance"))
    (worker,) = server.program.named("workers")
    worker.suspend()
    until(lambda: requests.get(f"{server.url}/readyz", timeout=30).status_code == 503)
    worker.kill()
    server.settle()
    assert ana.heard == [BALANCE]


@sqlite_only
def test_a_repeated_job_or_a_lost_queue_changes_nothing(serve, world):
    server = serve()
    ana = server.customer()
    ana.say("quiero reportar una falla")
    ana.say("luz roja")
    redis = queue_of(server)
    redis.flushall()
    server.settings.redis_url = (server.folder / "data/queue.url").read_text()
    server.services.wakeup.enqueue()
    psutil.Process(redis.info()["process_id"]).kill()
    assert ana.say("saldo") == [BALANCE]
    assert (ana.heard.count("Ticket T-501 abierto."), len(world.hits("/tickets"))) == (1, 1)
    server.program.wait_until_ready(server.url)


@sqlite_only
def test_sigterm_finishes_the_turn_and_leaves_no_process(serve, world):
    server = serve(cold=True)
    world.on_sent = lambda sent: server.deliver(receipt(sent, "delivered"))
    arrived, go = held(world, "/balance", {"amount": "1249.50"})
    ana = server.customer()
    ana.post("saldo")
    assert arrived.wait(30)
    server.program.process.send_signal(signal.SIGTERM)
    until(lambda: not server.rows("heartbeats", role="worker"))
    go.set()
    assert server.program.process.wait(60) == 0
    assert (ana.heard, server.rows("messages", author="bot")[0].status) == ([BALANCE], "delivered")
    assert not server.program.family() and "ERROR" not in server.program.log.read_text()


@sqlite_only
def test_after_kill_9_no_orphan_stays_and_it_starts_again(serve, world):
    server = serve(cold=True)
    ana = server.customer()
    message = ana.message("saldo")
    server.deliver(message)
    server.settle()
    assert "already serving" in server.run("serve", "--port", "1").stderr
    family = server.program.family()
    server.program.process.kill()
    server.start()
    until(lambda: not any(map(is_running, family)))
    server.deliver(message)
    server.settle()
    assert (ana.heard, len(world.hits("/balance")), len(server.rows("versions"))) == (
        [BALANCE],
        1,
        1,
    )
