import pytest

from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import SMALL_TALK


@pytest.mark.parametrize(
    ("locale", "words", "greeting"),
    [
        ("es_CO", ("Buenas", "menú", "mil gracias"), "¡Hola!"),
        ("pt_BR", ("Bom dia", "opções", "valeu"), "Olá!"),
        ("en_US", ("Hi there", "help", "thanks"), "Hello!"),
    ],
)
def test_courtesies_need_no_model(deploy, world, locale, words, greeting):
    talcual = deploy(f"bots: {{soporte: {{locale: {locale}}}}}", model=True)
    ana = talcual.customer()
    for text in words:
        ana.say(text)
    assert ana.heard == [talcual.text(key) for key in ("greeting", "menu", "thanks")]
    assert ana.heard[0].startswith(greeting) and not world.prompts


def test_other_words_for_an_example_need_no_model(deploy, world):
    assert deploy(model=True).customer().say("hola, kuanto devo") == [BALANCE]
    assert not world.prompts


@pytest.mark.parametrize("model", [False, True])
def test_without_a_working_model_a_near_match_gets_buttons_and_the_rest_a_menu(
    deploy, world, model
):
    world.route("/model/chat/completions", 400)
    talcual = deploy(model=model)
    ana = talcual.customer()
    assert ana.say("venden bicicletas") == [talcual.text("not_understood")]
    assert {"Consultar saldo", "Hablar con alguien"} < set(ana.options)
    assert ana.say("el saldo de mi hermano el mayor") == [talcual.text("did_you_mean")]
    assert ana.options == ["Consultar saldo", "Otra cosa"]
    assert ana.tap("Consultar saldo") == [BALANCE]


def test_two_requests_in_two_messages_are_both_served(talcual):
    assert len(talcual.customer().say("saldo", "quiero pagar")) == 2


def test_with_nothing_open_cancel_may_mean_the_business_own_cancelling(talcual, world):
    ana = talcual.customer()
    (heard,) = ana.say("cancelar")
    assert "Cancelar el servicio" in heard + "".join(ana.options) and not world.hits(
        "/cancellation"
    )


def test_with_no_account_to_leave_switching_is_for_the_model(deploy):
    assert deploy(model=True).customer().say("quiero cambiar de cuenta") == [SMALL_TALK]


def test_every_tool_of_a_long_menu_can_be_reached(deploy):
    names = [f"tema{number}" for number in range(70)]
    tools = ", ".join(f"{name}: {{reply: es {name}, direct: true}}" for name in names)
    ana = deploy(f"{{bots: {{soporte: {{tools: {names}}}}}, tools: {{{tools}}}}}").customer()
    ana.say("menu")
    for _ in range(8):
        ana.tap("Más opciones")
    assert ana.tap("tema69") == ["es tema69"]


def test_did_you_mean_takes_a_typed_yes_or_no_in_the_next_turn_only(talcual):
    ana, vague = talcual.customer(), "el saldo de mi hermano el mayor"
    ana.say(vague)
    assert ana.say("sí") == [BALANCE]
    ana.say(vague)
    assert ana.say("no") == ana.say("sí") == [talcual.text("menu")]


def test_a_write_that_the_words_turn_down_is_not_suggested(talcual, world):
    ana = talcual.customer()
    ana.say("no quiero pagar")
    assert ana.say("ok") and not world.hits("/references")
