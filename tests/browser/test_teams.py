import pytest
from playwright.sync_api import expect

from bot.inbox.actions import AgentActions
from bot.web.auth import accounts
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import Answer, graph_error
from tests.support.users.agents import TEAMS, handed_to
from tests.support.users.console import log_in

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.parametrize("database_url", [None])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def second_page(browser):
    with browser.new_context(locale="es-MX") as context:
        yield context.new_page()


def test_two_teams_share_the_work(serve, page, second_page):
    server, eva, leo = serve(TEAMS), page, second_page
    log_in(leo, server, "/inbox", "agent", "leo")
    log_in(eva, server, "/inbox/replies", "agent", "eva")
    eva.get_by_label("Atajo").fill("hola")
    eva.get_by_label("Texto").fill("Hola {{first_name}}, soy {{agent}}.")
    eva.get_by_role("button", name="Guardar").dblclick()
    eva.get_by_role("link", name="Volver a la lista").click()

    maria = handed_to(server, "cobranza", "María José", {"Factura": "F-0041"})
    handed_to(server, "tecnico", "Bruno")
    expect(eva.locator(".entry .who")).to_have_text(["María José"])
    expect(leo.locator(".entry .who")).to_have_text(["Bruno"])
    eva.get_by_label("Equipo", exact=True).select_option("*")
    expect(eva.locator(".entry .who")).to_have_text(["María José", "Bruno"])

    leo.get_by_role("switch", name="Disponible").click()
    expect(leo.locator("#toasts")).to_contain_text("espera tu respuesta")
    expect(eva.locator(".entry .who")).to_have_text(["María José"])

    eva.locator(".entry").click()
    expect(eva.locator("#summary")).to_contain_text("F-0041")
    eva.get_by_label("Mensaje").press_sequentially("/ho\n")
    expect(eva.get_by_label("Mensaje")).to_have_value("Hola María, soy Eva.")
    eva.keyboard.press("Enter")
    until(lambda: maria.heard[-1] == "Hola María, soy Eva.")
    eva.get_by_label("Nueva etiqueta").press_sequentially("VIP\n")
    expect(eva.locator("#labels")).to_contain_text("vip")
    eva.locator(".assign summary").click()
    press(eva, "Soporte técnico")

    press(leo, "Mías 2")
    leo.get_by_label("Filtrar por etiqueta").select_option("vip")
    expect(leo.locator(".entry.unread .who")).to_have_text(["María José"])
    leo.locator(".entry").click()
    expect(leo.locator("#summary")).to_contain_text("F-0041")
    expect(leo.locator("#thread")).to_contain_text("eva la pasó a Soporte técnico")
    press(leo, "Cerrar")
    expect(eva.locator("#thread")).to_contain_text("leo la cerró")
    rows = sorted(server.rows("handoffs", conversation_id=maria.conversation.id))
    assert [(one.team, one.closed_by) for one in rows] == [("cobranza", "eva"), ("tecnico", "leo")]


def test_a_hurried_agent_on_a_bad_connection(serve, world, page):
    server = serve()
    ana, held = handed_to(server, None), []
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, server, f"/inbox/{ana.conversation.id}", "agent")
    draft = page.get_by_label("Mensaje")

    page.route("**/reply", lambda route: held.append(route), times=1)
    draft.press_sequentially("uno\ndos\ntres\n")
    expect(page.locator("#unsent span")).to_have_text(["uno", "dos", "tres"])
    held[0].abort()
    page.reload()
    page.get_by_role("button", name="Reintentar").first.click()
    expect(page.locator("#unsent")).to_be_empty()
    until(lambda: ana.heard == [BALANCE, "uno", "dos", "tres"])

    server.settle()
    world.first("/messages", graph_error(131026))
    draft.press_sequentially("cuatro\n")
    press(page, "Reenviar")
    until(lambda: ana.heard[-1] == "cuatro")

    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_in_viewport()
    page.context.set_offline(False)
    expect(page.locator("#offline")).to_be_hidden()
    server.database.write(accounts.remove, "test", "agent")
    expect(page.get_by_label("Contraseña")).to_be_visible()


def test_search_hits_places_and_lost_media(serve, world, page):
    server = serve()
    ana = handed_to(server, None)
    ana.say("una aguja")
    number = ana.conversation.id
    server.database.write(
        lambda db: [AgentActions(db, number, "leo").note("paja") for _ in range(120)]
    )
    place = {"latitude": 19.43, "longitude": -99.13, "name": "Zócalo", "url": "javascript:x"}
    ana.say({"type": "location", "location": place})
    ana.say({"type": "image", "image": {"id": "77", "mime_type": "image/png"}})
    ana.say({"type": "document", "document": {"id": "78", "filename": "recibo.pdf"}})
    until(lambda: "aguja" in str(server.rows("search_entries")))

    log_in(page, server, "/inbox?q=aguja", "agent")
    page.locator(".entry").click()
    expect(page.locator(".is-hit")).to_contain_text("una aguja")
    expect(page.locator(".is-hit")).to_be_in_viewport()
    press(page, "Ir a lo más reciente")
    link = page.get_by_role("link", name="Abrir el mapa")
    assert "mlat=19.43&mlon=-99.13" in link.get_attribute("href")
    picture, document = page.locator("[data-file]").all()
    expect(picture).to_contain_text("HTTP 404")
    document.get_by_role("link").click()
    expect(document).to_contain_text("HTTP 404")

    world.route("/graph/[^/]+/7[78]", {"url": f"{world.url}/cdn"})
    world.route("/cdn", Answer(page.screenshot(clip={"x": 0, "y": 0, "width": 9, "height": 9})))
    press(page, "Reintentar")
    expect(picture.locator("img")).to_have_js_property("naturalWidth", 9)
    with page.expect_download() as download:
        document.get_by_role("link").click()
    assert download.value.suggested_filename == "recibo.pdf"


def test_a_password_survives_a_double_click_and_a_reload(serve, page):
    server = serve()
    log_in(page, server, "/admin")
    page.get_by_label("Nombre").fill("leo")
    page.locator("[value=add]").dblclick()
    password = page.locator("#secret").text_content()
    page.reload()
    expect(page.locator("#secret")).to_have_text(password)
    assert len(server.rows("audit", action="person.add")) == 1
