"""The model proposes; code decides."""

import json

import pytest

from bot.llm import prompt
from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.stand_ins.fake_services import DROP, SMALL_TALK, Answer, completion, drip

WORDS = "fíjate que tengo una duda"
MODEL = "/chat/completions"


@pytest.fixture
def talcual(deploy):
    return deploy(model=True, model_timeout_s=2)


def test_a_direct_tool_ends_the_turn_after_one_call(talcual, world):
    world.script[WORDS] = ("saldo", {})
    assert talcual.customer().say(WORDS) == [BALANCE]
    (asked,) = map(json.loads, world.prompts)
    assert asked["messages"][-1] == {"role": "user", "content": WORDS}
    offered = [tool["function"]["name"] for tool in asked["tools"]]
    assert "saldo" in offered and "cliente" not in offered


def test_an_indirect_result_goes_through_the_model(talcual, world):
    world.script |= {WORDS: ("plan", {}), "Plan Fibra 300 por $549.00.": "Pagas **$549**."}
    assert talcual.customer().say(WORDS) == ["Pagas *$549*."]


def test_if_the_model_fails_after_an_indirect_tool_its_reply_is_sent(talcual, world):
    world.first(MODEL, completion(("plan", {})), 400)
    assert talcual.customer().say(WORDS) == ["Plan Fibra 300 por $549.00."]


def test_two_calls_at_once_both_run(talcual, world):
    world.script[WORDS] = [("saldo", {}), ("referencia", {}), ("referencia", {})]
    assert talcual.customer().say(WORDS) == [BALANCE, "Tu referencia es 93000012345678901234."]


def test_the_model_cannot_repeat_a_write_within_a_turn(deploy, world):
    talcual = deploy("tools: {ticket: {direct: false}}", model=True)
    world.route(".*" + MODEL, completion(("ticket", {"detalle": "x"})))
    assert talcual.customer().say(WORDS) == ["Ticket T-501 abierto."]
    assert len(world.hits("/tickets")) == 1


def test_a_model_that_keeps_calling_tools_is_stopped(talcual, world):
    world.route(".*" + MODEL, completion(("plan", {})))
    assert talcual.customer().say(WORDS) == ["Plan Fibra 300 por $549.00."]
    assert len(world.hits(MODEL)) == 5


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: drip(),
        DROP,
        500,
        429,
        Answer(b"<html>"),
        {"error": {"message": "overloaded"}},
        {"choices": []},
        completion(""),
        completion(("cliente", {})),
        completion(("ticket", "{not json")),
        completion(("ticket", "[1]")),
        completion(("ticket", {"detalle": ["a"]})),
        completion(("saldo", {"phone": "525500009999"})),
        completion(("contrato", {"pin": "738291"})),
        completion("Listo, tu folio es 88231"),
        completion("Debes quinientos"),
        completion("Paga en https://pagos.example.net/ahora"),
    ],
)
def test_a_model_that_misbehaves_ends_in_the_menu(talcual, world, answer):
    world.route(".*" + MODEL, answer)
    assert talcual.customer().say(WORDS) == [talcual.text("not_understood")]
    assert not [request for request in world.seen if request.path.startswith("/api")]


def test_the_model_gets_one_correction(talcual, world):
    world.first(MODEL, completion("Debes $980.00."), completion(("saldo", {})))
    assert talcual.customer().say(WORDS) == [BALANCE]


def test_a_direct_result_is_in_no_prompt_and_cannot_be_altered(talcual, world):
    world.route(".*" + MODEL, completion("Son 1,294.50"))
    ana = talcual.customer()
    for words in ("saldo", "quiero pagar", "quiero cancelar el servicio", "no"):
        ana.say(words)
    assert "1,294.50" not in ana.say("¿o sea, eso qué significa?")[0]
    prompts = "".join(request.body.decode() for request in world.hits(MODEL))
    assert "¿o sea" in prompts
    for value in ("1,249.50", "1249", "93000012345678901234", ana.phone, *SECRETS.values()):
        assert value not in prompts


@pytest.mark.parametrize("window", [1, 2, 3, 7, 10])
def test_no_window_of_history_orphans_a_tool_result(talcual, world, monkeypatch, window):
    monkeypatch.setattr(prompt, "HISTORY_MESSAGES", window)
    world.script |= {"uno dos tres": ("plan", {}), "tres dos uno": ("saldo", {})}
    ana = talcual.customer()
    for _ in range(6):
        for words in ("uno dos tres", "tres dos uno", "quiero cancelar el servicio", "no", WORDS):
            ana.say(words)
    assert ana.heard.count(SMALL_TALK) == ana.heard.count("Plan Fibra 300 por $549.00.") == 6
    assert max(len(json.loads(one)["messages"]) for one in world.prompts) <= window + 5


def test_text_that_arrives_while_the_model_thinks_is_decided_with_the_rest(talcual, world):
    ana = talcual.customer()
    world.first(MODEL, lambda _: ana.post("de mi adeudo de enero") or completion("¿Sí?"))
    world.script["de mi adeudo de enero"] = ("saldo", {})
    assert ana.say(WORDS) == [BALANCE]
    assert json.loads(world.prompts[0])["messages"][1:] == [
        {"role": "user", "content": f"{WORDS}\nde mi adeudo de enero"}
    ]


def test_a_customer_who_never_stops_writing_still_gets_an_answer(talcual, world):
    ana = talcual.customer()
    world.first(MODEL, *[lambda _: ana.post(WORDS) or completion("Dime.")] * 6)
    assert ana.say(WORDS)[0] == "Dime."


def test_with_local_routing_off_even_an_example_goes_to_the_model(deploy):
    talcual = deploy("bots: {soporte: {local_routing: false}}", model=True)
    assert talcual.customer().say("saldo") == [SMALL_TALK]
