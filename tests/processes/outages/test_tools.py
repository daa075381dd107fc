"""`talcual serve` while a business's API or the model is down, slow or refusing."""

import socket
import ssl
import threading
import time

import pytest

from bot.conversation import assignment
from bot.store.db.tables import conversations, writes
from bot.store.ops import kill_switches
from tests.outbound.test_tls import make_certificate
from tests.support.businesses.sample import BALANCE, PIN
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import DROP, SMALL_TALK, Answer, completion
from tests.support.users.console import log_in
from tests.support.users.customers import envelope, signed

REFERENCE, ACTION = "Tu referencia es 93000012345678901234.", "Referencia de pago"
CHAT = "cuéntame algo bonito"
CHANGES = """
bots:
  soporte:
    tools: [saldo, referencia, ticket, plan, contrato, codigo]
    preapproved: [referencia, ticket, codigo]
integrations: {metered: {base_url: "http://WORLD/api", monthly_calls: 1}}
tools:
  saldo: {request: {retries: 0}}
  referencia: {request: {retries: 0}}
  pin_correcto: {on_error: {default: No encontramos tu cuenta.}}
  plan: {integration: metered, examples: [mi plan], direct: true}
  ticket:
    examples: [no hay internet]
    parameters: {detalle: {required: false}}
    request: {timeout_ms: 60000}
    next: [{tool: saldo}]
  codigo:
    examples: [mándame un código]
    integration: api
    requires: cliente
    request: {method: POST, url: "/customers/{{cliente.id}}/sms", body: {code: "{{code}}"}}
    sends_code: true
    grants: verified
"""


def line_of(result, part):
    return next(line for line in result.stdout.splitlines() if f"  {part}: " in line)


def left_pending(server):
    server.world.route(".*/references", 503)
    ana = server.customer()
    ana.post("quiero pagar")
    until(lambda: ana.heard == [server.text("pending", action=ACTION)])
    return ana


def test_slow_tools_and_a_hung_model_hold_up_no_other_tool(server, world):
    go = threading.Event()
    world.route(".*/references", lambda _: go.wait(60) and {"reference": 93000012345678901234})
    world.route(".*/completions", lambda _: go.wait(60) and completion(SMALL_TALK))
    try:
        paying, talking = server.crowd(70, "quiero pagar"), server.crowd(40, CHAT)
        ana = server.customer()
        ana.post("saldo")
        until(lambda: ana.heard == [BALANCE])
        assert len(world.hits("/references")) == 16 and not any(one.heard for one in paying)
    finally:
        go.set()
    until(lambda: all(one.heard for one in paying + talking), 60)
    assert [one.heard for one in paying] == [[REFERENCE]] * 70


def test_a_starved_worker_keeps_its_writes(server, world):
    """Its leases run out while it gets no processor, and then the API's answers come."""
    go = threading.Event()
    world.route(".*/tickets", lambda _: go.wait(60) and {"folio": 7})
    writing = server.crowd(16, "no hay internet")
    until(lambda: len(world.hits("/tickets")) == 16)
    (worker,) = server.program.named("-m workers")
    worker.suspend()
    until(lambda: all(one.lease_until < time.time() for one in server.rows("conversations")), 90)
    worker.resume()
    server.customer().post("saldo")
    until(lambda: world.sent)
    go.set()
    server.hurry_until(lambda: all(len(one.heard) > 1 for one in writing))
    assert [one.heard for one in writing] == [["Ticket 7 abierto.", BALANCE]] * 16
    assert not server.still_open()


def test_a_pending_write_and_a_renewed_key_outlive_every_process(server, world):
    ana = left_pending(server)
    assert server.headline() == "Pending writes of referencia: 1 (HTTP 503)."
    ana.post("quiero pagar")
    until(lambda: ana.heard[1:] == [server.text("still_pending", action=ACTION)])
    server.run("secrets", "set", "API_TOKEN", input="renewed-key")
    until(lambda: not ana.conversation.lease)
    server.program.kill()
    world.route(".*/references", {"reference": 93000012345678901234})
    server.start()
    server.hurry_until(lambda: ana.heard[2:] == [REFERENCE])
    tries = world.hits("/references")
    assert len({one.headers["Idempotency-Key"] for one in tries}) == 1
    assert tries[-1].headers["Authorization"] == "Bearer renewed-key"


def test_after_an_hour_a_person_is_called_and_the_trace_says_why(server, page):
    ana = left_pending(server)
    server.change(writes, writes.c.status == "pending", created_at=time.time() - 3600)
    server.hurry_until(lambda: ana.heard[1:] == [server.text("unknown_outcome")])
    assert "unknown_write" in server.still_open() and ana.conversation.status == "waiting"
    server.customer().say("quiero hablar con una persona")
    log_in(page, server, "/ops/turns", "ops", "eva")
    page.locator("[name=handoff]").select_option("unknown_write")
    page.get_by_role("button", name="Buscar").click()
    page.wait_for_url("**handoff=unknown_write")
    page.locator("tr", has_text=ana.phone).get_by_role("link").first.click()
    page.wait_for_url("**/turns/*")
    assert ": unknown_write" in page.inner_text("main")


def test_a_write_that_never_left_ends_in_front_of_a_person_too(server):
    ana = left_pending(server)
    server.change(writes, writes.c.status == "pending", is_unsent=True, created_at=0)
    told = [server.text("not_done", action=ACTION), server.text("handoff")]
    server.hurry_until(lambda: ana.heard[1:] == told)
    assert (ana.conversation.status, ana.conversation.reason) == ("waiting", "never_sent")


