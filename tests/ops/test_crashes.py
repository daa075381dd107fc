from bot.conversation import assignment
from bot.dialogue.understanding import interpret
from bot.store.messaging import leases
from tests.support.businesses.sample import BALANCE


def broken(*args, **named):
    raise RuntimeError


def test_a_turn_that_keeps_crashing_becomes_a_dead_letter(talcual, monkeypatch, clock):
    monkeypatch.setattr(interpret, "interpret", broken)
    ana = talcual.customer()
    assert ana.say("saldo") == []
    talcual.wait(clock, 20)
    assert ana.heard == [f"{talcual.text('trouble')} {talcual.text('handoff')}"]
    assert ana.conversation.status == "waiting"
    assert talcual.rows("incidents")[0].detail.messages == [(talcual.rows("messages")[0].id, "new")]


def test_a_turn_that_crashes_once_is_taken_again(talcual, monkeypatch, clock):
    ana = talcual.customer()
    with monkeypatch.context() as patch:
        patch.setattr(interpret, "interpret", broken)
        ana.say("saldo")
    talcual.wait(clock, 2)
    assert ana.heard == [BALANCE] and not talcual.rows("incidents")


def test_no_promise_is_sent_if_the_handoff_cannot_be_stored(talcual, monkeypatch, clock):
    monkeypatch.setattr(assignment, "hand_off", broken)
    ana = talcual.customer()
    ana.say("quiero un asesor")
    talcual.wait(clock, 20)
    assert ana.heard == [] and ana.conversation.due_at
    assert talcual.rows("incidents", kind="failed_turn")[0].conversation_id == ana.conversation.id


def test_a_message_on_a_channel_that_was_removed_reaches_a_person(talcual, clock):
    ana = talcual.customer()
    ana.post("saldo")
    talcual.publish("channels: null")
    talcual.wait(clock, 20)
    assert ana.conversation.status == "waiting" and not leases.claim(talcual.database, 1)
