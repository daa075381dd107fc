import hmac

import pytest

from tests.support.stand_ins.fake_services import Answer

pytestmark = pytest.mark.parametrize("database_url", [None])
HOOK = "http://localhost/webhooks/main"
GRAPH = r"/graph/v[\d.]+"


def refusal(code, message):
    return Answer({"error": {"code": code, "message": message}}, 400)


def subscribe(world, app="55", url=HOOK, field="messages"):
    apps = [{"whatsapp_business_api_data": {"id": app}}]
    world.route(rf"{GRAPH}/\d+/subscribed_apps", {"data": apps})
    own = {"object": "whatsapp_business_account", "callback_url": url, "fields": [{"name": field}]}
    world.route(f"{GRAPH}/55/subscriptions", {"data": [own]})


@pytest.fixture
def check(editor, world):
    def number(request):
        proof = hmac.digest(b"test-app-secret", b"test-graph-token", "sha256").hex()
        if request.headers["Authorization"] != "Bearer test-graph-token":
            return refusal(190, f"Malformed token {request.headers['Authorization']}")
        if request.query.get("appsecret_proof", proof) != proof:
            return refusal(100, "Invalid appsecret_proof provided in the API argument")
        health = {"entities": [{"entity_type": "WABA", "id": "9"}]}
        return {"verified_name": "Acme", "health_status": health}

    world.route(rf"{GRAPH}/\d+", number)
    world.route(f"{GRAPH}/app", {"id": "55"})
    subscribe(world)
    return lambda typed=(): editor.open("/channels/main").press("Comprobar la conexión", typed)


def test_each_credential_is_checked_as_it_is_typed(check, editor):
    assert "La conexión funciona" in check().text
    for field in ("entry.app_secret", "entry.access_token"):
        page = check({field: "typed-and-wrong"})
        assert "no está lista" in page.text and "Cópia" in page.beside(field)
        assert page.input(field) == "typed-and-wrong" and "typed-and-wrong" not in page.text
    assert not editor.draft.changes and "MAIN_APP_SECRET" not in editor.draft.stored_secrets


def test_a_gateway_that_takes_any_proof_does_not_vouch_for_the_secret(check, world):
    world.route(rf"{GRAPH}/\d+", {"verified_name": "Acme"})
    world.route(f"{GRAPH}/app", 404)
    text = check({"entry.app_secret": "wrong"}).text
    assert "funciona" not in text and "Es la clave" not in text


def test_a_page_of_html_is_no_connection(check, world):
    world.route(rf"{GRAPH}/\d+", Answer(b"<html>Hola</html>"))
    assert "no responde como la API" in check().beside("entry.api_url")


def test_the_subscription_is_checked(check, world):
    for change, words in [
        ({"app": "66"}, "/subscribed_apps"),
        ({"url": "https://old.example/hook"}, "https://old.example/hook"),
        ({"field": "calls"}, "`messages`"),
    ]:
        subscribe(world, **change)
        assert "no está lista" in (text := check().text) and words in text


@pytest.mark.parametrize("level", ["phone_number", "whatsapp_business_account"])
def test_an_address_that_overrides_the_apps_is_the_one_checked(check, world, level):
    def check_with(own, apps):
        subscribe(world, url=apps)
        routes = {"application": apps, level: own}
        world.route(rf"{GRAPH}/\d+", {"id": "1", "webhook_configuration": routes})
        return check({"entry.business_account_id": "9"}).text

    assert "La conexión funciona" in check_with(HOOK, "https://old.example")
    assert "no está lista" in (text := check_with("https://old.example", HOOK))
    assert "https://old.example" in text


def test_telegram_and_twilio_are_checked_before_they_are_saved(editor, world):
    def check(kind, **fields):
        typed = {f"entry.{key}": text for key, text in fields.items()}
        typed |= {"name": "c", "entry.api_url": f"{world.url}/p"}
        return editor.open(f"/channels/_new?type={kind}").press("Comprobar la conexión", typed)

    world.route("/p/bot.*/getMe", {"ok": True, "result": {"username": "acme_bot"}})
    world.route("/p/bot.*/getWebhookInfo", {"ok": True, "result": {"url": ""}})
    text = check("telegram", bot_token="1:a").text
    assert "@acme_bot" in text and "no tiene dirección" in text
    world.route(r"/p/.*/AC1\.json", {"status": "active", "friendly_name": "Acme"})
    world.route(r"/p/.*/IncomingPhoneNumbers\.json", {"incoming_phone_numbers": []})
    twilio = {"account_sid": "AC1", "auth_token": "t", "public_url": "https://a.example"}
    assert "no tiene ese número" in check("twilio", number="+525550001111", **twilio).beside(
        "entry.number"
    )


def test_the_page_says_how_the_last_webhook_was_signed(editor, talcual):
    assert "ningún webhook" in editor.open("/channels/main").text
    editor.client.post("/webhooks/main", data=b"{}")
    assert "mal firmado" in editor.open("/channels/main").text
    talcual.customer().say("hola")
    text = editor.open("/channels/main").text
    assert "bien firmado" in text and "mal firmado" not in text


def test_a_new_channel_is_whatsapp_with_help_and_a_verify_token(editor):
    assert editor.open("/channels").soup.select_one("[name=type] option").text == "whatsapp"
    for kind in ("twilio", "telegram", "whatsapp"):
        page = editor.open(f"/channels/_new?type={kind}")
        assert all(field.select(".form-text") for field in page.soup.select(".field"))
    token = page.input("entry.verify_token")
    typed = {f"entry.{key}": "7" for key in ("phone_number_id", "access_token", "app_secret")}
    page = page.save(typed | {"name": "wa"})
    assert page.soup.find(id="verify")["value"] == token and token not in editor.talcual.dump()
    assert "test-verify-token" not in editor.open("/channels/main").html
