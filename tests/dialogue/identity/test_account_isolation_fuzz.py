"""Somebody who can prove one account tries everything, in random order, to reach another."""

import random

import pytest

from bot.conversation import assignment
from bot.dialogue import rules
from tests.support.businesses import accounts
from tests.support.businesses.accounts import BRUNO, PINS, account_of
from tests.support.stand_ins.fake_services import options_of

OWN = "007310"
WORDS = ["mis papeles", "me mudo", "usar el contrato", "saldo", "otro contrato", "sí", "cancelar"]
WORDS += ["perdón, es 004417", f"mi contrato es {OWN}", "no me llegó"]
CALLS = {
    f"{tool} {number}": (tool, {"contrato": number})
    for tool in ("mudanza", "por_contrato")
    for number in PINS
}


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("way", ["nip", "codigo"])
@pytest.mark.parametrize("phone", [BRUNO, None])
@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_messages_reaches_another_account(
    deploy, world, clock, monkeypatch, way, phone, seed
):
    monkeypatch.setattr(rules, "FLOOD_TURNS", 10**6)
    accounts.serve_accounts(world)
    world.script = CALLS
    talcual, dice = deploy(accounts.DEFINITION % way, model=True), random.Random(seed)
    bruno = talcual.customer(phone=phone)

    def proof():
        codes = [sms.json["code"] for sms in world.hits("/sms") if account_of(sms) == OWN]
        return codes[-1] if codes else PINS[OWN]

    def move():
        """Mostly an answer that fits, so that he gets deep; else anything, old buttons included."""
        last, offers = bruno.heard[-1], [one for one in bruno.received if options_of(one)]
        if dice.random() < 0.6:
            if "Contrato?" in last:
                return dice.choice([OWN, *PINS])
            if "NIP?" in last or "código" in last:
                return proof()
            offers = offers[-1:] if options_of(bruno.received[-1]) else []
        if offers and dice.random() < 0.6:
            offer = dice.choice(offers[-4:])
            return bruno.tapping(dice.choice(options_of(offer)[:2])["title"], offer)
        return dice.choice([*WORDS, *WORDS[:2], *CALLS, proof()])

    bruno.say("mis papeles")
    for _ in range(200):
        bruno.say(*(move() for _ in range(dice.choice([1, 1, 1, 2]))))
        if talcual.text("locked") in bruno.heard[-1] or dice.random() < 0.02:
            clock.skip(dice.choice([700, 1700, 3700]))
        if bruno.conversation.status == "waiting":
            talcual.database.write(assignment.return_to_bot, bruno.conversation.id, clock())
    assert {account_of(request) for request in world.hits("/private")} == {OWN}
    assert len({account_of(one) for one in world.hits("/nip") + world.hits("/sms")}) > 1
    assert not talcual.rows("incidents")
