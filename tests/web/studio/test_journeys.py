"""The studio's inputs for journeys and teams, and a bot's map."""

import pytest
from werkzeug.datastructures import MultiDict

from bot import jsontext, recipes
from bot.definition.models.yaml_io import Document
from bot.definition.runtime.texts import BUILT_IN
from bot.definition.versions import drafts
from bot.web.console.studio import section
from bot.web.console.studio.forms.form import Form, schema_of
from tests.dialogue.test_journeys import GYM
from tests.support.users.agents import TEAMS
from tests.support.users.studio import Editor

pytestmark = pytest.mark.parametrize("database_url", [None])
ODD = """
tools:
  raro:
    request: {url: "https://a.example"}
    choose: "{{name}}"
    handoff: true
    next: {tool: aviso}
    reply:
      - null
      - {text: Hola, buttons: {title: Ir, tool: mover, with: {id: 7}}}
      - {template: aviso, header: "{{name}}", buttons: [{title: Copiar, code: "004"}]}
      - {template: aviso, header: {file: "https://a.example/f.pdf"}}
      - {text: Sí, buttons: {title: Ir, tool: queja, with: {detalle: '"citado"'}}}
  otro:
    parameters: {foto: {type: file, accept: IMAGE}}
    request: {url: "https://a.example"}
    choose: {label: "{{name}}", remember: false}
    reply: {text: Hola}
    handoff: false
"""


@pytest.fixture
def editor(deploy):
    return Editor(deploy(GYM + TEAMS))


def row(name, number, **typed):
    return {name: [number]} | {f"{name}.{number}.{key}": text for key, text in typed.items()}


@pytest.mark.parametrize("more", [ODD, *(one.read_text() for one in recipes.FOLDER.glob("*/bot.yaml"))], ids=len)  # fmt: skip
def test_a_form_gives_back_all_that_was_not_touched(editor, more):
    written = drafts.entries_of(Document(more).data) | (editor.draft.entries if more is ODD else {})
    services = editor.talcual.services
    services.database.write(drafts.edit, services.vault, written, {}, "ana")
    before = editor.draft.entries
    for part, name in (key for key in written if key[0] in ("tools", "bots", "teams", "triggers")):
        typed = {"entry.title": "Otro"} if part in ("tools", "teams") else {}
        page = editor.open(f"/{part}/{name}").save(typed)
        assert page.status == 200, page.soup.select(".issues > *")
        assert part != "tools" or not page.ask("insight")["issues"], name
        expected = before[part, name] | ({"title": "Otro"} if typed else {})
        assert jsontext.dumps(editor.draft.entries[part, name]) == jsontext.dumps(expected)


def test_each_key_is_typed_with_no_yaml(editor):
    typed = {
        "name": "nueva",
        "entry.request.url": "https://a.example",
        "entry.choose.label": "{{name}}",
        "entry.choose.ask": "¿Cuál?",
        "entry.choose.remember": "true",
        "entry.handoff": "cobranza",
        "entry.reply": [0, 5],
        "entry.reply.0.text": "{{item.name}}",
        "entry.reply.0.each": "result.classes",
        "entry.reply.5.template": "aviso",
        "entry.reply.5.header.text": "{{name}}",
        **row(
            "entry.reply.0.buttons", 9, title="Ir", tool="mover", **{"with": 'id: "{{item.id}}"'}
        ),
        **row(
            "entry.next", 9, when="result.down", tool="queja", **{"with": "detalle: a: {{name}}"}
        ),
        "entry.parameters": [1, 2],
        "entry.parameters.1": "dia",
        "entry.parameters.1.type": "date",
        "entry.parameters.1.min": "0",
        "entry.parameters.2": "foto",
        "entry.parameters.2.type": "file",
        "entry.parameters.2.when": "dia",
        "entry.parameters.2.accept": ["image", "pdf"],
        "entry.parameters.2.max_mb": "2",
    }
    page = editor.open("/tools/_new").save(typed)
    assert page.status == 200, page.soup.select(".issues > *")
    assert editor.draft.entries["tools", "nueva"] == {
        "parameters": {
            "dia": {"type": "date", "min": "0"},
            "foto": {"type": "file", "when": "dia", "accept": ["image", "pdf"], "max_mb": 2},
        },
        "request": {"url": "https://a.example"},
        "choose": {"label": "{{name}}", "ask": "¿Cuál?", "remember": True},
        "reply": [
            {
                "text": "{{item.name}}",
                "buttons": [{"with": {"id": "{{item.id}}"}, "title": "Ir", "tool": "mover"}],
                "each": "result.classes",
            },
            {"template": "aviso", "header": "{{name}}"},
        ],
        "next": [{"when": "result.down", "with": {"detalle": "a: {{name}}"}, "tool": "queja"}],
        "handoff": "cobranza",
    }
    for handoff, stored in (("true", True), ("false", None)):
        page = page.save({"entry.handoff": handoff})
        assert editor.draft.entries["tools", "nueva"].get("handoff") is stored


