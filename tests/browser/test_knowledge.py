import pytest
from playwright.sync_api import expect

from tests.support.documents import pdf
from tests.support.running.deployment import until
from tests.support.users.console import log_in

BOT = "bots: {soporte: {tools: [ayuda]}}\ntools: {ayuda: {uses: knowledge.search}}"
FACT = "La garantía <b>dura</b> 12 meses."


@pytest.mark.parametrize("database_url", [None])
def test_an_uploaded_folder_answers_customers_until_it_is_removed(serve, page, tmp_path):
    folder = tmp_path / "ayuda"
    folder.mkdir()
    (folder / "equipos.pdf").write_bytes(pdf(FACT))
    (folder / "banco.pdf").write_bytes(pdf("x", password=True))
    (folder / "planes.csv").write_text("Plan;Precio\nFibra;549")
    (folder / ".DS_Store").write_text("x")
    server = serve(BOT)
    log_in(page, server, "/knowledge/")
    page.get_by_label("Subir una carpeta").set_input_files(folder)
    expect(page.get_by_text("Guardados: 2. Rechazados: 1.")).to_be_visible(timeout=60_000)
    expect(page.get_by_text("ayuda/banco.pdf tiene contraseña")).to_be_visible()
    expect(page.get_by_role("cell", name="ayuda/planes.csv", exact=True)).to_be_visible()

    ana = server.customer()
    ana.post("cuanto dura la garantia")
    assert until(lambda: ana.heard, 60) == [f"{FACT}\n\nFuente: ayuda/equipos.pdf, p. 1"]

    page.get_by_role("searchbox").fill("garantias")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_contain_text(FACT, timeout=60_000)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Eliminar ayuda/equipos.pdf").click()
    expect(page.get_by_text("Se eliminó ayuda/equipos.pdf.")).to_be_visible(timeout=60_000)
    assert [row.name for row in server.rows("documents")] == ["ayuda/planes.csv"]
