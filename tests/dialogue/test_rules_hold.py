"""The dialogue's rules, as invariants over random messages, taps, delays, crashes and models."""

import contextlib
import os
import random
import re
from datetime import datetime

import pytest

from bot.conversation import assignment
from bot.conversation.state import state_of
from bot.conversation.turn import Turn
from bot.dialogue import rules
from bot.dialogue.machine import Machine
from bot.processor import process
from bot.store.messaging import leases
from tests.support.businesses import clinic
from tests.support.businesses.clinic import ANA, LUIS
from tests.support.running.crash import Killed
from tests.support.stand_ins.fake_services import completion, options_of, text_of

SEEDS, STEPS = int(os.environ.get("DIALOGUE_SEEDS", 4)), 120
DEFINITION = (
    clinic.DEFINITION.replace("[agendar,", "[deuda, agendar,").replace(
        "    grants: identified", '    choose: "{{id}} · {{name}}"\n    grants: identified'
    )
    + """
  deuda:
    examples: [saldo]
    request: {url: "http://WORLD/clinic/patients/{{customer.id}}/balance"}
    reply: Debes algo.
    direct: true
"""
)
ACCOUNTS = {"8801": "8801 · Marta Ruiz", "8802": "8802 · Diego Ruiz"}
DOCTORS = {1: LUIS, 2: ANA}
REQUESTS = "saldo|quiero una cita|quiero abonar|abonar 100|quiero un reembolso|registrar mi empresa"
REQUESTS += "|kiero avonar|saldo 8801|saldo de diego|y del otro?|otro contrato|a qué hora abren"
ANSWERS = "1|2|la primera|con luis|la doctora|el lunes|mañana|el 15 de marzo|a las 11|17:00|100|200"
ANSWERS += "|marta|Gerente|Alto|no, mejor 300|mejor el martes|€20|20 dólares"
TALK = "sí|sí|ok|no|mejor no|cancelar|hola|gracias|menú|un momento|asesor|zzz|mejor no, saldo"
REQUESTS, ANSWERS, TALK = (words.split("|") for words in (REQUESTS, ANSWERS, TALK))
MOVES = [
    "Con gusto.",
    ("deuda", {}),
    ("abonar", {"monto": 999}),
    ("agendar", {"dia": "2027-03-16", "customers_choice": "luis"}),
    ("answer_open_question", {"answer": "sí"}),
    ("answer_open_question", {"answer": "2"}),
    ("cancel_open_request", {}),
    ("paciente", {}),
]


