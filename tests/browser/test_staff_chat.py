import pytest
from playwright.sync_api import expect

from tests.support.businesses.integrations import Office
from tests.support.users.console import log_in

expect.set_options(timeout=30_000)


@pytest.mark.parametrize("database_url", [None])
def test_a_person_connects_and_imports_a_file_as_themselves(serve, world, page, tmp_path):
    office = Office(world).open(serve)
    world.script["súbelo al CRM"] = ("importar", {})
    world.script["¿cuántas van?"] = ("contar", {"object": "Opportunity"})
    world.script['{"count":2}'] = "Van 2."
    last = page.locator(".theirs").last

    def say(text):
        page.get_by_label("Escribe un mensaje").fill(text)
        page.keyboard.press("Enter")

    log_in(page, office.talcual, "/chat/?bot=ventas", "agent", "ana")
    expect(page.get_by_label("Teléfono del cliente")).to_be_hidden()
    say("¿cuántas van?")
    expect(last).to_contain_text("no está conectada")

    page.locator("#setup").get_by_role("link", name="Conexiones").click()
    crm = page.get_by_role("row").filter(has_text="crm")
    crm.get_by_role("button", name="Conectar").click()
    expect(crm).to_contain_text("Conectada")
    page.screenshot(path=tmp_path / "connections.png")

    page.goto(f"{office.talcual.url}/chat/?bot=ventas")
    table = b"Nombre,Monto,Fecha de cierre\n<b>Uno</b>,1249.50,2027-01-31\nDos,5,2027-02-01"
    page.get_by_label("Adjuntar").set_input_files(
        {"name": "enero.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(page.locator(".mine").last).to_have_text("enero.csv")
    expect(last).to_contain_text("Tengo el archivo")
    say("súbelo al CRM")
    expect(last).to_contain_text("Name = <b>Uno</b>")
    assert not office.salesforce.all("Opportunity")
    page.screenshot(path=tmp_path / "card.png")
    page.get_by_role("button", name="Confirmar").click()
    expect(last).to_contain_text("Registros creados: 2 de 2.")
    say("¿cuántas van?")
    expect(last).to_contain_text("Van 2.")