@pytest.mark.parametrize(
    ("tool", "path", "asked", "status", "count"),
    [("ticket", "tickets", "no hay internet", 400, 5), ("saldo", "balance", "saldo", 404, 20)],
)
def test_a_tool_that_says_no_to_everybody_is_named(server, world, tool, path, asked, status, count):
    world.route(f".*/{path}", Answer({"error": "API key not valid"}, status))
    customers = server.crowd(count, asked)
    until(lambda: all(one.heard for one in customers))
    assert server.headline() == f"The tool {tool} keeps failing: HTTP {status}."
    world.route(f".*/{path}", {"folio": 7, "amount": "1"})
    until(lambda: server.customer().say(asked) and not server.still_open())


def test_a_write_that_is_settled_as_done_gets_its_own_reply(server, world, page):
    world.first("/tickets", DROP)
    ana = server.customer()
    ana.say("no hay internet")
    log_in(page, server, "/ops/letters", "ops", "luis")
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("button[value=done]").click()
    page.get_by_label("folio").fill("0077")
    page.keyboard.press("Enter")
    page.get_by_text("Ticket 0077 abierto.").wait_for()
    page.locator("[name=send]").click()
    server.hurry_until(lambda: ana.heard[1:] == ["Ticket 0077 abierto.", BALANCE])
    assert len(world.hits("/tickets")) == 1 and not server.still_open()


def test_a_code_that_could_not_be_sent_is_no_unknown_write(server, world):
    world.route(".*/sms", 503)
    assert server.customer().say("mándame un código") == [server.text("failed")]
    assert world.hits("/sms") and not server.still_open()


def test_a_refused_key_is_our_failure_and_locks_nobody_out(server, world):
    jira = Answer({}, headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"})
    ana = server.customer()
    for refusal in [401, 403, jira] * 2:
        world.first("/pin", refusal)
        ana.say("quiero ver mi contrato")
        assert ana.say(PIN) == [server.text("failed")]
    ana.say("quiero ver mi contrato")
    assert "No encontramos tu cuenta." in ana.say("000000")[0]
    assert ana.say(PIN) == [f"Contrato de C{ana.phone}."]


@pytest.mark.parametrize("status", [400, 404])
def test_the_models_alarm_quotes_its_provider_and_ends_on_an_answer(server, world, status):
    world.route(".*/completions", Answer({"error": {"code": "no", "message": "Gone."}}, status))
    until(lambda: server.customer().say(CHAT) and server.still_open(), 60)
    (alarm,) = server.rows("incidents", settled_at=None)
    assert (alarm.kind, alarm.detail.why) == ("model_failing", f"HTTP {status} no: Gone.")
    world.route(".*/completions", world.model)
    until(lambda: server.customer().say(CHAT) and not server.still_open(), 60)


def test_the_headline_and_doctor_name_each_outage_until_it_ends(server, world):
    world.route(".*/balance", 401)
    world.route(".*/completions", Answer({"error": {"code": "insufficient_quota"}}, 429))
    body = envelope(server.customer().message("hola"))
    server.crowd(3, "saldo"), server.crowd(3, CHAT)
    until(lambda: server.post(body, signed(body, "old")) and len(server.still_open()) == 3)
    server.database.write(kill_switches.stop, "bot", "soporte", "eva")
    headline, doctor = server.headline(), server.run("doctor")
    causes = ("saldo keeps failing: HTTP 401", "insufficient_quota", "signature", "is stopped")
    assert all(one in headline for one in causes)
    assert "FAIL  alarm: tool_failing (saldo): HTTP 401. Renew its key" in doctor.stdout
    assert "insufficient_quota" in line_of(doctor, "model")
    server.database.write(kill_switches.start, "bot", "soporte", "eva")
    world.route(".*/balance", {"amount": "1249.50"})
    world.route(".*/completions", world.model)
    world.first("/completions", completion(("ok", {})))
    assert line_of(server.run("doctor"), "model").endswith("calls a tool and reads its result")
    until(lambda: server.customer().say("saldo") and not server.still_open())
    assert server.headline() == "All is well."


def test_doctor_names_rediss_tls_error_and_a_refused_second_round(server, tmp_path, monkeypatch):
    refusal = Answer({"error": {"code": "bad_role", "message": "No tool messages."}}, 400)
    server.world.first("/completions", completion(("ok", {})), refusal)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(make_certificate(tmp_path))

    def shake_hands():
        with pytest.raises(OSError):
            context.wrap_socket(redis.accept()[0], server_side=True)

    with socket.create_server(("127.0.0.1", 0)) as redis:
        threading.Thread(target=shake_hands, daemon=True).start()
        url = f"rediss://127.0.0.1:{redis.getsockname()[1]}"
        monkeypatch.setitem(server.environment, "REDIS_URL", url)
        result = server.run("doctor")
    assert "TLS failed: Redis's certificate is not trusted" in line_of(result, "queue")
    assert "HTTP 400 bad_role: No tool messages." in line_of(result, "model")


def test_a_raised_quota_and_an_attended_customer_end_their_alarms(server):
    ana = server.customer()
    ana.say("mi plan")
    assert ana.say("mi plan") == [server.text("unavailable")]
    ana.say("quiero hablar con una persona")
    its = conversations.c.id == ana.conversation.id
    server.change(conversations, its, status_at=time.time() - 30 * 86400)
    until(lambda: server.still_open() == ["quota_warning", "quota_spent", "backlog"])
    assert "person" in server.headline()
    file = server.folder / "bot.yaml"
    file.write_text(file.read_text().replace("monthly_calls: 1", "monthly_calls: 100"))
    server.run("apply", file.name)
    server.database.write(assignment.take_over, ana.conversation.id, "luis", time.time())
    until(lambda: not server.still_open())