def test_a_short_form_grows_and_shrinks(database_url):
    def edited(stored, typed):
        changes = {"entry.choose": {"short": "label"}}
        return Form(schema_of("tools"), {"choose": stored}, MultiDict(typed), changes).value

    assert edited("a", {"entry.choose.ask": "b"}) == {"choose": {"label": "a", "ask": "b"}}
    assert edited({"label": "a", "ask": "b"}, {"entry.choose.ask": ""}) == {"choose": "a"}
    assert edited("a", {"entry.choose.label": ""}) == {}


def test_a_mistake_stands_beside_its_button(editor):
    page, button = editor.open("/tools/recordatorio"), "entry.reply.0.buttons.1"
    for name, text, cause in [
        (f"{button}.title", "Cambiarla para otro día mejor", "de 1 a 20"),
        (f"{button}.title", "", "obligatorio"),
        (f"{button}.with", "di: 1", "mover no tiene ese parámetro"),
    ]:
        refused = page.save({name: text})
        assert cause in refused.beside(name).lower() and refused.input(name) == text


def test_links_follow_a_rename_and_stand_in_the_way_of_deleting(editor):
    tool = editor.open("/tools/_new").save({"name": "uno", "entry.reply.0.text": "Hola"})
    tool = tool.save(row("entry.reply.0.buttons", 0, title="Otra vez", tool="uno"))
    team = editor.open("/teams/_new").save({"name": "ventas", "entry.members": "eva\nluz"})
    editor.open("/tools/aviso").save(row("entry.next", 0, tool="uno") | {"entry.handoff": "ventas"})
    editor.open("/tools/recordatorio").save({"entry.reply.0.buttons.1.tool": "uno", "entry.reply.0.buttons.1.with": ""})  # fmt: skip
    editor.open("/bots/soporte").save({"entry.on_order": "uno"})
    tool, team = tool.save({"name": "dos"}), team.save({"name": "tienda"})
    entries = editor.draft.entries
    assert '"uno"' not in jsontext.dumps(list(entries.values())) and not drafts.issues_in(entries)
    assert entries["tools", "aviso"]["handoff"] == "tienda"
    assert entries["teams", "tienda"] == {"members": ["eva", "luz"]}
    refusal = tool.press("Eliminar").soup.select_one("[role=alert]").text
    assert all(name in refusal for name in ("aviso", "recordatorio", "soporte"))
    assert "aviso" in team.press("Eliminar").soup.select_one("[role=alert]").text
    assert editor.draft.entries == entries


