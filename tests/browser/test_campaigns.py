from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.businesses.campaigns import REMINDERS, phone, workbook
from tests.support.users.console import log_in
from tests.support.users.customers import receipt

LIST = [
    ["Cobranza de enero"],
    [],
    ["Teléfono", "Contrato", "Monto", "Nombre"],
    [int(phone(1)), (4417, "000000"), 1249.5, "Ana <b>Peña</b>"],
    ["55 2000 0002", "004418", 300, "Luis"],
    ["5.21551E+12", "004419", 80, "Eva"],
    ["Total", None, 1629.5],
]


@pytest.mark.parametrize("database_url", [None])
def test_a_workbook_goes_from_upload_to_report(serve, world, page, tmp_path):
    (tmp_path / "enero.xlsx").write_bytes(workbook(LIST))
    server = serve(REMINDERS)
    log_in(page, server, "/campaigns/")
    page.get_by_label("Qué enviar").select_option("aviso")
    expect(page.get_by_text("phone, contrato, monto, vence")).to_be_visible()
    page.get_by_label("Lista").set_input_files(tmp_path / "enero.xlsx")
    page.context.clear_cookies()
    page.get_by_role("button", name="Revisar la lista").click()
    expect(page.locator("#session")).to_contain_text("Tu sesión caducó")
    log_in(page.context.new_page(), server, "/campaigns/", name="otra")
    page.get_by_role("button", name="Revisar la lista").click(timeout=60_000)
    expect(page.get_by_text("Por enviar: 2. Omitidas: 2.")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("article").first).to_contain_text("004417 · $1,249.50")
    expect(page.get_by_role("row", name="Eva")).to_contain_text("perdió dígitos")
    assert not world.sent

    page.get_by_role("button", name="Enviar ahora").dblclick()
    expect(page.get_by_text("Terminada")).to_be_visible(timeout=60_000)
    (first,) = (ana := server.customer(phone=phone(1))).received
    server.deliver(receipt(first, "read"))
    ana.say("ya pagué")
    row = page.get_by_role("row", name="Ana <b>Peña</b>")
    expect(row).to_contain_text("Ya pagué", timeout=30_000)
    expect(row).to_contain_text("Leído")
    assert sum(one["type"] == "template" for one in world.sent) == 2
    with page.expect_download() as download:
        page.get_by_role("link", name="Descargar CSV").click()
    lines = Path(download.value.path()).read_text("utf-8-sig").splitlines()
    assert lines[2] == "'55 2000 0002,'004418,'300,Luis,5,sent,,no,"

    page.goto(f"{server.url}/campaigns/")
    page.get_by_label("Qué enviar").select_option("aviso")
    page.get_by_label("Lista").set_input_files(tmp_path / "enero.xlsx")
    page.get_by_role("button", name="Revisar la lista").click(timeout=60_000)
    expect(page.get_by_text("Por enviar: 0. Omitidas: 4.")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("article")).to_have_count(0)
    page.locator("[name=repeats][value=send]").check()
    expect(page.get_by_text("Por enviar: 2. Omitidas: 2.")).to_be_visible()
    expect(page.get_by_role("article").first).to_contain_text("El contrato 004417 debe")
