import contextlib
import time

import pytest
from playwright.sync_api import expect

from bot.store.messaging import messages
from tests.support.running.deployment import until
from tests.support.running.server import Program, Server
from tests.support.stand_ins.fake_services import Answer
from tests.support.users.console import log_in
from tests.support.users.site_chat import SECRET, site, token

expect.set_options(timeout=30_000)
EXACT = "Debes 1249.50, referencia 93000012345678901234"
PIXEL = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;"


class Shop:
    """The business's own site, on another origin and with a strict policy."""

    def __init__(self, world, page):
        self.world, self.page = world, page
        self.origin = f"http://localhost:{world.port}"
        self.chat = page.frame_locator("talcual-chat iframe")
        self.box = self.chat.get_by_label("Escribe un mensaje")
        self.last = self.chat.locator(".theirs").last
        self.button = page.get_by_role("button", name="Abrir el chat")

    def visit(self, server, tag, origin=None):
        html = f'<!doctype html><meta name="viewport" content="width=device-width"><h1>Fibra Nube</h1>{tag}'
        policy = f"default-src 'self'; script-src {server.url}; frame-src {server.url}"
        headers = {"Content-Type": "text/html", "Content-Security-Policy": policy}
        self.world.route("/tienda", Answer(html.encode(), 200, headers))
        self.page.goto(f"{origin or self.origin}/tienda")

    def say(self, text):
        self.box.fill(text)
        self.box.press("Enter")


@pytest.fixture
def empty(world, tmp_path):
    with contextlib.closing(Server(world, tmp_path, None)) as server:
        (tmp_path / "bot.yaml").unlink()
        argv = [*server.command, "serve", "--port", str(server.port)]
        server.program = Program(argv, tmp_path, server.environment)
        server.program.wait_until_ready(server.url)
        yield server


@pytest.fixture
def another(browser, world):
    """Opens the shop in another person's browser."""
    with contextlib.ExitStack() as stack:

        def another(**how):
            context = stack.enter_context(browser.new_context(locale="es-MX", **how))
            return Shop(world, context.new_page())

        yield another


def build_in_the_studio(page, world, origin):
    """Returns the script tag."""

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def save():
        press("Guardar en el borrador")
        expect(page.get_by_role("alert").first).to_contain_text("Guardado")

    page.get_by_role("link", name="Importar", exact=True).last.click()
    page.get_by_label("Comando cURL").fill(f"curl {world.url}/vendor/deuda")
    press("Continuar")
    press("Añadir al borrador")
    page.get_by_label("Título").fill("Consultar deuda")
    page.get_by_label("Ejemplos").fill("mi deuda, cuánto tengo pendiente")
    page.locator("[id='entry.reply.0.text']").fill("Debes {{saldo}}, referencia {{ref}}")
    page.get_by_label("Enviar tal cual").check()
    press("Probar")
    expect(page.locator("#run .bubble")).to_have_text(EXACT)
    save()

    page.get_by_role("link", name="Bots", exact=True).click()
    page.get_by_role("link", name="Nuevo bot").click()
    page.locator("#name").fill("ventas")
    page.get_by_label("get_deuda").check()
    save()

    page.get_by_role("link", name="Canales").click()
    page.get_by_label("Nuevo canal").select_option("web")
    press("Nuevo canal")
    page.locator("#name").fill("sitio")
    page.get_by_label("Sitios").fill(f"{origin}/tienda")
    page.get_by_label("Título").fill("Fibra Nube")
    page.get_by_text("Avanzado").click()
    page.get_by_label("Secreto del portal").fill(SECRET)
    save()
    return page.get_by_label("Código para tu sitio").input_value()


