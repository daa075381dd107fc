import contextlib
import io
from pathlib import Path

from bot.definition.versions import loading
from bot.definition.versions.publish import publish
from bot.store.content import versions
from tests.support.running.deployment import Deployment
from tests.support.users.studio import Editor

SAMPLES = Path(__file__).parents[2] / "support" / "samples"


def test_a_draft_reaches_customers_only_once_published_and_can_be_rolled_back(editor, talcual):
    (before,) = talcual.customer().say("saldo")
    editor.open("/tools/saldo").save({"entry.reply.0.text": "Nuevo"})
    assert talcual.customer().say("saldo") == [before]
    page = editor.open("/versions")
    assert "+reply: Nuevo" in page.text
    page.press("Publicar")
    assert talcual.customer().say("saldo") == ["Nuevo"]
    editor.open("/versions/1").press("Volver a esta versión")
    assert talcual.customer().say("saldo") == [before]
    assert [row.action for row in talcual.rows("audit") if row.action != "login"][-3:] == [
        "draft.edit",
        "version.publish",
        "version.restore",
    ]


def test_export_followed_by_apply_changes_nothing(editor, talcual):
    editor.open("/tools/saldo").save(
        {
            "entry.cost": "0.10",
            "entry.examples": "004417\r\nno\r\n😀 ¿y?",
            "entry.request.headers": "X-Api-Key: literal-key",
        }
    )
    editor.publish()
    text = editor.client.get("/studio/versions/2/export").text
    done = talcual.database.write(
        publish, talcual.services.vault, *loading.from_yaml(text), source="file", author="test"
    )
    assert (done.version, done.is_new) == (2, False)
    assert "literal-key" not in text


def test_two_editors_do_not_overwrite_each_other_unnoticed(editor, talcual):
    beto = Editor(talcual, "beto")
    his, other = beto.open("/tools/saldo"), beto.open("/tools/plan")
    editor.open("/tools/saldo").save({"entry.title": "De Ana"})
    review = editor.open("/versions")
    assert other.save({"entry.title": "Plan"}).status == 200
    refused = his.save({"entry.description": "De Beto"})
    assert (refused.status, refused.input("entry.description")) == (409, "De Beto")
    assert "ana lo cambió" in refused.text and "-title: De Ana" in refused.text
    assert editor.draft.entries["tools", "saldo"]["title"] == "De Ana"
    for button in ("Publicar", "Descartar todo"):
        assert "no se hizo nada" in review.press(button).text
    assert (editor.draft.version, len(editor.draft.changes)) == (1, 2)
    assert refused.save().status == 200


def test_a_file_applied_meanwhile_is_kept_and_a_clash_must_be_settled(editor, talcual):
    editor.open("/tools/saldo").save({"entry.title": "Del estudio"})
    talcual.publish("tools: {saldo: {title: Del archivo}, plan: {title: Otro plan}}")
    assert "Esto se publicó de nuevo después de editarse aquí" in editor.publish().text
    editor.open("/versions").press("Conservar la edición").press("Publicar")
    tools = talcual.services.catalog.live().definition.tools
    assert (tools["saldo"].title, tools["plan"].title) == ("Del estudio", "Otro plan")


def test_a_drafts_credential_is_never_stored_plain_and_replaces_no_live_one(editor, talcual, world):
    for key in ("first-key-value", "second-key-value"):
        editor.open("/tools/saldo").save({"entry.request.headers": f"X-Api-Key: {key}"})
        assert key not in talcual.dump()
        editor.publish() if key.startswith("first") else editor.open("/tools/saldo").ask(
            "test", {"phone": ""}
        )
    talcual.services.catalog.refresh()
    talcual.customer().say("saldo")
    assert world.hits("/balance")[-1].headers["X-Api-Key"] == "first-key-value"
    editor.open("/versions").press("Descartar")
    assert not editor.draft.changes


def test_trying_the_draft_leaves_the_live_version_alone(editor, talcual):
    editor.open("/tools/saldo").save({"entry.reply.0.text": "Nuevo"})
    for _ in range(2):
        assert (
            editor.client.post("/studio/versions/try", data={"bot": "soporte"}).location
            == "/chat?bot=soporte&version=2"
        )
    assert talcual.database.read(versions.newest).id == 1
    assert talcual.services.catalog.version(2).steps["saldo"].tool.reply[0].text == "Nuevo"


