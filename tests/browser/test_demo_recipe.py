import pytest
from playwright.sync_api import expect

from bot import recipes
from tests.support.running import forks
from tests.support.running.server import Program, clean_environment, free_port

expect.set_options(timeout=20_000)


@pytest.fixture
def shop(tmp_path):
    port = free_port()
    argv = forks.python_m("bot.cli.main", "demo", "--recipe", "shop", "--port", str(port))
    program = Program(argv, tmp_path, clean_environment())
    try:
        program.wait_until_ready(f"http://127.0.0.1:{port}")
        yield f"http://127.0.0.1:{port}/demo"
    finally:
        program.kill()


def test_the_shop_takes_a_location_and_a_photo(shop, page):
    last = page.locator(".theirs").last

    def tap(title):
        page.get_by_role("button", name=title, exact=True).first.click()

    page.goto(shop)
    tap("¿Qué venden?")
    expect(page.locator(".theirs img[src]")).to_have_count(3)
    tap("Agregar")
    expect(last).to_contain_text("¿Cuántas")
    page.get_by_label("Escribe un mensaje").fill("2")
    page.keyboard.press("Enter")
    tap("Pagar")
    expect(last).to_contain_text("¿A dónde")
    tap("Enviar una ubicación")
    expect(page.locator(".mine").last).to_contain_text("Av. Sonora 120")
    tap("Confirmar")
    expect(last.get_by_role("link")).to_have_attribute("href", "https://pagos.example/P-1043")

    tap("Me llegó roto")
    tap("Llegó dañado")
    expect(last).to_contain_text("una foto")
    page.locator("input[type=file]").set_input_files(recipes.FOLDER / "shop" / "photo.png")
    last.get_by_role("button", name="Confirmar").click()
    expect(last).to_contain_text("D-31")

    nowhere = {"id": "1", "location": {"latitude": 91, "longitude": 0}}
    assert page.request.post(f"{shop}/chats/new/0123abcd", data=nowhere).status == 400
