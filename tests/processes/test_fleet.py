"""Nothing is lost, repeated or out of order while a part of a two-machine deployment fails."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from bot.store.db import postgresql
from bot.store.messaging import conversations
from bot.store.ops import incidents
from tests.support.businesses.sample import BALANCE, serve_api
from tests.support.running.deployment import until
from tests.support.running.fleet import Fleet
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import World
from tests.support.users.customers import receipt

STEPS = ["uno", "dos", "tres", "cuatro", "cinco"]
# Each step is a write, of a kind that may be repeated under its key or of one that may not.
TOOLS = {f"{kind}_{step}": kind == "clave" for kind in ("clave", "unica") for step in STEPS}
DEFINITION = f"""
bots: {{soporte: {{tools: [saldo, {", ".join(TOOLS)}], preapproved: [{", ".join(TOOLS)}]}}}}
integrations: {{paid: {{base_url: http://WORLD/api, monthly_calls: 50}}}}
tools:
  saldo: {{integration: paid}}
""" + "".join(
    f"""
  {name}:
    examples: [{name.replace("_", " ")}]
    request: {{method: POST, url: "http://WORLD/steps/{{{{phone}}}}/{name[6:]}", timeout_ms: 60000}}
    idempotent: {idempotent}
    reply: "{{{{step}}}}"
    direct: true"""
    for name, idempotent in TOOLS.items()
)


@pytest.fixture(scope="module")
def started(cluster, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        world = stack.enter_context(contextlib.closing(World()))
        serve_api(world)
        fleet = Fleet(world, tmp_path_factory.mktemp("fleet"), cluster.new_database(), DEFINITION)
        stack.callback(fleet.close)
        fleet.start()
        receipts = stack.enter_context(ThreadPoolExecutor(4))
        world.on_sent = lambda sent: receipts.submit(fleet.deliver, receipt(sent, "delivered"))
        yield fleet


@pytest.fixture
def fleet(started):
    started.replace_workers()
    return started


class Traffic:
    """Customers who each ask for the five steps. The API holds the third until `answer`."""

    def __init__(self, fleet):
        self.fleet, self._go = fleet, threading.Event()
        self.customers = {fleet.customer(): kind for kind in ("clave", "unica") * 8}
        fleet.world.route("/steps/.*", self._api)
        self.ask("uno", "dos")
        fleet.settle()
        self.ask("tres")
        until(lambda: all(len(self.calls(customer)) == 3 for customer in self.customers))

    def _api(self, request):
        step = request.path.rpartition("/")[2]
        if step == "tres":
            self._go.wait(120)
        return {"step": step}

    def answer(self):
        self._go.set()

    def ask(self, *steps):
        for step in steps:
            for customer, kind in self.customers.items():
                customer.post(f"{kind} {step}")

    def calls(self, customer):
        return [one for one in self.fleet.world.seen if f"/steps/{customer.phone}/" in one.path]

    def in_doubt(self):
        """Checks every customer, and returns the unknown writes."""
        fleet = self.fleet
        fleet.settle(120)
        unsettled = fleet.database.read(incidents.unsettled, incidents.DEAD_LETTERS)
        doubts = {one.phone: one for one in unsettled}
        for customer, kind in self.customers.items():
            calls = [(one.path, one.headers["Idempotency-Key"]) for one in self.calls(customer)]
            effects = dict.fromkeys(calls) if kind == "clave" else calls
            made = [path.rpartition("/")[2] for path, _ in effects]
            if doubt := doubts.get(customer.phone):
                told = f"{fleet.text('unknown_outcome')} {fleet.text('handoff')}"
                assert (kind, doubt.kind, doubt.status) == ("unica", "unknown_write", "waiting")
                # While they wait for a person, their other requests are still served.
                assert (made, customer.heard) == (STEPS, [*STEPS[:2], told, *STEPS[3:]])
            else:
                assert made == customer.heard == STEPS
            where = {"conversation_id": customer.conversation.id, "author": "customer"}
            assert len(fleet.rows("messages", status="handled", **where)) == len(STEPS)
        return [doubts[one.phone] for one in self.customers if one.phone in doubts]


def test_a_worker_killed_mid_write(fleet):
    traffic = Traffic(fleet)
    victim = fleet.busiest_worker(len(traffic.customers))
    victim.kill()
    victim.wait()
    traffic.answer()
    traffic.ask("cuatro", "cinco")
    doubts = traffic.in_doubt()
    assert doubts or any(len(traffic.calls(one)) > len(STEPS) for one in traffic.customers)


def test_a_worker_frozen_past_its_lease_and_resumed(fleet):
    traffic = Traffic(fleet)
    frozen = fleet.busiest_worker(len(traffic.customers))
    frozen.suspend()
    try:
        traffic.answer()
        traffic.ask("cuatro", "cinco")
        traffic.in_doubt()
    finally:
        frozen.resume()
    # The answers that waited in its sockets change nothing, but show that the writes were done.
    until(lambda: all(doubt.result for doubt in traffic.in_doubt()))
    fleet.replace_workers()
    fleet.busiest_worker(0)
    traffic.in_doubt()


def test_redis_flushed_and_then_down_for_30_seconds(fleet):
    traffic = Traffic(fleet)
    Redis.from_url(fleet.settings.redis_url).flushall()
    traffic.ask("cuatro")
    fleet.redis.kill()
    back_at = time.monotonic() + 30
    traffic.answer()
    traffic.ask("cinco")
    assert traffic.in_doubt() == []
    time.sleep(max(0, back_at - time.monotonic()))
    fleet.start_redis()
    until(lambda: "2 listening" in fleet.run("status").stdout, 60)
    assert traffic.in_doubt() == []


def test_postgresql_down_for_longer_than_a_lease_while_writes_finish(fleet, cluster):
    traffic = Traffic(fleet)
    cluster.control("stop")
    with ThreadPoolExecutor(1) as provider:
        try:
            traffic.answer()
            asking = provider.submit(traffic.ask, "cuatro", "cinco")
            time.sleep(12)
        finally:
            cluster.control("start")
        asking.result()
    assert traffic.in_doubt() == []
    assert all(len(traffic.calls(one)) == len(STEPS) for one in traffic.customers)
    log = (fleet.folder / "output.log").read_text()
    assert not [line for line in log.splitlines() if "Traceback (most" in line]
    assert not [one.phone for one in traffic.customers if one.phone in log]


def test_200_calls_at_once_against_a_quota_of_50_make_50(fleet):
    customers = [fleet.customer() for _ in range(200)]
    fleet.deliver(*(customer.message("saldo") for customer in customers))
    fleet.settle(120)
    heard = [text for customer in customers for text in customer.heard]
    assert (heard.count(BALANCE), heard.count(fleet.text("unavailable"))) == (50, 150)
    assert len(fleet.world.hits("/balance")) == fleet.rows("usage")[0].calls == 50


def test_a_slow_api_leaves_room_for_other_customers_and_refuses_none(world, tmp_path):
    go, slow = (
        threading.Event(),
        "tools: {plan: {examples: [mi plan], direct: true, integration: null, request: {url: 'http://WORLD/slow', timeout_ms: 60000}}}",
    )
    world.route("/slow", lambda _: go.wait(60) and {"name": "Fibra", "price": 1})
    with contextlib.closing(Server(world, tmp_path, None, slow)) as server:
        server.environment["TALCUAL_TURNS_PER_WORKER"] = "5"
        server.start()
        waiting, ana = [server.customer() for _ in range(12)], server.customer()
        server.deliver(*(customer.message("mi plan") for customer in waiting))
        until(lambda: len(world.hits("/slow")) == 4)
        ana.post("saldo")
        assert until(lambda: ana.heard) == [BALANCE] and len(world.hits("/slow")) == 4
        go.set()
        server.settle()
        assert [customer.heard for customer in waiting] == [["Plan Fibra por $1."]] * 12


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_process_frozen_inside_a_transaction_loses_its_locks(deploy, monkeypatch):
    monkeypatch.setattr(postgresql, "IDLE_IN_TRANSACTION", "2s")
    talcual = deploy()
    ana = talcual.customer()
    ana.say("saldo")
    with pytest.raises(talcual.database.errors), talcual.database.engine.begin() as frozen:
        conversations.lock(frozen, ana.conversation.id)
        assert ana.say("¿Cuánto debo?") == [BALANCE]
