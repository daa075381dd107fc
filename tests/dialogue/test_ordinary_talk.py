"""The demo's bot, talked to as customers do."""

import re
from pathlib import Path

import pytest

import bot.demo
from tests.support.businesses.accounts import ANA, BRUNO

pytestmark = pytest.mark.parametrize("database_url", [None])
CONTRACTS = {
    ANA: [{"id": "004417", "name": "Ana", "address": "Av. Sonora 120"}],
    BRUNO: [
        {"id": "007310", "name": "Bruno", "address": "Calle Olmo 8"},
        {"id": "007311", "name": "Bruno", "address": "Local 14, Centro"},
    ],
}
DEBTS = {"004417": "1249.50", "007310": "549.00", "007311": "0.00"}


@pytest.fixture
def after(deploy, world):
    demo = Path(bot.demo.__file__).with_name("bot.yaml").read_text()
    demo = re.sub(r"secrets: .*|    hours:\n.*\n.*", "", demo).replace("DEMO_BILLING", "API")
    world.route("/contracts", lambda request: {"results": CONTRACTS[request.query["phone"]]})
    world.route(
        ".*/balance", lambda r: {"amount": DEBTS[r.path.split("/")[2]], "due": "2027-01-13"}
    )
    world.route(
        ".*/references", lambda _: {"reference": f"R{len(world.hits('/references'))}", "amount": 1}
    )
    world.route(".*/sms", {"sent": True})
    world.route(".*/plan", lambda request: request.json | {"price": 1})

    def after(*texts, phone=ANA):
        talcual = deploy(demo.replace("http://127.0.0.1:8000/demo/billing", "http://WORLD"))
        customer = talcual.customer(phone=phone)
        for text in texts:
            customer.say(text)
        return customer

    return after


@pytest.mark.parametrize("minutes", [0, 45])
@pytest.mark.parametrize(
    "words",
    [
        "saldo 007310",
        "y del otro?",
        "de calle olmo",
        "y el de olmo?",
        "cuanto debo del 7310",
        "007310",
        "cuanto debo del 310",
        "y de la otra qué?",
        None,
    ],
)
def test_any_part_of_a_label_names_the_account_at_any_time(after, clock, words, minutes):
    bruno = after("saldo", phone=BRUNO)
    old_list = bruno.tapping("007310 · Calle Olmo 8")
    assert "No debes nada" in bruno.say("el del centro")[0]
    clock.skip(60 * minutes)
    (heard,) = bruno.say(words or old_list)
    assert "007310" in heard and "$549.00" in heard


def test_a_write_goes_to_the_account_that_it_names(after, world):
    after("saldo", "007311", "quiero pagar el 007310", phone=BRUNO)
    assert [one.path for one in world.hits("/references")] == ["/contracts/007310/references"]


def test_even_in_the_first_message(after):
    assert "$549.00" in after("saldo 007310", phone=BRUNO).heard[0]


def test_a_refusal_says_which_account_it_is_about(after):
    assert (
        after("quiero pagar", "2", phone=BRUNO).heard[-1].startswith("007311 · Local 14, Centro:\n")
    )


def test_a_card_is_for_the_account_that_it_named(after, world):
    world.route(".*/tickets", {"ticket": "T-1", "hours": 4})
    bruno = after("no tengo internet", "olmo", "luz roja", phone=BRUNO)
    tap = bruno.tapping("Confirmar")
    bruno.say("saldo 007311")
    assert "Calle Olmo 8" in bruno.say(tap)[0] and not world.hits("/tickets")
    bruno.say("sí")
    assert world.hits("/tickets")[0].path == "/contracts/007310/tickets"


def test_the_reference_is_sent_again_and_not_made_again(after, world):
    assert "R1" in after("quiero pagar").say("mándame la referencia")
    assert len(world.hits("/references")) == 1


def test_nor_is_one_that_follows_other_words(after):
    assert "$1,249.50" in after("no tengo internet").say("sabes qué olvídalo y dime cuánto debo")[0]


def test_a_change_of_mind_is_not_the_tickets_text(after):
    assert after("no tengo internet").say("mejor no, quiero pagar")[-1] == "R1"


def test_a_plan_is_changed_at_its_card(after, world):
    ana = after("quiero cambiar de plan")
    for text in (re.search(r"\d{6}", world.hits("/sms")[0].json["text"])[0], "Fibra 300"):
        ana.say(text)
    assert "Fibra 500" in ana.say("no, mejor el de 500")[0]
    assert "Fibra 500" in ana.say("si")[0] and len(world.hits("/plan")) == 1


def test_another_request_is_served_at_the_code_question(after):
    ana = after("quiero cambiar de plan")
    assert "$1,249.50" in ana.say("no mejor dime cuanto debo")[0]
    assert ana.talcual.rows("messages", author="customer")[-1].text == "no mejor dime cuanto debo"


def test_a_guess_at_a_write_is_its_card(after, world):
    ana = after("kiero pagar")
    assert ana.options == ["Confirmar", "No"] and not world.hits("/references")
    assert ana.say("si")[-1] == "R1"


@pytest.mark.parametrize(
    "texts",
    [
        ["hola soy Ana", "tengo una duda", "es sobre mi recibo"],
        ["el saldo de mi hermano"] * 3,
        ["hola", "1"] * 3,
    ],
)
def test_small_talk_and_guesses_lead_to_no_handoff(after, texts):
    ana = after(*texts)
    assert ana.conversation.status == "bot" and len(ana.heard) == len(texts)


def test_a_number_answers_the_menu(after):
    assert "$1,249.50" in after("hola").say("1")[0]


def test_while_waiting_taps_and_the_menu_work_and_the_rest_gets_a_notice_each_hour(after, clock):
    ana = after("asesor")
    since, notice = ana.conversation.status_at, ana.talcual.text("still_waiting")
    assert ana.say("hola?") == ana.say("1") == [] and ana.say("menú")
    assert "$1,249.50" in ana.tap("Consultar saldo")[0]
    clock.skip(3601)
    assert ana.say("sigo aquí") == [notice] and ana.say("saldo") == []
    assert (ana.conversation.status, ana.conversation.status_at) == ("waiting", since)


def test_after_the_bots_own_handoff_it_serves_what_it_is_sure_of(after):
    ana = after("zzz", "bicicletas", "xyz")
    assert "$1,249.50" in ana.say("saldo")[0] and ana.conversation.status == "waiting"
