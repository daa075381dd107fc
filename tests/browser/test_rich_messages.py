import base64

import pytest
from playwright.sync_api import expect

from tests.inbox.test_rich_messages import AD, ITEM, VISIT
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import Answer
from tests.support.stand_ins.whatsapp_templates import ACCOUNT, serve_templates
from tests.support.users.console import log_in

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.parametrize("database_url", [None])
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs=")


def test_an_agent_sends_an_invoice_and_books_a_visit_from_the_thread(serve, world, page, tmp_path):
    serve_templates(world)
    world.route("/graph/.*/P1", {"url": f"{world.url}/photo"})
    world.route("/photo", Answer(PIXEL))
    world.route("/visits", {})
    server = serve(ACCOUNT + VISIT)
    ana, thread = server.customer(), page.locator("#thread")
    ana.say({"type": "text", "text": {"body": "asesor"}, "referral": AD})
    place = {"latitude": 19.4326, "longitude": -99.1332, "address": "Calle Sur 12"}
    ana.say(
        {"type": "order", "order": {"text": "Para regalo", "product_items": [ITEM]}},
        {"type": "image", "image": {"id": "P1", "mime_type": "image/gif", "caption": "El poste"}},
        {"type": "location", "location": place, "context": {"id": ana.received[0]["id"]}},
    )
    log_in(page, server, "/inbox", "agent")
    page.locator(".entry").click()
    expect(thread.locator(".quote")).to_contain_text(ana.heard[0])
    page.screenshot(path=tmp_path / "thread.png")

    page.get_by_role("button", name="Plantillas").click()
    invoice = page.locator("#templates .tool").first
    invoice.locator("summary").click()
    file = {"name": "enero.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"}
    invoice.get_by_label("Documento").set_input_files(file)
    invoice.get_by_label("{{1}} *", exact=True).fill("Ana")
    invoice.get_by_label("Pagar").fill("0042")
    page.screenshot(path=tmp_path / "template.png")
    invoice.get_by_role("button", name="Enviar").click()
    expect(thread).to_contain_text("https://pay.example/f/0042")
    until(lambda: ana.heard[-1] == "factura")

    form = page.locator("#tool-visita")
    form.locator("summary").click()
    form.get_by_label("hora").fill("16:30")
    for picker in form.locator("[data-picks]").all():
        picker.focus()
        picker.select_option(index=1)
    page.screenshot(path=tmp_path / "form.png")
    form.get_by_role("button").last.click()
    confirm = page.get_by_role("button", name="Confirmar y ejecutar")
    expect(confirm).to_be_visible()
    expect(page.locator(".run")).to_contain_text("Calle Sur 12")
    page.screenshot(path=tmp_path / "card.png")
    confirm.click()
    until(lambda: world.hits("/visits"))
    assert base64.b64decode(world.hits("/visits")[0].json["photo"]) == PIXEL


def test_the_chat_shows_a_link_beside_a_quick_reply(serve, world, page, tmp_path):
    link = '{title: Ver el recibo, url: "http://WORLD/recibo"}'
    buttons = f"[{link}, {{title: Pagar, tool: referencia}}]"
    server = serve(f"tools: {{saldo: {{reply: [{{text: Debes 5, buttons: {buttons}}}]}}}}")
    world.route("/recibo", {})
    log_in(page, server, "/chat", "agent")
    page.get_by_label("Teléfono del cliente").fill("+52 55 0000 0001")
    page.keyboard.press("Tab")
    page.get_by_label("respondo por ello").check()
    page.get_by_label("Escribe un mensaje").fill("saldo")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Ver el recibo").click()
    until(lambda: page.wait_for_timeout(20) or world.hits("/recibo"))
    page.screenshot(path=tmp_path / "chat.png")
    page.get_by_role("button", name="Pagar", exact=True).click()
    expect(page.locator(".theirs").last).to_contain_text("93000012345678901234")
