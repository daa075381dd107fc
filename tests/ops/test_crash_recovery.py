"""Work that is pending, or half done, while something else changes."""

import contextlib
import threading
import time

import pytest
from pydantic import SecretStr

from bot.channels.whatsapp.channel import WhatsAppChannel
from bot.conversation import assignment
from bot.ops import replay
from bot.processor import process
from bot.services import Services
from bot.store.content import vault
from bot.store.messaging import leases
from bot.store.ops import incidents, kill_switches
from bot.tools import replies
from bot.tools.journal import Journal
from config.settings import Settings
from tests.support.businesses.sample import BALANCE
from tests.support.running.crash import die_at
from tests.support.running.deployment import KEY, Deployment
from tests.support.stand_ins.fake_services import DROP, graph_error
from tests.support.users.agents import Agent
from tests.support.users.customers import receipt
from workers.pool import TurnPool

CANCELLED = "Servicio cancelado. Folio B-77."
REFERENCE = "Tu referencia es 93000012345678901234."
BY_AGENT = "tools: {cancelar: {approval: agent}}"
RENAMED = """
channels: {main: {bot: ventas}}
bots: {soporte: null, ventas: {tools: [saldo, cancelar, ticket]}}
"""
SCHEDULING = """
bots: {soporte: {tools: [saldo, ticket, agenda]}}
tools: {agenda: {uses: schedule_action}}
"""
TWO_WRITES = "tools: {cancelar: {requires: referencia}}"


def open_incidents(talcual, *kinds):
    return talcual.database.read(incidents.unsettled, kinds or incidents.DEAD_LETTERS)


def renumber(ana):
    """She writes from a new number, and only then does WhatsApp say that it is hers."""
    anew = ana.talcual.customer()
    anew.say("hola")
    change = {"wa_id": anew.phone, "user_id": anew.user_id, "previous_user_id": ana.user_id}
    ana.post({"type": "system", "system": change})
    return anew


@pytest.mark.parametrize("move", ["approve", "reject"])
def test_a_request_that_awaits_an_agent_outlives_its_bots_name(deploy, move):
    talcual = deploy(BY_AGENT)
    ana, eva = talcual.customer(), Agent(talcual)
    ana.say("quiero cancelar el servicio")
    rejected = talcual.text("rejected", action="Cancelar el servicio")
    talcual.publish(RENAMED)
    assert 'value="approve"' in eva.look(open=ana.conversation.id)["parts"]["pending"]
    assert eva.answer(ana, move) == [CANCELLED if move == "approve" else rejected]


def test_a_scheduled_action_outlives_its_bots_name(deploy, world, clock):
    talcual = deploy(SCHEDULING, model=True)
    world.script["luego"] = ("agenda", {"tool": "saldo", "in_minutes": 5})
    ana = talcual.customer()
    ana.say("luego")
    talcual.publish(RENAMED)
    clock.skip(360)
    talcual.settle()
    assert ana.heard[1:] == [BALANCE]


def test_a_write_that_was_cut_short_outlives_its_bots_name(talcual, monkeypatch, clock):
    ana = talcual.customer()
    ana.post("quiero pagar")
    die_at(talcual, monkeypatch, clock, Journal, "end")
    talcual.publish(RENAMED)
    assert ana.say("saldo") == [REFERENCE, BALANCE]


@pytest.mark.parametrize("finished", [False, True])
def test_a_write_that_has_begun_does_not_fail_for_a_secret_deleted_since(
    talcual, monkeypatch, clock, finished
):
    ana = talcual.customer()
    ana.post("quiero pagar")
    die_at(talcual, monkeypatch, clock, *((replies, "finish") if finished else (Journal, "end")))
    talcual.publish(
        "secrets: [GRAPH_TOKEN, APP_SECRET, VERIFY_TOKEN]\nintegrations: {api: {headers: null}}"
    )
    talcual.database.write(vault.remove, "API_TOKEN")
    talcual.services.catalog.refresh()
    talcual.settle()
    assert talcual.rows("writes")[0].status == ("done" if finished else "unknown")
    assert ana.heard[0].startswith(REFERENCE if finished else talcual.text("unknown_outcome"))


