import pytest
from playwright.sync_api import expect

from tests.support.users.console import log_in

pytestmark = pytest.mark.parametrize("database_url", [None])


def test_rows_are_taken_and_dismissed_without_leaving_the_page(serve, page):
    server = serve()
    for text in ("venden pizzas", "a cómo ando con ustedes"):
        server.customer().say(text)
    log_in(page, server, "/studio/teach")
    taken, dismissed = page.locator(".lesson").all()
    dismissed.get_by_role("button", name="Descartar").click()
    expect(dismissed).to_contain_text("Descartado de esta lista")
    taken.get_by_label("Herramienta").fill("saldo")
    taken.get_by_label("Herramienta").press("Enter")
    expect(taken).to_contain_text("ejemplos de saldo")
    page.reload()
    expect(page.locator(".lesson")).to_have_count(0)
