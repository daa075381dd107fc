"""`talcual serve` while what it depends on is down, slow or refusing."""

import threading
import time

import pytest

from bot.channels.base import OutboundMessage
from bot.conversation import assignment, outbox
from bot.conversation.state import Reply
from bot.store.messaging import conversations
from bot.store.ops import incidents, periodic_tasks
from tests.channels.test_outages import failed, serve_files
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import SMALL_TALK, Answer, completion, graph_error
from tests.support.users import channel_drivers
from tests.support.users.console import log_in
from tests.support.users.customers import envelope, receipt, signed

pytestmark = pytest.mark.parametrize("database_url", [None])
REFERENCE = "Tu referencia es 93000012345678901234."


@pytest.fixture
def start(world, tmp_path, database_url):
    """Like `serve`, with more variables for the environment."""
    servers = []

    def start(changes="", model=False, workers=1, **variables):
        servers.append(Server(world, tmp_path, database_url, changes, model=model, workers=workers))
        servers[-1].environment |= variables
        servers[-1].start()
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def still_open(server):
    return [one.kind for one in server.database.read(incidents.unsettled)]


def crowd(server, count, text):
    customers = [server.customer() for _ in range(count)]
    server.deliver(*(customer.message(text) for customer in customers))
    return customers


def test_replies_outlast_metas_outage_its_late_refusals_and_its_window(serve, world):
    server = serve()
    world.first("/messages", *[graph_error(131000, 500), 503] * 2)
    ana = server.customer()
    ana.post("quiero pagar")
    until(lambda: ana.heard, 90)
    server.deliver(failed(ana.received[0], 130429))
    until(lambda: ana.heard == [REFERENCE] * 2)
    assert len(world.hits("/references")) == 1
    until(lambda: not still_open(server))

    server.deliver(failed(ana.received[1], 131042))
    assert still_open(server) == ["channel_alarm", "failed_send"]
    server.database.write(conversations.change, ana.conversation.id, inbound_at=time.time() - 1e6)
    verdict = Reply(OutboundMessage("Aprobado"), always=True)
    channel = server.services.channels()["main"]
    server.database.write(outbox.post, ana.conversation, channel, verdict, None)
    until(lambda: server.rows("messages", status="held"))
    assert ana.say("saldo") == ["Aprobado", BALANCE]
    until(lambda: still_open(server) == ["failed_send"])


def test_text_follows_a_files_receipt(serve, world):
    serve_files(world, "application/xml")
    reply = "[{file: http://WORLD/api/f, name: a.xml}, Ahí va]"
    server = serve(f"tools: {{saldo: {{reply: {reply}}}}}")
    server.customer().post("saldo")
    until(
        lambda: any(one.due_at for one in server.rows("messages", status="queued")) and world.sent
    )
    until(lambda: server.rows("conversations", lease=None))
    assert len(world.sent) == 1 and b"text/plain" in world.hits("/media")[0].body
    server.deliver(receipt(world.sent[0], "delivered"))
    until(lambda: len(world.sent) == 2)


def test_the_headline_names_each_outage_and_then_says_that_all_is_well(start, world):
    server = start("tools: {saldo: {request: {retries: 0}}}", model=True, workers=2)
    world.route(".*/balance", 401)
    world.route(".*/completions", Answer({"error": {"code": "insufficient_quota"}}, 429))
    body = envelope(server.customer().message("hola"))
    crowd(server, 3, "saldo"), crowd(server, 3, "cuéntame algo bonito")
    until(lambda: server.post(body, signed(body, "old")) and len(still_open(server)) == 3)
    server.run("switch", "bot", "soporte", "off")
    result = server.run("status")
    causes = ("saldo keeps failing: HTTP 401", "insufficient_quota", "signature", "is stopped")
    assert result.returncode == 1 and all(one in result.stdout.split("\n")[0] for one in causes)
    server.run("switch", "bot", "soporte", "on")
    world.route(".*/balance", {"amount": "1249.50"})
    world.route(".*/completions", world.model)

    def has_cleared():
        server.customer().say("saldo"), server.customer().say("cuéntame algo bonito")
        return not still_open(server)

    until(has_cleared)
    until(lambda: server.run("status").stdout.startswith("All is well."))


