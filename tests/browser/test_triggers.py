import pytest
from playwright.sync_api import expect

from tests.support.businesses.triggers import (
    COMPLAINTS,
    FINISH,
    OPEN,
    TOKEN,
    letters,
    serve_complaints,
    states,
)  # fmt: skip
from tests.support.running.deployment import until
from tests.support.users.console import log_in


@pytest.mark.parametrize("database_url", [None])
def test_a_trigger_is_made_and_tested_in_the_studio_and_replayed_in_ops(serve, world, page):
    serve_complaints(world, OPEN, FINISH)
    server = serve(COMPLAINTS, model=True)
    log_in(page, server, "/studio/triggers")
    page.get_by_role("link", name="Nuevo disparador").click()
    page.fill("[name=name]", "reclamo")
    page.select_option("[name='entry.tool']", "clasificar")
    page.fill("[name='entry.with']", "texto: {{body.mensaje}}")
    page.fill("[name='entry.secret']", "pasted-secret-0123456789")
    page.get_by_role("button", name="Guardar").click()
    page.locator("#content").get_by_role("link", name="Probar").click()
    assert "pasted-secret" not in server.dump()

    page.fill("#body", '{"otro": 1}')
    page.get_by_role("button", name="Probar").click()
    expect(page.get_by_role("alert")).to_contain_text("texto")
    page.fill("#body", '{"mensaje": "<b>Sin red</b>"}')
    page.get_by_role("button", name="Probar").click()
    expect(page.get_by_role("cell", name="<b>Sin red</b>")).to_be_visible()
    assert not world.hits("/incidents")
    for button in ("Hacer esta escritura", "Seguir con archivar", "Hacer esta escritura"):
        page.get_by_role("button", name=button).click()
    expect(page.get_by_text("El flujo termina aquí.")).to_be_visible()

    world.first("/archive", 422)
    server.post(b'{"text": "Sin red"}', {"Authorization": f"Bearer {TOKEN}"}, "/triggers/queja")
    until(lambda: letters(server))
    page.goto(f"{server.url}/ops/letters")
    page.get_by_role("link", name="Disparadores").click()
    page.locator("table button").click()
    until(lambda: states(server) == ["done"])
    page.goto(f"{server.url}/ops/triggers/1")
    expect(page.get_by_text("triggers.queja > clasificar.tools")).to_be_visible()
    assert len(world.hits("/incidents")) == 2