def test_from_an_empty_server_to_a_customer_an_agent_and_back(
    empty, world, page, another, tmp_path
):
    world.route("/vendor/deuda", Answer(b'{"saldo": 1249.50, "ref": 93000012345678901234}'))
    ana = another()
    log_in(page, empty, "/studio")
    tag = build_in_the_studio(page, world, ana.origin)
    page.screenshot(path=tmp_path / "channel.png", full_page=True)
    page.get_by_role("link", name="Versiones").click()
    page.get_by_role("button", name="Publicar").click()
    until(lambda: page.request.get(f"{empty.url}/widget/sitio.js").ok)
    assert SECRET not in empty.dump()

    def signed(text):
        return tag.replace(" async", f' data-token="{text}" async')

    ana.visit(empty, signed(token()))
    ana.button.click()
    ana.say("mi deuda")
    expect(ana.last).to_have_text(EXACT)
    ana.say("quiero hablar con un asesor")
    expect(ana.chat.get_by_role("status")).to_contain_text("en espera")

    page.goto(f"{empty.url}/inbox")
    page.get_by_role("link", name="Ana").click()
    expect(page.get_by_text("Identificado", exact=True)).to_be_visible()
    file = {"name": "guía.txt", "mimeType": "text/plain", "buffer": b"reinicia el modem"}
    page.get_by_label("Adjuntar un archivo").set_input_files(file)
    page.get_by_label("Mensaje").fill("Hola, soy Eva")
    page.get_by_role("button", name="Enviar", exact=True).click()
    expect(ana.last).to_contain_text("Hola, soy Eva")
    with ana.page.expect_download() as download:
        ana.chat.get_by_role("link", name="guía.txt").click()
    assert download.value.path().read_bytes() == file["buffer"]
    with ana.page.expect_file_chooser() as chooser:
        ana.chat.get_by_role("button", name="Enviar un archivo").click()
    chooser.value.set_files({"name": "luz.gif", "mimeType": "image/gif", "buffer": PIXEL})
    expect(ana.chat.locator(".mine img")).to_have_js_property("naturalWidth", 1)
    ana.say("Gracias, Eva")
    expect(page.locator("#thread")).to_contain_text("Gracias, Eva")
    ana.page.screenshot(path=tmp_path / "agent.png")
    page.screenshot(path=tmp_path / "inbox.png")
    page.get_by_role("button", name="Devolver al bot").click()
    expect(ana.chat.get_by_role("status", include_hidden=True)).to_be_empty()
    ana.page.reload()
    ana.say("cuánto tengo pendiente")
    expect(ana.chat.get_by_text(EXACT)).to_have_count(2)
    expect(ana.chat.locator(".chat-trace")).to_have_count(0)

    for stranger, theirs in ((another(), tag), (another(), signed(token("f" * 64)))):
        stranger.visit(empty, theirs)
        stranger.button.click()
        stranger.say("mi deuda")
        expect(stranger.last).to_have_text(EXACT)
        expect(stranger.chat.locator(".chat-row")).to_have_text(
            ["¡Hola! ¿En qué te puedo ayudar?", "mi deuda", EXACT]
        )


@pytest.mark.parametrize("database_url", [None])
def test_a_hurried_visitor_by_keyboard_and_on_a_phone(serve, world, page, another, tmp_path):
    shop = Shop(world, page)
    server = serve(site("title: Fibra Nube").replace("www.example.com", f"'{shop.origin}'"))
    link = "https://pagos.example/r?a=*1*&b=2"
    world.route("/api/contracts/4417", {"id": "4417", "name": f"<b>Ana</b> ({link})"})
    tag = f'<script src="{server.url}/widget/sitio.js"></script>'
    shop.visit(server, tag, origin=world.url)
    expect(shop.button).to_have_count(0)

    shop.visit(server, tag * 2)
    assert page.evaluate("localStorage.length") == 0
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shop.box).to_be_focused()
    shop.say("hola")
    shop.chat.get_by_role("button", name="Consultar saldo").dblclick()
    expect(shop.last).to_have_text("¿Tu número?")

    def lose_the_answer(route):
        if route.request.method == "POST":
            route.fetch()
        route.abort()

    page.route("**/chat?*", lose_the_answer)
    shop.say("4417")
    expect(shop.chat.get_by_role("status")).to_contain_text("No se pudo enviar")
    expect(shop.box).to_have_value("4417")
    page.unroute_all()
    shop.box.press("Enter")
    expect(shop.last).to_have_text(f"<b>Ana</b> ({link}), debes $1,249.50.")
    expect(shop.last.get_by_role("link")).to_have_attribute("href", link)
    expect(shop.chat.locator(".mine")).to_have_text(["hola", "Consultar saldo", "4417"])

    page.keyboard.press("Escape")
    expect(shop.button).to_be_focused()
    (conversation,) = server.rows("conversations")
    reply = {"author": "agent", "kind": "text", "text": "¿Algo más?", "status": "sent"}
    server.database.write(messages.add, conversation, time.time(), **reply)
    page.reload()
    expect(shop.button).to_have_accessible_name("Abrir el chat (1)")
    page.screenshot(path=tmp_path / "unread.png")
    shop.button.click()
    expect(shop.last).to_be_in_viewport()
    expect(shop.last).to_contain_text("¿Algo más?")
    with page.expect_request("**/chat?*wait=*"):
        page.evaluate("talcual.open()")
    server.database.write(messages.add, conversation, time.time(), **reply | {"text": "Adiós"})
    expect(shop.last).to_contain_text("Adiós")
    page.evaluate("talcual.reset()")
    expect(shop.chat.locator(".mine")).to_have_count(0)

    phone = another(viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True)
    world.route("/token", lambda request: Answer(token(seconds=4).encode()))
    phone.visit(server, tag.replace("></", ' data-token-url="/token"></'))
    phone.button.tap()
    phone.say("hola")
    expect(phone.chat.get_by_role("button", name="Consultar saldo")).to_be_in_viewport()
    phone.say("saldo")
    expect(phone.last).to_have_text("Ana, debes $1,249.50.")
    assert phone.page.locator("iframe").bounding_box()["width"] == 360
    phone.page.screenshot(path=tmp_path / "phone.png")
    for _ in range(2):
        with phone.page.expect_response("**/token"):
            expect(phone.chat.locator(".mine")).to_have_count(2)
    world.route("/token", 401)
    expect(phone.chat.get_by_role("status")).to_contain_text("Tu sesión terminó")
    expect(phone.chat.locator(".mine")).to_have_count(0)
