import pytest
from playwright.sync_api import expect

from tests.support.users.console import log_in

expect.set_options(timeout=30_000)


@pytest.mark.parametrize("database_url", [None])
def test_a_journey_is_built_in_the_studio_and_walked_in_the_chat(serve, world, page, tmp_path):
    world.route("/gym/classes", [{"id": 41, "name": "Yoga"}, {"id": 42, "name": "Box"}])
    world.route("/gym/seats", {"seat": "B-07"})
    server = serve()

    def press(label, within=page):
        within.get_by_role("button", name=label).last.click()

    def save():
        press("Guardar en el borrador")
        expect(page.get_by_role("alert").first).to_contain_text("Guardado")

    def photograph(name):
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 2600 if name == "tool" else 900})
            assert page.evaluate("[...document.querySelectorAll('html, main')].every((one) => one.scrollWidth <= one.clientWidth)")  # fmt: skip
            page.screenshot(path=tmp_path / f"{name}-{width}.png")

    log_in(page, server, "/studio/tools/_new")
    page.locator("#name").fill("inscribir")
    page.get_by_label("Título").fill("Inscribirte")
    page.get_by_label("Método").select_option("POST")
    page.get_by_label("URL").fill(f"{world.url}/gym/seats")
    press("Añadir", page.locator("[data-rows='entry.parameters']"))
    page.keyboard.type("clase")
    expect(page.get_by_label("Mínimo")).to_be_hidden()
    page.get_by_label("Obligatorio").check()
    page.get_by_label("Texto", exact=True).fill("Tu lugar es el {{seat}}.")
    save()

    page.goto(f"{server.url}/studio/tools/_new")
    page.locator("#name").fill("clases")
    page.get_by_label("Ejemplos").fill("clases de hoy")
    page.get_by_label("URL").fill(f"{world.url}/gym/classes")
    page.get_by_label("Texto", exact=True).fill("Hoy tenemos:")
    press("Añadir mensaje")
    page.get_by_text("Archivo, plantilla o repetición").last.click()
    page.get_by_label("Repetir por cada").last.fill("result")
    page.get_by_label("Texto", exact=True).last.fill("- ")
    press("Probar")
    press('"Yoga"')
    press("Insertar en la respuesta")
    expect(page.get_by_label("Texto", exact=True).last).to_have_value("- {{item.name}}")
    press("Añadir botón")
    page.keyboard.type("Inscribirme")
    page.get_by_label("Qué ejecuta").select_option("inscribir")
    page.get_by_label("Valores que le pasa").fill("clas: {{item.id}}")
    expect(page.locator(".issues", has_text="¿Quisiste decir clase?")).to_be_visible()
    page.get_by_label("Valores que le pasa").fill("clase: {{item.id}}")
    press("Añadir botón")
    page.keyboard.type("Ver horario")
    page.get_by_text("Enlace, condición o código").last.click()
    page.get_by_label("Enlace que abre").last.fill("https://gym.example/{{item.id}}")
    press("Subir")
    press("Probar")
    expect(page.locator("#run .tap").last).to_contain_text('inscribir (clase: "42")')
    page.get_by_label("soporte").check()
    photograph("tool")
    save()

    page.get_by_role("link", name="Bots", exact=True).click()
    page.get_by_role("link", name="Mapa").click()
    expect(page.locator("#reached li", has=page.locator("#tool-clases"))).to_contain_text(
        "Inscribirme inscribir"
    )
    photograph("map")

    press("Probar en el chat")
    page.get_by_label("Escribe un mensaje").fill("clases de hoy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Inscribirme")).to_have_count(2)
    page.get_by_role("button", name="Inscribirme").first.click()
    press("Confirmar")
    expect(page.locator(".theirs").last).to_contain_text("Tu lugar es el B-07.")
    assert [one.json for one in world.hits("/seats")] == [{"clase": "41"}]
    photograph("chat")
