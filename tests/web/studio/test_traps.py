"""What a newcomer can get wrong in the studio without noticing."""

import contextlib
import io
from pathlib import Path

import pytest

from bot.authoring import recipes
from tests.support.running.deployment import Deployment
from tests.support.users.studio import Editor

KEY = "Zk3q9XbT71mPw0LcRv5d"
PHONE = {"phone": "+52 55 1234 5678"}
PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


def choosing(editor, command):
    return editor.open("/import").press("Continuar", {"text": f"curl {command}"})


def imported(editor, command, typed=()):
    return choosing(editor, command).press("Añadir al borrador", typed)


def run_of(editor, page, typed=()):
    url = page.ask("test", PHONE | dict(typed))["url"]
    editor.talcual.settle()
    return editor.client.get(url).json


def secrets_of(editor):
    return editor.talcual.database.read(editor.talcual.services.vault.read_all)


def test_a_samples_phone_is_pointed_out_until_it_is_published(editor, world):
    world.route("/deuda", {"total": 1})
    page = choosing(editor, f"{world.url}/deuda?tel=5215599887766")
    assert "5215599887766 parece el teléfono de un ejemplo" in page.text
    page = page.press("Añadir al borrador")
    assert page.ask("insight")["cautions"][0]["offer"] == "{{phone}}"
    assert "no se usó" in run_of(editor, page)["issues"]["phone"][0]
    page = page.save({"bots": "soporte", "entry.reply.0.text": "{{total}}"})
    assert "parece el teléfono" in editor.open("/versions").text
    mended = {"entry.request.url": f"{world.url}/deuda?tel={{{{phone}}}}"}
    assert not run_of(editor, page, mended)["issues"]
    page.save(mended)
    assert not editor.open("/versions").soup.select(".alert-warning")


def test_a_phone_inside_a_value_is_pointed_out_and_replaced_alone(editor, world):
    world.route("/deuda", {"total": 1})
    body = """{"query": "{ cliente(telefono: \\"55 1234 5678\\") { saldo } }", "n": 5}"""
    page = imported(editor, f"'{world.url}/deuda?q=tel%3A%2B525599887766' -d '{body}'")
    page = page.save({"bots": "soporte", "entry.reply.0.text": "{{total}}", "entry.effect": "read"})
    assert editor.open("/versions").text.count("parece el teléfono") == 2
    for caution in page.ask("insight")["cautions"]:
        page = page.save(page.ask("with-phone", {"sample": caution["sample"]}))
    run_of(editor, page, {"phone": "+52 33 1111 2222"})
    sent = world.hits("/deuda")[-1]
    assert sent.query["q"] == "tel:+523311112222"
    assert sent.json == {"query": '{ cliente(telefono: "3311112222") { saldo } }', "n": 5}
    assert not editor.open("/versions").soup.select(".alert-warning")


def test_telefono_is_pointed_to_the_senders_phone(editor):
    page, typed = editor.open("/tools/saldo"), {"entry.request.url": "/c/{{telefono}}"}
    found = page.ask("insight", typed)
    assert "escribe {{phone}}" in found["issues"]["entry.request.url"][0]
    assert "data-parameter" not in found["html"]
    typed |= {"entry.parameters": "0", "entry.parameters.0": "telefono"}
    assert "número de cualquiera" in page.ask("insight", typed)["cautions"][0]["message"]


def test_each_fixed_value_has_a_switch(editor):
    page = choosing(editor, f"'https://a.example/uno?zz={KEY}&sede=norte&pin=4821'")
    boxes = page.soup.select("[name=hide]")
    assert [box.has_attr("checked") for box in boxes] == [True, False, False]
    assert KEY not in page.html
    page.press("Añadir al borrador", {"hide": boxes[2]["value"]})
    url = editor.draft.entries["tools", "get_uno"]["request"]["url"]
    assert url == f"https://a.example/uno?zz={KEY}&sede=norte&pin={{{{GET_UNO_PIN}}}}"


def test_a_key_typed_into_a_form_is_a_secret_unless_its_switch_is_off(editor, world):
    page, plan = editor.open("/tools/saldo"), "pL7x9Qw2Zr5tB8nM"
    typed = {"entry.request.url": f"/customers/1/balance?clave={KEY}&plan={plan}"}
    typed["entry.request.headers"] = f"AppKey: {KEY}\nX-Api-Key: {KEY[::-1]}"
    assert [one["on"] for one in page.ask("insight", typed)["keys"]] == [True] * 3
    typed[f"is_secret.{plan}"] = "off"
    assert KEY not in str(run_of(editor, page, typed))
    assert [page.save(typed).status for _ in range(2)] == [200, 200]
    sent = world.hits("/balance")[-1]
    assert (sent.query["clave"], sent.query["plan"], sent.headers["AppKey"]) == (KEY, plan, KEY)
    editor.open("/integrations/api").save({"entry.headers": f"AccessKey: {KEY}"})
    assert [*secrets_of(editor).values()].count(KEY) == 1 and KEY not in editor.talcual.dump()

    page = editor.open("/tools/saldo").save({"entry.title": "Otro"})
    assert plan in page.input("entry.request.url")
    assert plan not in page.save({f"is_secret.{plan}": "on"}).input("entry.request.url")