def test_chosen_operations_join_the_draft_under_free_names(editor, talcual):
    def bring(**typed):
        file = (io.BytesIO((SAMPLES / "billing.yaml").read_bytes()), "billing.yaml")
        return editor.open("/import").press("Continuar", {"file": file, **typed})

    page = bring()
    assert "receipt" in page.text and page.press("Añadir al borrador").status == 400
    page.press(
        "Añadir al borrador", {"tools": "getBalance", "secret.FACTURACION_KEY": "the-vendors-key"}
    )
    bring(base_url="https://other.example").press("Añadir al borrador", {"tools": "getBalance"})
    entries = editor.draft.entries
    assert ("tools", "post_payments") not in entries and "the-vendors-key" not in talcual.dump()
    assert entries["tools", "getBalance_2"]["integration"] == "facturacion_2"
    assert entries["integrations", "facturacion_2"]["headers"] == {
        "X-Api-Key": "{{FACTURACION_KEY_2}}"
    }
    assert "FACTURACION_KEY_2 no tiene valor" in editor.publish().text


def test_a_refused_import_keeps_its_text(editor):
    page = editor.open("/import")
    refused = page.press("Continuar", {"text": "curl 'https://a.example"})
    assert (
        "sin cerrar" in refused.beside("text")
        and refused.input("text") == "curl 'https://a.example"
    )
    assert "10 MB" in page.press(
        "Continuar", {"file": (io.BytesIO(b"x" * 10_000_001), "a.json")}
    ).beside("text")


def test_secrets_are_write_only_and_show_where_they_are_used(editor, talcual, world):
    page = editor.open("/secrets?name=API_TOKEN").press("Guardar", {"value": "a-new-token"})
    assert "integrations.api" in page.text and "a-new-token" not in page.html + talcual.dump()
    talcual.services.catalog.refresh()
    talcual.customer().say("saldo")
    assert world.hits("/customers")[-1].headers["Authorization"] == "Bearer a-new-token"
    refused = page.press("Guardar", {"name": "mal nombre", "value": "a-new-token"})
    assert "BILLING_TOKEN" in refused.beside("name") and "a-new-token" not in refused.html
    sealed = talcual.rows("secrets", name="API_TOKEN")[0].sealed
    page.press("Volver a cifrar con la primera clave")
    assert talcual.rows("secrets", name="API_TOKEN")[0].sealed != sealed
    editor.client.post("/studio/secrets/delete", data={"name": "API_TOKEN"})
    page.press("Guardar", {"name": "SPARE", "value": "unused"}).press("Eliminar")
    assert {"API_TOKEN", "SPARE"} & editor.draft.stored_secrets.keys() == {"API_TOKEN"}


def test_a_new_channels_token_becomes_a_secret(editor):
    editor.open("/channels/_new?type=telegram").save(
        {"name": "tg", "entry.bot_token": "123:abcdefgh"}
    )
    assert editor.draft.entries["channels", "tg"] == {
        "type": "telegram",
        "bot": "soporte",
        "bot_token": "{{TG_BOT_TOKEN}}",
    }


def test_from_nothing_to_a_published_bot(world, tmp_path, database_url):
    with contextlib.closing(Deployment(world, tmp_path, database_url)) as talcual:
        editor = Editor(talcual)
        for path in ("", "/bots", "/integrations", "/channels", "/secrets", "/teach", "/versions"):
            assert editor.open(path).status == 200
        world.route("/deuda", {"total": "12.50"})
        text = f"curl {world.url}/deuda -H 'X-Api-Key: the-vendors-key'"
        page = editor.open("/import").press("Continuar", {"text": text}).press("Añadir al borrador")
        typed = {"entry.reply.0.text": "Debes {{total}}", "entry.direct": "true"}
        url = page.ask("test", typed | {"phone": ""})["url"]
        talcual.settle()
        assert editor.client.get(url).json["bubbles"] == ["Debes 12.50"]
        page.save(typed)
        editor.open("/bots/_new").save({"name": "cobros", "entry.tools": "get_deuda"})
        assert "publicada" in editor.publish().text
        assert talcual.services.catalog.live().definition.bots["cobros"].tools == ["get_deuda"]