def test_every_kind_of_use_is_named_on_deleting_and_follows_a_rename(editor):
    says, asks = {"reply": "Hola"}, {"request": {"url": "https://a.example"}}
    task = {"uses": "model.task", "auto_parameters": {"prompt": "Hazlo", "tools": ["uno"]}}
    later = {"uses": "schedule_action", "auto_parameters": {"tool": "uno"}}
    users = {
        "tools/requiere": says | {"requires": "uno"},
        "tools/boton": {"reply": [{"text": "a", "buttons": [{"title": "b", "tool": "uno"}]}]},
        "tools/sigue": says | {"next": [{"tool": "uno"}]},
        "tools/tarea": task,
        "tools/luego": later,
        "bots/verifica": {"verify_with": ["uno"]},
        "bots/carrito": {"on_order": "uno"},
        "bots/formulario": {"on_form": "uno"},
        "triggers/gancho": {"type": "webhook", "secret": "s" * 32, "tool": "uno"},
    }
    for path, entry in ({"tools/uno": asks | says | {"grants": "identified"}} | users).items():
        part, name = path.split("/")
        typed = {"name": name, "entry:yaml": jsontext.dumps(entry)}
        assert editor.open(f"/{part}/_new").save(typed).status == 200, path
    tool = editor.open("/tools/uno").save({"name": "dos"})
    assert '"uno"' not in jsontext.dumps(list(editor.draft.entries.values()))
    refusal = tool.press("Eliminar").soup.select_one("[role=alert]").text
    assert "dos se usa en" in refusal and ("tools", "dos") in editor.draft.entries
    assert [path for path in users if path.split("/")[1] not in refusal] == []


def test_a_test_run_shows_buttons_and_what_comes_next(editor, world):
    def run(tool, typed=()):
        url = editor.open(f"/tools/{tool}").ask("test", typed)["url"]
        editor.talcual.settle()
        return editor.client.get(url).json

    world.route("/gym/status", {"down": False})
    world.route("/gym/classes", [{"id": 1, "name": "Box", "free": True}])
    assert run("clases")["buttons"] == [
        [],
        [["Inscribirme", "inscribir (id: 1)"], ["Ver más", "https://gym.example/c?name=Box"]],
    ]
    fault = run("falla")
    assert fault["afterwards"].endswith("empieza: queja") and not fault["note"]
    assert "equipo cobranza" in run("queja", {"value.detalle": "x"})["afterwards"]
    assert not world.sent and not editor.talcual.rows("handoffs")


def test_the_map_draws_what_leads_where_and_what_is_out_of_reach(editor):
    def branches(page, tool):
        steps = (
            page.soup.find(id=f"tool-{tool}").find_parent("li").select(":scope > ul > li > .step")
        )
        return [" ".join(step.text.split()) for step in steps]

    page = editor.open("/bots/soporte/map")
    assert branches(page, "falla") == ["después si estado.down aviso", "después queja"]
    assert branches(page, "queja")[0] == "pasa a cobranza"
    assert branches(page, "clases")[0].startswith("Inscribirme si item.free inscribir")
    unreached = {one["id"] for one in page.soup.select("#unreached .node[id]")}
    assert {"tool-recordatorio", "tool-asistir", "tool-mover"} <= unreached
    assert not {"tool-estado", "tool-comprar", "tool-aviso"} & unreached
    assert editor.open("/bots/nadie/map").status == 404
    typed = {"entry.type": "closed", "entry.tool": "recordatorio", "entry.with": "id: 7"}
    assert editor.open("/triggers/_new").save(typed | {"name": "al_cerrar"}).status == 200
    page = editor.open("/bots/soporte/map")
    assert page.soup.select("#triggered #tool-mover") and "al_cerrar recordatorio" in page.text


def test_a_long_circle_is_drawn_whole_and_once(editor):
    steps = {
        ("tools", f"p{n}"): {"reply": {"text": "a", "buttons": {"title": "b", "tool": f"p{(n + 1) % 300}"}}}
        for n in range(300)
    }  # fmt: skip
    services = editor.talcual.services
    services.database.write(drafts.edit, services.vault, steps, {}, "ana")
    drawn = [one["id"] for one in editor.open("/bots/soporte/map").soup.select("[id^=tool-p]")]
    assert sorted(one for one in drawn if one[6].isdigit()) == sorted(f"tool-{n}" for _, n in steps)


def test_every_text_of_a_bot_has_a_label(database_url):
    assert {f"f_texts_{key}" for key in BUILT_IN} - set(section.catalog.ids) == set()


def test_a_short_portal_secret_is_not_published(editor):
    typed = {"name": "sitio", "entry.sites": "a.com", "entry.portal_secret": "x" * 31}
    page = editor.open("/channels/_new?type=web").save(typed)
    assert "32 caracteres al azar" in editor.publish().text and editor.draft.changes
    page.save({"entry.portal_secret": "x" * 32})
    editor.publish()
    assert not editor.draft.changes
