import re

import pytest
from playwright.sync_api import expect

from tests.support.running.server import TALCUAL, Program, clean_environment, free_port

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    port = free_port()
    argv = [TALCUAL, "demo", "--port", str(port)]
    program = Program(argv, tmp_path_factory.mktemp("demo"), clean_environment())
    try:
        program.wait_until_ready(f"http://127.0.0.1:{port}")
        program.url = f"http://127.0.0.1:{port}/demo"
        yield program
    finally:
        program.kill()


def say(page, text):
    page.get_by_label("Escribe un mensaje").fill(text)
    page.keyboard.press("Enter")


def test_the_demo_serves_a_whole_customer_with_no_model(demo, page):
    last = page.locator(".theirs").last
    page.goto(demo.url)
    say(page, "¿Cuánto debo?")
    expect(last).to_contain_text("$1,249.50")
    expect(last.locator(".chat-trace")).to_contain_text("sin modelo")
    expect(last.locator(".chat-acts")).to_contain_text("consultar_saldo")

    page.get_by_role("switch").check()
    say(page, "Quiero pagar")
    expect(last).to_contain_text("93004417")
    assert len(last.inner_text().strip()) == 20
    expect(page.locator(".chat-attempt.bad")).to_have_count(4)
    page.get_by_role("switch").uncheck()

    say(page, "Quiero cambiar de plan")
    expect(page.locator("#sms")).to_be_visible()
    say(page, "".join(filter(str.isdigit, page.locator("#sms").inner_text())))
    page.get_by_role("button", name="Fibra 500").click()
    page.get_by_role("button", name="Confirmar").click()
    expect(last).to_contain_text("Ya tienes Fibra 500, por $749.50")

    say(page, "No tengo internet")
    expect(last).to_contain_text("Cuéntame")
    say(page, "<img src=x onerror=alert(1)> luz roja")
    expect(last).to_contain_text("<img src=x onerror=alert(1)> luz roja")
    expect(page.locator(".chat img")).to_have_count(0)


def test_the_demo_leads_from_a_handoff_to_the_inbox(demo, page):
    page.goto(demo.url)
    page.get_by_role("button", name="Hablar con un asesor").click()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Atiende como agente").click()
    inbox = opened.value
    inbox.get_by_label("Usuario").fill("demo")
    inbox.get_by_label("Contraseña").fill(re.search(r"password (\S+)", demo.log.read_text())[1])
    inbox.keyboard.press("Enter")
    inbox.get_by_role("link", name="Ana").click()
    file = {"name": "guía.txt", "mimeType": "text/plain", "buffer": b"reinicia el modem"}
    inbox.get_by_label("Adjuntar un archivo").set_input_files(file)
    inbox.get_by_label("Mensaje").fill("Hola, soy Eva")
    inbox.get_by_role("button", name="Enviar", exact=True).click()
    expect(page.locator(".theirs").last).to_contain_text("Hola, soy Eva")
    with page.expect_download() as download:
        page.get_by_role("link", name="guía.txt").click()
    assert download.value.path().read_bytes() == file["buffer"]


def test_a_code_is_shown_to_its_own_visitor_and_outlives_a_reload(demo, page, tmp_path):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(demo.url)
    page.locator("#customer").select_option("paid")
    say(page, "Quiero cambiar de plan")
    expect(page.locator("#sms")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".mine")).to_have_text("Quiero cambiar de plan")
    expect(page.locator("#sms")).to_be_visible()
    page.screenshot(path=tmp_path / "phone.png")

    other = page.context.new_page()
    other.goto(demo.url)
    other.locator("#customer").select_option("paid")
    say(other, "¿Cuánto debo?")
    expect(other.locator(".theirs").last).to_contain_text("al corriente")
    expect(other.locator("#sms")).to_be_hidden()
    other.screenshot(path=tmp_path / "desktop.png")