def test_an_agents_write_that_was_cut_short_blocks_the_customers_next(
    talcual, world, monkeypatch, clock
):
    ana, eva = talcual.customer(), Agent(talcual)
    ana.say("quiero reportar una falla")
    eva.run(ana, "ticket", detalle="luz roja")
    eva.post(**eva.card(ana, "approve"))
    die_at(talcual, monkeypatch, clock, Journal, "end")
    assert talcual.text("unknown_outcome") in ana.say("luz roja")[0]
    assert len(world.hits("/tickets")) == 1


def test_an_agents_run_that_crashed_after_its_write_is_not_shown_as_failed(
    talcual, monkeypatch, clock
):
    ana, eva = talcual.customer(), Agent(talcual)
    ana.say("hola")
    eva.run(ana, "ticket", detalle="luz roja")
    monkeypatch.setattr(replies, "finish", lambda *_: 1 / 0)
    eva.answer(ana, "approve")
    talcual.wait(clock, 20)
    assert "No lo repitas" in eva.sees(ana)


def test_a_stopping_worker_starts_no_write_that_it_may_not_see_through(talcual, world, clock):
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    ana.post("luz roja")
    (lease,) = leases.claim(talcual.database, 1)
    lease.stops_at = clock() + 5
    process(talcual.services, lease)
    assert not talcual.rows("writes")
    clock.skip(leases.LEASE_SECONDS)
    talcual.settle()
    assert ana.heard[-1] == "Ticket T-501 abierto."


def test_deleting_a_message_does_not_abandon_the_write_that_it_began(talcual, monkeypatch, clock):
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    ana.post("luz roja", id="wamid.gone")
    die_at(talcual, monkeypatch, clock, Journal, "end")
    ana.say({"type": "revoke", "revoke": {"original_message_id": "wamid.gone"}})
    assert open_incidents(talcual, "unknown_write")
    assert talcual.rows("messages", provider_id="wamid.gone")[0].status == "deleted"


def test_an_unknown_write_follows_its_customer_to_a_new_number(talcual, world):
    world.first("/tickets", DROP)
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    ana.say("luz roja")
    anew = renumber(ana)
    assert (ana.conversation.status, anew.conversation.status) == ("closed", "waiting")
    Agent(talcual).do(anew, "owner", move="return")
    anew.say("quiero reportar una falla")
    anew.say("luz roja")
    assert len(world.hits("/tickets")) == 1
    letter = open_incidents(talcual)[0]
    replay.settle_write(talcual.services, letter.id, "eva", True, True, {"folio": "T-9"})
    talcual.settle()
    assert anew.heard[-1] == "Ticket T-9 abierto."


def test_an_undelivered_reply_follows_its_customer_to_a_new_number(talcual, world):
    world.first("/messages", graph_error(131009))
    ana = talcual.customer()
    ana.say("saldo")
    anew = renumber(ana)
    replay.replay(talcual.services, open_incidents(talcual)[0].id, "eva")
    talcual.settle()
    assert anew.heard[-1] == BALANCE


def test_an_opt_out_follows_its_customer_to_a_new_number(talcual):
    ana = talcual.customer()
    ana.say("STOP")
    assert renumber(ana).conversation.opted_out


def test_a_repeated_receipt_does_not_fail_a_reply_that_was_sent_again(talcual, world):
    talcual.customer().say("saldo")
    failure = receipt(world.sent[0], "failed")
    talcual.deliver(failure)
    replay.replay(talcual.services, open_incidents(talcual)[0].id, "eva")
    talcual.settle()
    talcual.deliver(failure)
    assert not open_incidents(talcual)
    talcual.deliver(receipt(world.sent[1], "failed"))
    assert open_incidents(talcual)