def test_slow_tools_and_a_hung_model_hold_up_no_other_tool(start, world):
    server, go = start(model=True, TALCUAL_TURNS_PER_WORKER="20"), threading.Event()
    world.route(".*/references", lambda _: go.wait(60) and {"reference": 93000012345678901234})
    world.route(".*/completions", lambda _: go.wait(60) and completion(SMALL_TALK))
    try:
        paying = crowd(server, 70, "quiero pagar")
        talking = crowd(server, 40, "cuéntame algo bonito")
        ana = server.customer()
        ana.post("saldo")
        until(lambda: ana.heard == [BALANCE])
        assert len(world.hits("/references")) == 16 and not any(one.heard for one in paying)
    finally:
        go.set()
    until(lambda: all(one.heard for one in paying + talking), 60)
    assert [one.heard for one in paying] == [[REFERENCE]] * 70


def test_a_starved_worker_keeps_its_writes(serve, world):
    """Its leases run out while it gets no processor, and then the API's answers come."""
    server, go = (
        serve("tools: {referencia: {idempotent: false, request: {timeout_ms: 60000}}}"),
        threading.Event(),
    )
    world.route(".*/references", lambda _: go.wait(60) and {"reference": 93000012345678901234})
    paying = crowd(server, 40, "quiero pagar")
    until(lambda: len(world.hits("/references")) == 40)
    (worker,) = server.program.named("-m workers")
    worker.suspend()
    until(lambda: all(one.lease_until < time.time() for one in server.rows("conversations")), 90)
    worker.resume()
    server.customer().post("saldo")
    until(lambda: world.sent)
    go.set()
    until(lambda: all(one.heard for one in paying))
    assert [one.heard for one in paying] == [[REFERENCE]] * 40 and not still_open(server)


def test_twilios_messages_from_while_it_was_down_are_answered(start, world):
    channel_drivers.serve_providers(world)
    server = start(channel_drivers.CHANNELS)
    ana, stopped_at = channel_drivers.Twilio(server), time.time() - 300
    world.twilio_log.append(ana.missed("saldo", stopped_at + 60))
    cursor = f"{stopped_at} {stopped_at}"
    server.database.write(periodic_tasks.advance, "messages of twilio", "", cursor)
    until(lambda: ana.heard == [BALANCE], 60)


def test_a_pending_write_outlives_every_process(serve, world):
    server = serve()
    world.route(".*/references", 503)
    ana, action = server.customer(), "Referencia de pago"
    ana.post("quiero pagar")
    until(lambda: ana.heard == [server.text("pending", action=action)])
    ana.post("quiero pagar")
    until(lambda: ana.heard[1:] == [server.text("still_pending", action=action)])
    until(lambda: not server.rows("messages", status="sending"))
    server.program.kill()
    world.route(".*/references", {"reference": 93000012345678901234})
    server.start()
    until(lambda: ana.heard[2:] == [REFERENCE], 60)
    assert len({one.headers["Idempotency-Key"] for one in world.hits("/references")}) == 1


def test_bubbles_replay_in_order_and_an_unreachable_number_is_no_dead_letter(serve, world, page):
    server = serve("tools: {saldo: {reply: [uno, dos, tres]}}")
    world.first("/messages", graph_error(131026))
    server.customer().say("hola")
    assert server.rows("messages", status="failed") and not still_open(server)
    ana = server.customer()
    ana.say("saldo")
    server.deliver(*(failed(sent, 131009) for sent in reversed(ana.received)))
    log_in(page, server, "/ops/letters", "ops")
    page.get_by_label("Elegir todos").check()
    page.get_by_role("button", name="Reintentar los elegidos").click()
    until(lambda: len(ana.heard) == 6)
    assert ana.heard[3:] == ["uno", "dos", "tres"] and not still_open(server)


def test_a_raised_quota_and_an_attended_customer_end_their_alarms(serve):
    quota = "integrations: {api: {monthly_calls: %d}}"
    server = serve(quota % 2)
    ana = server.customer()
    assert ana.say("saldo") + ana.say("saldo") == [BALANCE, server.text("unavailable")]
    ana.say("quiero hablar con una persona")
    month_ago = time.time() - 30 * 86400
    server.database.write(conversations.change, ana.conversation.id, status_at=month_ago)
    until(lambda: still_open(server) == ["quota_warning", "quota_spent", "backlog"])
    assert "person" in server.run("status").stdout.split("\n")[0]
    server.publish(quota % 200)
    server.database.write(assignment.take_over, ana.conversation.id, "luis", time.time())
    until(lambda: not still_open(server))
