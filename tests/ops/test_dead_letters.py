import time

import pytest

from bot.conversation import assignment
from bot.dialogue.engine import Engine
from bot.dialogue.machine import Machine
from bot.ops import replay as remedies
from bot.ops.replay import ReplayRefused
from bot.store.ops import incidents
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import DROP, graph_error
from tests.support.users.customers import receipt

CANCELLED = "Servicio cancelado. Folio B-77."


def broken(*args, **named):
    raise RuntimeError("a customer's words")


def letter(talcual, kind):
    (found,) = talcual.database.read(incidents.unsettled, [kind])
    return found


def replay(talcual, kind):
    remedies.replay(talcual.services, letter(talcual, kind).id, "eva")
    talcual.settle()


def settle(talcual, done, tell=False):
    how = (done, tell, {"folio": "T-0077"})
    remedies.settle_write(talcual.services, letter(talcual, "unknown_write").id, "eva", *how)
    talcual.settle()


@pytest.fixture
def crash(talcual, monkeypatch, clock):
    """A customer confirms a cancellation while `module.name` is broken."""

    def crash(module, name):
        ana = talcual.customer()
        ana.say("quiero cancelar el servicio")
        with monkeypatch.context() as patch:
            patch.setattr(module, name, broken)
            ana.tap("Confirmar")
            talcual.wait(clock, 20)
        assert ana.conversation.status == "waiting"
        return ana

    return crash


def test_a_replay_takes_a_finished_write_from_the_journal(talcual, world, crash):
    ana = crash(Machine, "_deliver")
    failed = letter(talcual, "failed_turn")
    assert failed.detail.why.startswith("RuntimeError at test_dead_letters.py:")
    replay(talcual, "failed_turn")
    assert (ana.heard[-1], len(world.hits("/cancellation"))) == (CANCELLED, 1)
    assert ana.conversation.status == "bot" and talcual.rows("incidents")[0].detail.state == "{}"
    assert talcual.rows("audit")[-1].action == "incident.replay"
    with pytest.raises(ReplayRefused, match="gone"):
        remedies.replay(talcual.services, failed.id, "eva")


def test_a_replay_honours_the_card_that_was_confirmed_before_the_crash(talcual, world, crash):
    ana = crash(Engine, "_run")
    assert not world.hits("/cancellation")
    replay(talcual, "failed_turn")
    assert (ana.heard[-1], len(world.hits("/cancellation"))) == (CANCELLED, 1)


def test_no_replay_once_the_customer_has_had_it_done_another_way(talcual, world, crash):
    ana = crash(Engine, "_run")
    talcual.database.write(assignment.take_over, ana.conversation.id, "luis", time.time())
    with pytest.raises(ReplayRefused, match="with_a_person"):
        replay(talcual, "failed_turn")
    talcual.database.write(assignment.return_to_bot, ana.conversation.id, time.time())
    ana.say("quiero cancelar el servicio")
    ana.tap("Confirmar")
    with pytest.raises(ReplayRefused, match="overtaken"):
        replay(talcual, "failed_turn")
    assert len(world.hits("/cancellation")) == 1


@pytest.mark.parametrize(("done", "calls"), [(True, 1), (False, 2)])
def test_a_write_in_doubt_is_made_again_only_if_a_person_found_it_undone(
    talcual, world, crash, done, calls
):
    world.first("/cancellation", 500)
    ana = crash(Machine, "_stop")
    with pytest.raises(ReplayRefused, match="settle_first"):
        replay(talcual, "failed_turn")
    settle(talcual, done)
    replay(talcual, "failed_turn")
    expected = talcual.text("done", action="Cancelar el servicio") if done else CANCELLED
    assert (ana.heard[-1], len(world.hits("/cancellation"))) == (expected, calls)


@pytest.mark.parametrize("done", [True, False])
def test_settling_tells_the_customer_and_unblocks_the_tool(talcual, world, done):
    world.first("/tickets", DROP)
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    ana.say("luz roja")
    with pytest.raises(ReplayRefused, match="settle_first"):
        remedies.dismiss(talcual.services, letter(talcual, "unknown_write").id, "eva")
    settle(talcual, done, tell=True)
    not_done = talcual.text("not_done", action="Reportar una falla")
    assert ana.heard[-1] == ("Ticket T-0077 abierto." if done else not_done)
    ana.say("quiero reportar una falla")
    assert ana.say("otra luz") == ["Ticket T-502 abierto."]


def test_an_answer_that_comes_after_the_lease_was_lost_is_kept(talcual, world, clock):
    def taken_by_another_worker(request):
        clock.skip(11)
        talcual.settle()
        return {"folio": "T-9"}

    world.first("/tickets", taken_by_another_worker)
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    assert talcual.text("unknown_outcome") in ana.say("luz roja")[0]
    with pytest.raises(ReplayRefused, match="was_done"):
        settle(talcual, done=False)
    settle(talcual, done=True)
    (write,) = talcual.rows("writes")
    assert (write.status, write.result["result"]) == ("done", {"folio": "T-9"})


def test_a_reply_that_failed_is_sent_again_while_the_window_is_open(talcual, world, clock):
    ana = talcual.customer()
    world.first("/messages", graph_error(131042))
    assert ana.say("saldo") == []
    replay(talcual, "failed_send")
    assert ana.heard == [BALANCE]
    talcual.deliver(receipt(world.sent[-1], "failed"))
    clock.skip(25 * 3600)
    with pytest.raises(ReplayRefused, match="window_closed"):
        replay(talcual, "failed_send")
    talcual.deliver(receipt(world.sent[-1], "delivered"))
    replay(talcual, "failed_send")
    assert ana.heard == [BALANCE]


def test_an_item_for_an_unknown_number_is_answered_once_its_channel_exists(talcual):
    ana = talcual.customer()
    talcual.deliver(ana.message("saldo"), number_id="777")
    with pytest.raises(ReplayRefused, match="still_unreadable"):
        replay(talcual, "unreadable_item")
    talcual.publish("channels: {main: {phone_number_id: '777'}}")
    replay(talcual, "unreadable_item")
    assert ana.heard == [BALANCE] and not talcual.database.read(incidents.unsettled)