def test_a_send_that_keeps_crashing_becomes_a_dead_letter(talcual, world, monkeypatch, clock):
    real = WhatsAppChannel.send
    monkeypatch.setattr(WhatsAppChannel, "send", lambda *given: real(*given) / 0)
    talcual.customer().say("saldo")
    talcual.wait(clock, 120)
    assert len(world.sent) == 4 and open_incidents(talcual, "failed_send")


def test_no_write_is_made_for_a_chain_whose_later_tool_is_stopped(deploy, world):
    talcual = deploy(TWO_WRITES)
    talcual.database.write(kill_switches.stop, "tool", "cancelar", "eva")
    assert talcual.customer().say("quiero cancelar el servicio") == [talcual.text("unavailable")]
    assert not world.hits("/references")


def test_the_customer_hears_of_a_write_made_before_a_person_took_over(deploy, world):
    talcual = deploy(TWO_WRITES + "\nbots: {soporte: {preapproved: [referencia, cancelar]}}")
    ana = talcual.customer()

    def take_over(_):
        talcual.database.write(assignment.take_over, ana.conversation.id, None, time.time())
        return {"reference": 1}

    world.first("/references", take_over)
    done = talcual.text("done", action="Referencia de pago")
    assert ana.say("quiero cancelar el servicio") == [done]
    assert not world.hits("/cancellation")


def test_the_customer_hears_of_a_write_made_before_an_approved_chain_failed(deploy, world):
    talcual = deploy("""
        bots: {soporte: {preapproved: [cancelar]}}
        tools: {referencia: {approval: agent}, cancelar: {requires: referencia}}
    """)
    world.first("/cancellation", 422)
    ana = talcual.customer()
    ana.say("quiero cancelar el servicio")
    done = talcual.text("done", action="Referencia de pago")
    assert Agent(talcual).answer(ana, "approve") == [f"{done} {talcual.text('failed')}"]


def test_pending_work_outlives_the_key_that_sealed_it(deploy, world, tmp_path, database_url):
    talcual = deploy("""
        bots: {soporte: {preapproved: []}}
        tools: {ticket: {approval: agent, parameters: {detalle: {sensitive: true}}}}
    """)
    ana, bea = talcual.customer(), talcual.customer()
    ana.say("quiero reportar una falla")
    ana.say("4417")
    talcual.deliver(bea.message("saldo"), number_id="777")
    new = vault.new_key()
    both = vault.Vault(Settings(_env_file=None, secret_key=f"{new},{KEY}"))
    talcual.database.write(both.rotate)
    ana.talcual = bea.talcual = later = Deployment(world, tmp_path, database_url, secret_key=new)
    with contextlib.closing(later):
        assert Agent(later).answer(ana, "approve") == ["Ticket T-501 abierto."]
        later.publish("channels: {main: {phone_number_id: '777'}}")
        replay.replay(later.services, open_incidents(later)[0].id, "eva")
        later.settle()
        assert bea.heard == [BALANCE]


def test_a_worker_with_the_wrong_key_leaves_the_work_to_others(talcual):
    ana = talcual.customer()
    ana.post("saldo")
    wrong = talcual.settings.model_copy(update={"secret_key": [SecretStr(vault.new_key())]})
    services = Services(wrong)
    with contextlib.closing(services.database):
        assert TurnPool(services).claim() == 0
    talcual.settle()
    assert ana.heard == [BALANCE]


@pytest.mark.parametrize("database_url", [None])
def test_a_writes_result_waits_for_room_on_a_full_disk(talcual, world):
    def allow(pages):
        talcual.database.write_with_retry(
            lambda db: db.exec_driver_sql(f"PRAGMA max_page_count={pages}").all()
        )

    def fills_the_disk(request):
        allow(1)
        threading.Timer(0.5, allow, [10**6]).start()
        return {"folio": "T-9", "notes": "x" * 200_000}

    world.first("/tickets", fills_the_disk)
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    assert ana.say("luz roja") == ["Ticket T-9 abierto."]
