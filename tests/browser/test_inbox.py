import pytest
from playwright.sync_api import expect

from bot.conversation import assignment
from bot.inbox.actions import AgentActions
from bot.web.auth import accounts
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.users.console import log_in

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.parametrize("database_url", [None])
HOSTILE = "<img src=x onerror=alert(1)> ayuda"
REFERENCE = "Tu referencia es 93000012345678901234."
NOTIFICATIONS = """
window.notified = [];
window.Notification = class {
  static permission = "granted";
  static requestPermission = async () => "granted";
  constructor(title, { body }) { notified.push(body); }
};
"""


def test_an_agents_day(serve, world, page):
    server = serve("tools: {cancelar: {approval: agent}}")
    accounts.add(server.database, "test", "eva", "agent", "contraseña larga")
    thread, draft = page.locator("#thread"), page.get_by_label("Mensaje")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.add_init_script(NOTIFICATIONS)
    page.goto(f"{server.url}/inbox")
    page.get_by_label("Usuario").fill("Eva")
    for password in ("otra cosa", "contraseña larga"):
        expect(page.get_by_label("Usuario")).to_have_value("Eva")
        page.get_by_label("Contraseña").fill(password)
        press("Entrar")
    expect(page.locator("#list")).to_contain_text("Nadie está esperando")
    press("Avisarme cuando alguien espere")

    ana = server.customer()
    ana.say("asesor")
    expect(page.locator(".entry.unread")).to_contain_text("Ana")
    expect(page).to_have_title("(1) Bandeja · talcual")
    assert page.evaluate("notified") == ["Un cliente espera a una persona."]
    page.keyboard.press("j")
    page.keyboard.press("r")
    page.keyboard.type("Hola, ya")
    ana.say(HOSTILE)
    expect(thread).to_contain_text(HOSTILE)
    expect(page.locator(".inbox img, .entry.unread")).to_have_count(0)
    page.keyboard.type(" te ayudo")
    page.reload()
    expect(draft).to_have_value("Hola, ya te ayudo")

    page.route("**/reply", lambda route: route.abort(), times=1)
    draft.press("Enter")
    expect(page.locator("#composer")).to_contain_text("No hay conexión")
    draft.press("Enter")
    expect(draft).to_have_value("")
    until(lambda: ana.heard[-1] == "Hola, ya te ayudo")

    press("Referencia de pago")
    expect(page.locator(".run")).to_contain_text("1249.50")
    page.get_by_role("button", name="Confirmar y ejecutar").dblclick()
    expect(page.locator(".result")).to_have_text(REFERENCE)
    assert REFERENCE not in ana.heard
    page.get_by_role("button", name="Enviar tal cual").dblclick()
    expect(thread).to_contain_text("Enviado tal cual")
    server.settle()
    assert ana.heard.count(REFERENCE) == len(world.hits("/references")) == 1

    server.database.write(
        assignment.take_over, ana.conversation.id, "leo", ana.conversation.person_at
    )
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    press("Devolver al bot")
    expect(thread).to_contain_text("eva la devolvió al bot")
    assert asked[0].startswith("leo tiene") and ana.say("saldo") == [BALANCE]

    bruno = server.customer()
    bruno.say("quiero cancelar el servicio")
    press("Por aprobar 1")
    page.locator(f"#c{bruno.conversation.id}").click()
    expect(page.locator("#pending")).to_contain_text("Cancelar el servicio")
    press("Aprobar")
    until(lambda: bruno.heard[-1] == "Servicio cancelado. Folio B-77.")
    expect(page.locator("#pending")).to_be_empty()

    page.get_by_label("Buscar").fill("onerror")
    expect(page.locator(".entry")).to_contain_text([HOSTILE])


def test_on_a_phone_and_in_the_chat(serve, page):
    server = serve()
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, server, "/chat", "agent")
    page.get_by_label("Teléfono del cliente").fill("+52 55 0000 0001")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Escribe un mensaje")).to_be_disabled()
    page.get_by_label("respondo por ello").check()
    for words, reply in (("saldo", BALANCE), ("asesor", "persona")):
        page.get_by_label("Escribe un mensaje").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator(".theirs").last).to_contain_text(reply)

    page.get_by_role("link", name="Bandeja").click()
    page.locator(".entry").click()
    page.get_by_role("button", name="Herramientas").click()
    page.get_by_role("button", name="Consultar saldo").click()
    expect(page.get_by_role("button", name="Enviar tal cual")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    (chat,) = server.rows("conversations")
    server.database.write(
        lambda db: [AgentActions(db, chat.id, "leo").note("nota") for _ in range(60)]
    )
    page.reload()
    page.get_by_role("button", name="Anteriores").click()
    expect(page.locator(".said")).to_have_count(64)
    page.get_by_role("button", name="Cerrar").first.click()
    expect(page.locator("#thread > *").last).to_contain_text("la cerró")
    expect(page.locator(".said")).to_have_count(64)
    page.get_by_role("link", name="Volver a la lista").click()
    expect(page.locator("#list")).to_contain_text("Nadie está esperando")
