"""Each recipe: as `init` writes it, over WhatsApp's webhook, and against its sample API."""

import pytest
from click.testing import CliRunner

from bot import clock, recipes
from bot.cli.main import main
from bot.cli.test_runner.runner import first_failure
from bot.cli.test_runner.script import Conversation
from bot.cli.test_runner.stubs import StubbedClient
from bot.definition.models import yaml_io
from bot.definition.versions import loading
from bot.recipes import sample_api
from tests.support.businesses.recipes import (
    OnWhatsApp,
    install,
    script,
    serve_sample_api,
    serve_stubs,
)

CONVERSATIONS = [
    pytest.param(name, one, id=f"{name}: {one.name}")
    for name in recipes.NAMES
    for one in script(name).conversations
]
MONDAY = 1799078400  # 4 January 2027, 10:00 in Mexico City
WALKS = {
    "clinic": """
      - say: quiero una cita
      - say: la de pediatría
      - {say: mañana, options: ["09:00", "11:00", "12:30", "16:30", "18:00"]}
      - say: a las 4 y media
      - say: Leo
      - {say: sí, contains: "Leo tiene cita con Dra. Ruiz el *martes 5 de enero, 16:30*"}
      - tap: Cambiarla
      - {say: el domingo, contains: No hay horarios}
      - say: el jueves
      - tap: "09:00"
      - {say: sí, contains: "*jueves 7 de enero, 09:00*"}
      - run: {tool: recordatorio, with: {cita: 71}}
      - {tap: "Sí, ahí estaré", contains: Esperamos a Sofía}
      - tap: {title: Cancelarla, under: Sofía}
      - {say: sí, reply: Cancelé la cita de Sofía.}
      - {say: mis citas, contains: [Mateo, Leo], options: [Cambiarla, Cancelarla, Cambiarla, Cancelarla]}
    """,
    "shop": """
      - {say: catálogo, files: [taza.png, plato.png, florero.png]}
      - tap: {title: Agregar, under: Plato}
      - {say: "4", contains: Solo nos quedan 3.}
      - say: "3"
      - {tap: Vaciar carrito, reply: Tu carrito está vacío.}
      - order: {product_items: [{product_retailer_id: taza, quantity: 2}, {product_retailer_id: plato, quantity: 1}]}
      - {location: {latitude: 19.4, longitude: -99.1}, contains: "$609.50"}
      - {say: sí, links: "https://pagos.example/P-1043"}
      - say: mi pedido
      - {say: "1043", contains: espera tu pago}
      - say: devolución
      - tap: Ya no lo quiero
      - file: photo.png
      - {say: sí, contains: D-31}
    """,
    "isp": """
      - {say: no tengo internet, options: [Verde, Roja, Apagada]}
      - tap: Roja
      - say: Desde anoche
      - {say: sí, contains: T-501}
      - say: promesa de pago
      - say: el viernes
      - {say: sí, contains: 8 de enero}
      - {tap: Referencia de pago, contains: "93004417"}
      - say: ya pagué
      - {file: photo.png, handoff: cobranza}
    """,
}


def talcual_says(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize("name", recipes.NAMES)
def test_init_writes_a_recipe_that_passes_its_tests(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert talcual_says("init", "mine/my bot.yaml", "--recipe", name)[0] == 0
    code, output = talcual_says("check", "mine/my bot.yaml")
    assert code == 0 and "Warning" not in output, output
    code, output = talcual_says("test", "mine/conversations.yaml")
    assert code == 0 and output.endswith(" passed, 0 failed.\n"), output
    definition = loading.from_yaml((tmp_path / "mine/my bot.yaml").read_text())[1]
    (bot,) = definition.bots.values()
    assert all(len(definition.tools[tool].examples) >= 10 for tool in bot.tools)


def test_init_overwrites_no_tests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conversations.yaml").write_text("mine")
    code, output = talcual_says("init", "--recipe", "shop")
    assert code == 1 and "conversations.yaml already exists" in output
    assert [one.read_text() for one in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(("name", "conversation"), CONVERSATIONS)
def test_its_conversations_pass_over_the_webhook(deploy, world, name, conversation):
    with clock.starting_at(MONDAY):
        talcual, api = deploy(), StubbedClient(conversation.api)
        serve_stubs(world, api)
        customer = OnWhatsApp(talcual, install(talcual, name), conversation.phone)
        assert first_failure(conversation, customer, api) is None
    assert not world.prompts


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("name", recipes.NAMES)
def test_it_works_against_its_sample_api(deploy, world, name, monkeypatch):
    monkeypatch.setattr(sample_api, "ANSWER_SECONDS", 0)
    walk = {"name": name, "steps": yaml_io.Document(WALKS[name]).data}
    conversation = Conversation.model_validate(walk, context={"folder": recipes.FOLDER / name})
    with clock.starting_at(MONDAY):
        talcual = deploy()
        serve_sample_api(world, name)
        customer = OnWhatsApp(talcual, install(talcual, name), "525500000101")
        assert first_failure(conversation, customer, StubbedClient([])) is None