def test_a_site_chat_warns_of_tools_that_need_a_phone(deploy):
    way = "{grants: identified, parameters: {n: {}}, request: {url: 'https://a.example'}}"
    editor = Editor(deploy(f"tools: {{por_numero: {way}}}"))

    def warned():
        alerts = editor.open("/versions").soup.select(".alert-warning")
        return {one.a.text for one in alerts if "visitantes de sitio" in one.text}

    editor.open("/channels/_new?type=web").save({"name": "sitio", "entry.sites": "a.com"})
    assert "saldo" in warned()
    editor.open("/bots/soporte").save({"entry.verify_with": "por_numero"})
    assert "saldo" not in warned()


def test_ones_own_key_may_take_the_place_of_a_samples(editor):
    imported(editor, f"https://a.example/uno/{KEY}{KEY}", {"own.0": "mine"})
    assert secrets_of(editor)["GET_UNO_PATH"] == "mine"


def test_one_key_is_one_secret_and_goes_with_its_last_user(editor):
    editor.open("/secrets").press("Guardar", {"name": "MINE", "value": "set-by-hand"})
    before = secrets_of(editor)
    imported(editor, f"https://a.example/uno -H 'AppKey: {KEY}' -H 'X-Api-Key: set-by-hand'")
    second = imported(editor, f"https://a.example/b?clave={KEY}")
    editor.open("/tools/saldo").save({"entry.request.headers": f"X-Api-Key: {KEY}"})
    second.press("Eliminar")
    assert secrets_of(editor) == before | {"GET_UNO_APPKEY": KEY}
    editor.open("/tools/plan").ask("test", PHONE | {"entry.request.headers": "Token: only-tested"})
    editor.open("/versions").press("Descartar todo")
    assert secrets_of(editor) == before


def test_a_published_secret_outlives_its_draft(editor):
    imported(editor, f"https://a.example/uno -H 'AppKey: {KEY}'")
    editor.publish()
    editor.open("/tools/get_uno").press("Eliminar")
    editor.publish()
    assert KEY in secrets_of(editor).values()


def test_rolling_back_keeps_todays_token_unless_the_account_was_another(editor, talcual):
    def token_after_rolling_back(typed):
        editor.open("/channels/main").save(typed)
        editor.open("/tools/saldo").save({"entry.title": typed["entry.access_token"][:3]})
        editor.publish()
        editor.open("/versions/1").press("Volver a esta versión")
        assert talcual.services.catalog.live().definition.tools["saldo"].title not in ("new", "oth")
        return talcual.services.channels()["main"].settings.access_token

    assert token_after_rolling_back({"entry.access_token": "new-token"}) == "new-token"
    other = {"entry.access_token": "other-token", "entry.phone_number_id": "7"}
    assert token_after_rolling_back(other) == "test-graph-token"


def test_a_secret_is_replaced_only_when_that_is_asked_for(editor):
    page = editor.open("/secrets").press("Guardar", {"name": "API_TOKEN", "value": KEY})
    assert "ya tiene un valor" in page.text and "integrations.api" in page.text
    assert KEY not in page.html and KEY not in secrets_of(editor).values()
    page.press("Reemplazar su valor")
    assert secrets_of(editor)["API_TOKEN"] == KEY


def test_certificates_are_uploaded_or_pasted_and_kept_as_secrets(editor):
    def file():
        return io.BytesIO(PEM.encode()), "c.pem"

    editor.open("/secrets").press("Guardar", {"name": "CA", "file": file()})
    imported(editor, "https://a.example/uno --cert c.pem", {"secret.GET_UNO_CERTIFICATE": file()})
    assert editor.draft.entries["integrations", "a_example"]["tls"] == {"certificate": "{{CA}}"}
    typed = {"entry.tls.key": PEM.replace("AAAA", "BBBB"), "entry.proxy": f"http://u:{KEY}@p:1"}
    assert editor.open("/integrations/a_example").save(typed).status == 200
    assert KEY not in editor.talcual.dump() and "BEGIN CERT" not in editor.talcual.dump()


def test_a_channels_secret_is_not_masked_in_a_tools_answer(deploy, world):
    talcual = deploy("channels: {main: {verify_token: internet}}")
    world.route("/api/customers/[^/]+/plan", {"name": "internet test-api-token-9f3c", "price": 1})
    run = run_of(editor := Editor(talcual), editor.open("/tools/plan"))
    assert "internet ••••••" in run["bubbles"][0]
    editor.open("/tools/plan").save(
        {"entry.reply.0.text": "{{name}}", "entry.examples": "mi fibra"}
    )
    editor.publish()
    assert talcual.customer().say("mi fibra") == ["internet ••••••"]


