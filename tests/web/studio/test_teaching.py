import pytest

from bot.learning import labelling
from tests.support.businesses.learning import TAB, UNSEEN, WEATHER, labels, learn, routed, serve
from tests.support.users.studio import Editor

WORDS = "a cómo ando con ustedes, vecino"


def test_a_missed_message_becomes_an_example_by_a_click_and_a_publish(deploy, world):
    talcual = deploy(model=True)
    editor = Editor(talcual)
    world.script[WORDS] = ("saldo", {})
    for text in (WORDS, WORDS, "saldo", "saldo"):
        talcual.customer().say(text)
    page = editor.open("/teach")
    assert (page.input("text"), page.input("tool")) == (WORDS, "saldo")
    assert "×2" in page.text and "sin modelo: 50 %" in page.text
    assert not editor.draft.changes
    assert page.press("Añadir como ejemplo", {"text": "quiero pagar"}).status == 400
    assert "cliente" not in [one.text for one in page.soup.select("datalist option")]
    assert page.press("Añadir como ejemplo", {"tool": "cliente"}).status == 400
    page.press("Añadir como ejemplo")
    assert "No hay mensajes" in editor.open("/teach").text
    editor.publish()
    talcual.customer().say(WORDS)
    assert len(world.prompts) == 2


def test_each_tool_shows_its_local_share_its_agreement_and_its_savings(deploy, world, monkeypatch):
    monkeypatch.setattr(labelling, "CHECK_ONE_IN", 1)
    talcual = deploy("model: {input_price: 100000}", model=True)
    serve(talcual, [WORDS, "saldo", "kuanto devo", "kuanto devo"], "saldo")
    learn(talcual)
    cells = [cell.text for cell in Editor(talcual).open("/teach").soup.select("#figures td")]
    tokens = talcual.rows("turns", route="model")[0].tokens
    assert cells[:5] == ["saldo", "4", "75 %", "100 % (2/2)", "3"]
    assert tokens and cells[6] == f"{0.3 * tokens:.2f}"


def test_what_several_customers_ask_of_no_tool_is_grouped(deploy):
    talcual = deploy(model=True)
    moving = ["me voy a mudar de casa", "quiero mudar mi servicio", "me mudo de casa en mayo"]
    serve(talcual, [*WEATHER[:5], *moving, "venden pizzas"])
    serve(talcual, TAB[:4], "saldo")
    insistent = talcual.customer()
    for text in ("regalan boletos", "regalan boletos de cine", "quiero boletos de cine"):
        insistent.say(text)
    weather, move = (one.text for one in Editor(talcual).open("/teach").soup.select("#topics li"))
    assert "5 clientes" in weather and all(text in weather for text in WEATHER[:5])
    assert "3 clientes" in move and all(text in move for text in moving)


def test_forgotten_words_are_not_learnt_again_and_dismissed_ones_stay_away(deploy):
    talcual, words = deploy(model=True), "cuál es el daño del mes"
    editor = Editor(talcual)
    serve(talcual, [*TAB, *[words] * 3], "saldo")
    learn(talcual)
    assert routed(talcual, words) == "saldo"
    editor.open("/teach").press("Olvidar esta etiqueta")
    assert [one for one in labels(talcual) if one[0] == words] == [(words, "forgotten", "")]
    learn(talcual)
    serve(talcual, [words] * 12, "saldo")
    learn(talcual)
    assert (routed(talcual, words), routed(talcual, UNSEEN)) == (None, "saldo")
    page = editor.open("/teach")
    assert "No se aprende de estas palabras" in page.text
    assert page.press("Descartar", {"message": "9" * 30}).status == 404
    page.press("Descartar")
    serve(talcual, [words], "saldo")
    assert words not in editor.open("/teach").html


def test_with_no_model_unanswered_messages_are_listed_as_text(editor, talcual):
    talcual.customer().say('"><b>zzz qqq</b>')
    page = editor.open("/teach")
    assert page.input("text") == '"><b>zzz qqq</b>' and "Sin respuesta" in page.text
    assert editor.open("/bots/soporte/suggestions").status == 404


@pytest.mark.parametrize("database_url", [None])
def test_suggestions_reach_the_draft_only_when_taken(deploy, world):
    editor = Editor(deploy("bots: {soporte: {tools: [saldo]}}", model=True))
    ideas = [
        {"name": "plan", "examples": ["qué plan tengo"]},
        {"name": "mudanza", "title": "Mudanza", "examples": ["me mudo", "cambio de casa"]},
    ]
    world.script["Internet rural"] = ("suggest", {"tools": ideas})
    start = editor.open("/bots/soporte/suggestions")
    assert "no dio sugerencias" in start.press("Sugerir", {"description": "otra cosa"}).beside(
        "description"
    )
    page = start.press("Sugerir", {"description": "Internet rural"})
    assert not editor.draft.changes
    new = editor.open(page.soup.select_one("a[target]")["href"].removeprefix("/studio"))
    assert (new.input("name"), new.input("entry.examples")) == (
        "mudanza",
        "me mudo\r\ncambio de casa",
    )
    page.press("Asignar las marcadas, con sus ejemplos", {"tools": "plan"})
    assert editor.draft.entries["bots", "soporte"]["tools"] == ["saldo", "plan"]
    assert editor.draft.entries["tools", "plan"]["examples"] == ["qué plan tengo"]