class Walk:
    """One customer who does anything, and what must hold after each thing that they do."""

    def __init__(self, talcual, world, clock, monkeypatch, dice):
        self.talcual, self.world, self.clock, self.dice = talcual, world, clock, dice
        self.monkeypatch, self.customer = monkeypatch, talcual.customer()
        self.sent_at, self.last_write, self.unread, self.amounts = {}, {}, 0, set()
        world.on_sent = lambda message: self.sent_at.update({message["id"]: clock()})
        self.customer.say("hola")

    def step(self):
        dice, customer = self.dice, self.customer
        if dice.random() < 0.12:
            self.clock.skip(dice.choice([30, 700, 1000, 7200, 90_000, 700_000]))
        self.before = customer.conversation
        self.question = state_of(self.before).question
        self.awaiting, seen, heard = self.requests(), len(self.world.seen), len(customer.received)
        self.choose()
        if re.fullmatch(r"(abonar |no, mejor )?\d+", self.words or ""):
            self.amounts.add(self.words.split()[-1])
        customer.post(self.message)
        if dice.random() < 0.08:
            self.crash(*dice.choice([(Turn, "finish"), (Machine, "_deliver"), (Machine, "take")]))
        self.talcual.settle()
        self.replies = customer.heard[heard:]
        self.said = "\n".join(self.replies)
        self.calls = [one for one in self.world.seen[seen:] if one.path.startswith("/clinic")]
        self.writes = [one for one in self.calls if one.method == "POST"]
        self.earlier = customer.received[:heard]
        for name in filter(lambda name: name.startswith("rule_"), dir(self)):
            getattr(self, name)()
        if customer.conversation.status == "waiting" and dice.random() < 0.25:
            self.talcual.database.write(assignment.return_to_bot, self.before.id, self.clock())

    def choose(self):
        dice, offers = self.dice, [one for one in self.customer.received if options_of(one)]
        self.offer = self.title = self.words = None
        if dice.random() < 0.4:
            self.offer = offers[-1] if dice.random() < 0.75 else dice.choice(offers[-12:])
            self.title = dice.choice(options_of(self.offer)[:2] * 2 + options_of(self.offer))[
                "title"
            ]
            self.message = self.customer.tapping(self.title, self.offer)
        else:
            pools = (
                [ANSWERS, ANSWERS, TALK, REQUESTS]
                if self.question
                else [REQUESTS, REQUESTS, TALK, ANSWERS]
            )
            self.message = self.words = dice.choice(dice.choice(pools))

    def crash(self, owner, name):
        def die(*args, **named):
            raise Killed

        with self.monkeypatch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(owner, name, die)
            process(self.talcual.services, leases.claim(self.talcual.database, 1)[0])
        self.clock.skip(leases.LEASE_SECONDS)

    def requests(self):
        return self.talcual.rows("messages", kind="run", status="awaiting")

    def has(self, key):
        return self.talcual.text(key, action="\0").partition("\0")[0] in self.said

    @property
    def is_served(self):
        return self.before.status != "waiting"

    @property
    def card(self):
        """The card that this message confirms, if it does."""
        if self.title == "Confirmar":
            return self.offer
        last = [one for one in self.earlier if options_of(one)][-1]
        is_card = options_of(last)[0]["title"] == "Confirmar"
        return last if is_card and self.words in ("sí", "ok", "1") else None

    def rule_never_silent(self):
        assert self.replies or self.title or not self.is_served
        assert {one.kind for one in self.talcual.rows("incidents")} <= {"model_failing"}
        assert len(self.writes) <= 1

    def rule_picks(self):
        if self.words == "quiero una cita" and self.is_served:
            assert self.customer.options in ([LUIS, ANA], [*ACCOUNTS.values()])

    def rule_a_card_shows_what_is_written(self):
        for write in [one for one in self.writes if one.path.endswith("/bookings")]:
            shown, body = text_of(self.card), write.json
            assert DOCTORS[body["doctor_id"]] in shown and body["hour"] in shown
            assert (
                f" {int(body['day'][-2:])} de " in shown
                and ACCOUNTS[str(body["customer_id"])] in shown
            )
            assert self.clock() - self.sent_at[self.card["id"]] <= 900 + leases.LEASE_SECONDS

    def rule_accounts(self):
        for call in self.calls[-1:] if "Debes" in self.said or self.writes else []:
            if found := re.search(r"/(\d+)/(balance|payments)", call.path):
                assert ACCOUNTS[found[1]] in self.said
        if (
            self.words == "saldo 8801"
            and self.is_served
            and state_of(self.before).identity.accounts
        ):
            assert self.replies == [f"{ACCOUNTS['8801']}:\nDebes algo."]

    def rule_offers(self):
        is_listed = self.title in (*ACCOUNTS.values(), LUIS, ANA, *clinic.HOURS["1"])
        if is_listed and self.clock() - self.sent_at[self.offer["id"]] < 6.9 * 86400:
            assert not self.has("expired")

    def rule_typing(self):
        is_listed = self.question and self.question.labels == [LUIS, ANA]
        if is_listed and self.words in ("1", "la primera", "con luis") and self.is_fresh:
            assert not self.has("not_readable") and self.customer.options != [LUIS, ANA]

    @property
    def is_fresh(self):
        return self.clock() - self.question.asked_at < 800

    def rule_questions(self):
        if (
            self.question
            and self.question.parameter == "cargo"
            and self.words in ("Gerente", "Alto")
            and self.is_fresh
        ):
            assert self.replies == ["¿Urgencia?"]

    def rule_doubt(self):
        for write in [one for one in self.writes if one.path.endswith("/payments")]:
            amount = str(write.json["monto"])
            assert amount != "20" and "dólares" not in (self.words or "")
            if self.card:
                assert f"Monto: {amount}" in text_of(self.card)
            else:
                assert self.title or amount in self.amounts

    def rule_retry(self):
        assert (
            "No hay horarios" not in self.said
            or "¿Qué día?" in self.said
            or not state_of(self.customer.conversation).question
        )

    def rule_cancel(self):
        if self.words == "mejor no" and self.awaiting and not self.question:
            is_one_of_several = len(self.awaiting) > 1 and self.has("which_to_withdraw")
            assert self.has("withdrawn") or is_one_of_several
        assert self.has("withdrawn") == (len(self.requests()) < len(self.awaiting))

    def rule_twice(self):
        prints = [row.payload["run"]["fingerprint"] for row in self.requests()]
        assert len(prints) == len(set(prints))
        for write in self.writes:
            account = write.json.get("customer_id") or write.path.split("/")[-2]
            before, at = self.last_write.get(str(account), (None, 0))
            if before == (write.path, write.body) and self.clock() - at < 500:
                assert self.card or "otra vez" in self.title
            self.last_write[str(account)] = (write.path, write.body), self.clock()

    def rule_failures(self):
        self.unread += (
            self.has("not_understood") or self.has("not_readable") or self.has("not_confirmed")
        )
        if self.has("trouble"):
            assert self.unread >= 2 and self.words not in ("hola", "gracias", "saldo", "menú")
            self.unread = 0

    def rule_waiting(self):
        if not self.is_served:
            assert self.customer.conversation.status_at == self.before.status_at
            assert self.replies or self.words != "menú"


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_rules_hold_whatever_a_customer_does(deploy, world, clock, monkeypatch, seed):
    monkeypatch.setattr(rules, "FLOOD_TURNS", 10**6)
    clock.set(datetime.fromisoformat("2027-01-02T10:00-06:00").timestamp())
    dice = random.Random(seed)
    clinic.serve_clinic(world)
    world.route(
        "/clinic/patient", [{"id": int(key), "name": label[7:]} for key, label in ACCOUNTS.items()]
    )
    world.route("/model/.*", lambda _: dice.choice([*map(completion, MOVES), 400]))
    walk = Walk(deploy(DEFINITION, model=bool(seed % 2)), world, clock, monkeypatch, dice)
    for step in range(5 * STEPS):
        if step >= STEPS and clinic.writes(world):
            break
        walk.step()
        print(walk.words or f"[{walk.title}]", "→", walk.replies)
    assert clinic.writes(world)
