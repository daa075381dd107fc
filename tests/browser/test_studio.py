import re

import pytest
from playwright.sync_api import expect

from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import Answer
from tests.support.users.console import log_in

expect.set_options(timeout=30_000)
BALANCE = b'{"data": {"cuentas": [{"titular": "Ana <b>", "saldo-total": 1249.50, "ref": 93000012345678901234}]}}'
EXACT = "Debes 1249.50, referencia 93000012345678901234"


@pytest.mark.parametrize("database_url", [None])
def test_from_a_curl_command_to_an_exact_reply_and_back(serve, world, page, tmp_path):
    world.route("/vendor/deuda", Answer(BALANCE))
    server = serve()
    log_in(page, server, "/studio")
    page.get_by_role("link", name="Importar").click()
    page.get_by_label("Comando cURL").fill(
        f"curl '{world.url}/vendor/deuda?tel=5255' \\\n  -H 'Authorization: Bearer vendor-token-123'"
    )
    page.get_by_role("button", name="Continuar").click()
    page.get_by_role("button", name="Añadir al borrador").click()

    page.get_by_label("Título").fill("Consultar deuda")
    page.get_by_label("Ejemplos").fill("mi deuda\ncuánto tengo pendiente")
    page.get_by_label("URL").fill(f"{world.url}/vendor/deuda?tel={{{{phone}}}}&mes={{{{mes}}}}")
    expect(page.locator(".field", has=page.get_by_label("URL"))).to_contain_text(
        "No hay nada llamado mes"
    )
    page.get_by_role("button", name="mes desconocida").click()
    expect(page.locator("#insight")).to_contain_text("mes parámetro")
    page.get_by_label("Obligatorio").uncheck()
    page.get_by_label("Teléfono del cliente").fill("+52 55 1234 5678")
    page.get_by_role("button", name="Probar").click()
    run = page.locator("#run")
    expect(run).to_contain_text("tel=525512345678")
    expect(run).to_contain_text("Bearer ••••••")
    expect(run).to_contain_text("Ana <b>")

    run.get_by_role("button", name="{3}").click()
    run.get_by_role("button", name="Usar como resultado").click()
    expect(page.get_by_label("Ruta del resultado")).to_have_value("data.cuentas.0")
    page.locator("[id='entry.reply.0.text']").focus()
    for words, value in (("Debes ", "1249.50"), (", referencia ", "93000012345678901234")):
        page.keyboard.type(words)
        run.get_by_role("button", name=value).click()
        run.get_by_role("button", name="Insertar en la respuesta").click()
    expect(page.get_by_label("Enviar tal cual")).to_be_checked()
    page.get_by_role("button", name="Probar").click()
    expect(run.locator(".bubble")).to_have_text(EXACT)
    page.screenshot(path=tmp_path / "studio.png")

    page.get_by_label("soporte").check()
    page.get_by_role("button", name="Guardar en el borrador").click()
    expect(page.get_by_role("alert")).to_contain_text("Guardado")
    assert server.customer().say("mi deuda") != [EXACT]
    page.get_by_role("link", name="Versiones").click()
    expect(page.locator(".added", has_text="- get_deuda")).to_be_visible()
    page.get_by_role("button", name="Publicar").click()
    until(lambda: server.customer().say("mi deuda") == [EXACT])
    assert world.hits("/deuda")[-1].headers["Authorization"] == "Bearer vendor-token-123"
    assert "vendor-token-123" not in server.dump()

    page.get_by_role("link", name="Versión 1", exact=True).click()
    page.get_by_role("button", name="Volver a esta versión").click()
    expect(page.get_by_role("alert")).to_contain_text("vuelve a estar publicada")
    until(lambda: server.customer().say("mi deuda") != [EXACT])


@pytest.mark.parametrize("database_url", [None])
def test_a_hurried_editor_loses_nothing(serve, world, page, tmp_path):
    world.route("/vendor/deuda", {"total": 7})
    server = serve()
    log_in(page, server, "/studio/import")
    page.get_by_label("Comando cURL").fill(
        f"curl '{world.url}/vendor/deuda?tel=5215599887766&zz=Zk3q9XbT71mPw0LcRv5d&sede=norte'"
    )
    page.get_by_role("button", name="Continuar").click()
    expect(page.get_by_role("switch", name="zz")).to_be_checked()
    page.screenshot(path=tmp_path / "choose.png")
    page.get_by_role("button", name="Añadir al borrador").dblclick()
    expect(page.locator("#cautions")).to_contain_text("5215599887766")
    page.screenshot(path=tmp_path / "caution.png")
    page.get_by_role("button", name="Usar {{phone}}").click()
    expect(page.get_by_label("URL")).to_have_value(re.compile(r"tel=\{\{phone\}\}&"))

    page.get_by_label("Teléfono del cliente").fill("+52 55 1234 5678")
    page.get_by_label("cliente", exact=True).check()
    page.get_by_role("button", name="Probar").click()
    page.locator("#run").get_by_role("button", name='"Ana"').first.click()
    page.get_by_role("button", name="Insertar en la respuesta").click()
    expect(page.locator("[id='entry.reply.0.text']")).to_have_value("{{cliente.name}}")

    page.context.clear_cookies()
    page.get_by_role("button", name="Guardar en el borrador").click()
    expect(page.locator("#session")).to_contain_text("Tu sesión caducó")
    log_in(page.context.new_page(), server, "/studio", name="otra")
    page.get_by_role("button", name="Guardar en el borrador").dblclick()
    expect(page.get_by_role("alert").first).to_contain_text("Guardado")
    expect(page.locator("[id='entry.reply.0.text']")).to_have_value("{{cliente.name}}")
    expect(page.get_by_label("Teléfono del cliente")).to_have_value("+52 55 1234 5678")