def test_publishing_warns_of_no_reply_and_of_a_failed_test(editor, world):
    world.route("/deuda", 401)
    page = imported(editor, f"{world.url}/deuda").save({"bots": "soporte"})
    assert "Secretos" in run_of(editor, page)["issues"]["entry.request.headers"][0]
    review = editor.open("/versions")
    assert "no tiene modelo" in review.text and "última prueba falló" in review.text
    assert review.soup.find("button", string="Publicar").has_attr("data-confirm")
    world.route("/deuda", {"Saldo Total": 1})
    page = page.save({"entry.reply.0.text": "{{result['Saldo Total']}}"})
    run_of(editor, page)
    assert not editor.open("/versions").soup.select(".alert-warning")


def test_a_missing_field_is_answered_with_those_that_exist(editor, world):
    world.route("/deuda", {"cuenta": {"saldo": 1}, "Saldo Total": 2})
    run = run_of(
        editor, imported(editor, f"{world.url}/deuda"), {"entry.reply.0.text": "{{saldo}}"}
    )
    assert '{{result.cuenta.saldo}}, {{result["Saldo Total"]}}' in run["issues"]["entry.reply"][1]


def test_a_templates_mistake_says_how_to_mend_it(editor):
    page = editor.open("/tools/saldo")
    for typed, advice in [
        ("{{result.Saldo Total | money}}", '{{result["Saldo Total"] | money}}'),
        ("{{Saldo Total}}", '{{result["Saldo Total"]}}'),
        ("{{a} y {{b}}", "Añade }}"),
        ("{% if a %}sí", "Añade {% endif %}"),
        ("{% for a in b %}{% if a %}{% endfor %}", "Añade {% endif %}"),
        ("sí{% endif %}", "no cierra nada"),
        ("{{ a + }}", "no se puede leer"),
    ]:
        assert advice in page.save({"entry.reply.0.text": typed}).beside("entry.reply.0.text")


def test_a_second_click_is_no_error(editor):
    for path, typed in [
        ("/tools/saldo", {"entry.request.headers": f"X-Api-Key: {KEY}"}),
        ("/tools/_new", {"name": "hola", "entry.reply.0.text": "Hola", "bots": "soporte"}),
    ]:
        page = editor.open(path)
        assert [page.save(typed).status for _ in range(2)] == [200, 200]
    page = choosing(editor, f"https://a.example/uno?zz={KEY}")
    for _ in range(2):
        page.press("Añadir al borrador")
    assert ("tools", "get_uno_2") not in editor.draft.entries
    page = editor.open("/versions")
    assert all("está publicada" in page.press("Publicar").text for _ in range(2))


def test_an_upload_outlasts_an_error(editor):
    file = io.BytesIO(b'{"item": [{"request": "{{url}}/pedidos"}]}'), "tienda.json"
    refused = editor.open("/import").press("Continuar", {"file": file})
    assert refused.status == 400 and "tienda.json" in refused.text
    assert "get_pedidos" in refused.press("Continuar", {"base_url": "https://a.example"}).text


@pytest.mark.parametrize("database_url", [None])
def test_examples_on_one_line_are_parted_at_commas(editor):
    for typed, examples in [
        ("mi saldo, debo 1,500; deuda", ["mi saldo", "debo 1,500", "deuda"]),
        ("hola, mi saldo\r\ndeuda", ["hola, mi saldo", "deuda"]),
    ]:
        editor.open("/tools/saldo").save({"entry.examples": typed})
        assert editor.draft.entries["tools", "saldo"]["examples"] == examples


def test_an_empty_server_opens_on_a_checklist(world, tmp_path, database_url, monkeypatch):
    names, folder = [*recipes.available()], Path(tmp_path, "recipes")
    monkeypatch.setattr(recipes, "FOLDER", folder)
    for name in names:
        (folder / name).mkdir(parents=True)
        (folder / name / "bot.yaml").write_text(
            "bots: {b: {tools: [hola]}}\ntools: {hola: {reply: Hola, direct: true}}"
        )
    with contextlib.closing(Deployment(world, tmp_path, database_url)) as talcual:
        editor = Editor(talcual)
        assert editor.client.get("/").location == "/studio/"
        page = editor.open("/")
        assert "0 de 5" in page.text and "Una tienda" in page.text
        assert "1 de 5" in page.press("Usar la receta shop").text
        run_of(editor, editor.open("/tools/hola"))
        editor.open("/channels/_new?type=telegram").save({"name": "t", "entry.bot_token": "1:a"})
        editor.publish()
        assert "4 de 5" in editor.open("/").text
        Editor(talcual, "beto")
        assert not editor.open("/").soup.find(id="checklist")
