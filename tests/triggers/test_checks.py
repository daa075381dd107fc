import pytest

from bot.definition.models.errors import DefinitionError
from bot.definition.versions import loading
from tests.support.businesses import sample
from tests.support.businesses.triggers import COMPLAINTS, merged

SALESFORCE = """
integrations:
  crm:
    uses: salesforce
    base_url: https://acme.example.com
    auth: {type: client_credentials, client_id: a, client_secret: b, token_url: "https://acme.example.com/t"}
tools:
  buscar: {uses: salesforce.soql_query}
"""
TASK = "tools: {clasificar: {auto_parameters: {%s}}}"
QUEJA = "triggers: {queja: {%s}}"
SCHEDULE = "triggers: {diario: {type: schedule, tool: archivar, with: {area: red}, %s}}"


def issues(world, changes):
    try:
        loading.checked(sample.document(world, merged(COMPLAINTS, changes)))
    except DefinitionError as wrong:
        return [(".".join(map(str, one.path)), str(one.message)) for one in wrong.issues]
    return []


@pytest.mark.parametrize(
    ("changes", "place", "words"),
    [
        (QUEJA % "secret: null", "queja.secret", "required"),
        (QUEJA % "secret: '{{NOPE}}'", "queja.secret", "NOPE"),
        (QUEJA % "cron: '* * * * *'", "queja.cron", "webhook trigger has none"),
        (QUEJA % "tool: clasifcar", "queja.tool", "clasificar"),
        (QUEJA % "channel: nope", "queja.channel", "no channel"),
        (QUEJA % "id: body.id", "queja.id", "Every event"),
        (QUEJA % "wiht: {}", "queja.wiht", "with"),
        (QUEJA % "with: {texto: null}", "queja.with", "Give texto"),
        (QUEJA % "with: {texto: '{{API_TOKEN}}'}", "queja.with.texto", "Secrets"),
        (QUEJA % "when: item.x", "queja.when", "item"),
        (QUEJA % "tool: saldo, with: null", "queja.phone", "required"),
        (SCHEDULE % "cron: '0 18 * *'", "diario.cron", "minute"),
        (SCHEDULE % "cron: '0 0 31 2 *'", "diario.cron", "minute"),
        (SCHEDULE % "cron: '0 1 * * *', each: incidencia", "diario.each", "read"),
        (TASK % "tools: [incidenca]", "auto_parameters.tools", "incidencia"),
        (TASK % "tools: ['{{texto}}']", "auto_parameters.tools", "no tool"),
        (TASK % "tools: [clasificar]", "auto_parameters.tools", "other tools"),
        (TASK % "prompt: '{{texto}} {{API_TOKEN}}'", "auto_parameters.prompt", "API_TOKEN"),
        (TASK % "returns: {area: {type: colour}}", "returns.area", "parameter"),
    ],
)
def test_a_mistake_is_named_where_it_is(world, changes, place, words):
    assert [1 for path, text in issues(world, changes) if path.endswith(place) and words in text]


@pytest.mark.parametrize("wiring", [QUEJA % "tool: buscar, with: null", TASK % "tools: [buscar]"])
def test_outside_text_cannot_reach_a_tool_that_chooses_records(world, wiring):
    assert not issues(world, SALESFORCE)
    found = issues(world, merged(SALESFORCE, wiring))
    assert any(path == "tools.buscar.auto_parameters" for path, _ in found)


def test_a_triggers_tool_must_be_tied_to_the_account_and_schedule_no_other(world):
    tool = """
    tools:
      ajeno:
        integration: api
        requires: cliente
        parameters: {numero: {required: true}}
        request: {url: "/contracts/{{numero}}"}
      luego: {uses: schedule_action}
    """
    assert not issues(world, tool)
    trigger = QUEJA % "tool: ajeno, phone: '{{body.p}}', with: {texto: null, numero: '{{body.n}}'}"
    assert [path for path, _ in issues(world, merged(tool, trigger))] == ["tools.ajeno.any_account"]
    assert "Pin its `tool`" in str(issues(world, merged(tool, QUEJA % "tool: luego, with: null")))
