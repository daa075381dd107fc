import pytest

from bot.definition import builtins
from bot.definition.models import yaml_io
from bot.definition.models.errors import DefinitionError
from bot.definition.models.tools import Tool
from bot.definition.versions import loading
from tests.support.businesses.integrations import examples

OURS = ("salesforce", "gmail", "calendar", "jira", "web_search")


def issues(changes):
    try:
        loading.checked(builtins.merged(examples(), yaml_io.Document(changes).data))
    except DefinitionError as wrong:
        return str(wrong)
    return ""


def for_customers(uses, pins, more=""):
    integration = "crm_clientes" if uses.startswith("salesforce") else "jira"
    tool = f"{{uses: {uses}, integration: {integration}, auto_parameters: {{{pins}}}, {more}}}"
    return issues(f"{{tools: {{nueva: {tool}}}, bots: {{atencion: {{tools: nueva}}}}}}")


def test_the_manual_has_an_example_of_every_built_in():
    used = {tool.get("uses") for tool in examples()["tools"].values()}
    assert {name for name in builtins.names() if builtins.family_of(name) in OURS} <= used


@pytest.mark.parametrize("language", ["es", "pt", "en", "fr"])
def test_every_built_in_has_its_words_in_every_language(language):
    assert all(Tool(**builtins.find(name, language).tool).title for name in builtins.names())


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ("tools: {x: {uses: gmail.serch}}", "Did you mean gmail.search?"),
        ("tools: {x: {uses: gmail._get}}", "There is no built-in"),
        ("tools: {x: {uses: ../texts}}", "There is no built-in"),
        (
            "tools: {x: {uses: salesforce.get_record}}",
            "Name an integration that has `uses: salesforce`",
        ),
        ("tools: {buscar_correo: {integration: erp}}", "`uses: gmail`"),
        ("tools: {crear: {effect: read}}", "is a write"),
        ("tools: {crear: {request: {url: /other}}}", "makes its own request"),
        ("tools: {leer_correo: {request: {retries: 1}}}", "takes no request"),
        ("tools: {crear: {auto_parameters: {objet: Case}}}", "Did you mean object?"),
        ("tools: {crear: {auto_parameters: {object: a b}}}", "must match"),
        ("tools: {x: {uses: salesforce.soql_template, integration: crm}}", "needs `soql`"),
        ("tools: {crear: {integration: crm_clientes}}", "with their own rights"),
        ("tools: {mis_casos: {integration: crm}}", "crm is per person"),
        ("tools: {pagos: {request: {url: 'https://other.example.com/x'}}}", "stay on its base_url"),
        ("tools: {pagos: {effect: write}}", "Only a read has pages"),
        ("integrations: {x: {uses: salesfroce}}", "Did you mean salesforce?"),
        ("integrations: {x: {uses: jira}}", "integrations.x.base_url"),
        (
            "integrations: {x: {auth: {type: basic, username: a}}}",
            "auth.password: The type basic needs",
        ),
        ("integrations: {erp: {auth: {key: '{{NOPE}}'}}}", "Nothing is called NOPE"),
        (
            "integrations: {banco: {auth: {token_url: 'https://{{BANK_SECRET}}/t'}}}",
            "no placeholder",
        ),
        ("integrations: {banco: {auth: {per_person: true}}}", "Only authorization_code"),
        (
            "channels: {m: {type: whatsapp, bot: ventas, phone_number_id: 1, access_token: a, app_secret: a, verify_token: a}}",
            "no channel may reach it",
        ),
        (
            "tools: {mis_casos: {requires: [mi_contacto, contar]}}",
            "tools.contar.auto_parameters: atencion serves customers",
        ),
        ("bots: {clientes: {tools: leer_correo}}", "cannot be confined"),
    ],
)
def test_issues(changes, said):
    assert said in issues(changes)


def test_an_author_may_tune_a_built_in():
    assert not issues(
        "tools: {crear: {request: {timeout_ms: 30000}, parameters: {object: {enum: [Case]}}}}"
    )


WORDS = "parameters: {x: {}}, requires: mi_contacto"
OWN = "requires: mi_contacto"
COUNT = "salesforce.count_records"


@pytest.mark.parametrize(
    ("uses", "pins", "more", "is_confined"),
    [
        (
            COUNT,
            "object: Case, filters: [{field: A, value: '{{customer.Id}}'}, {field: B, value: '{{x}}'}]",
            WORDS,
            True,
        ),
        (COUNT, "object: Case, filters: [{field: A, value: '{{mi_contacto.Id}}'}]", OWN, True),
        (
            COUNT,
            "object: Case, filters: [{field: A, value: '{{mi_contacto.Id}}'}]",
            f"{OWN}, verification: none",
            True,
        ),
        (COUNT, "object: Case", "", False),
        (COUNT, "filters: [{field: A, value: '{{phone}}'}]", "", False),
        (COUNT, "object: Case, filters: [{field: A, value: fixed}]", "", False),
        (COUNT, "object: Case, filters: [{field: A, value: '{{x}}'}]", WORDS, False),
        (COUNT, "object: Case, filters: [{field: A, op: '!=', value: '{{phone}}'}]", "", False),
        (COUNT, "object: Case, filters: [{field: '{{x}}', value: '{{phone}}'}]", WORDS, False),
        (
            COUNT,
            "object: Case, filters: [{field: A, value: '{{phone | default(x)}}'}]",
            WORDS,
            False,
        ),
        (COUNT, "object: Case, filters: [{field: A, value: '{{x or phone}}'}]", WORDS, False),
        (
            "salesforce.get_record",
            "object: Contact, id: '{{customer.Id}}', fields: [Name]",
            "",
            True,
        ),
        ("salesforce.get_record", "object: Contact, id: '{{customer.Id}}'", "", False),
        (
            "salesforce.update_record",
            "object: Contact, id: '{{customer.Id}}', values: {Email: '{{x}}'}",
            WORDS,
            True,
        ),
        (
            "salesforce.update_record",
            "object: Contact, id: '{{customer.Id}}', values: {AccountId: '{{x}}'}",
            WORDS,
            False,
        ),
        (
            "salesforce.update_record",
            "object: Contact, id: '{{customer.Id}}', values: '{{x}}'",
            WORDS,
            False,
        ),
        ("salesforce.send_email", "to: '{{customer.Email}}', cc: null", "", True),
        ("salesforce.send_email", "to: ['{{customer.Email}}', '{{x}}'], cc: null", WORDS, False),
        ("salesforce.describe_object", "object: Case", "", True),
        ("jira.create", "project: OPS, type: null, labels: ['t{{phone}}']", "", True),
        ("jira.create", "project: OPS, type: null, labels: [web]", "", False),
    ],
)
def test_confinement(uses, pins, more, is_confined):
    said = for_customers(uses, pins, more)
    assert (said == "") if is_confined else ("serves customers" in said)


@pytest.mark.parametrize(
    ("where", "is_confined"),
    [
        ("WHERE A = {{phone}}", True),
        ("where (B = {{x}} or C = 'or') and A = '{{phone}}' ORDER BY B", True),
        ("WHERE A = {{phone}} OR B = {{x}}", False),
        ("WHERE NOT A = {{phone}}", False),
        ("WHERE A != {{phone}}", False),
        ("WHERE A LIKE '%{{phone}}'", False),
        ("WHERE (A = {{phone}} OR B = 1)", False),
        ("WHERE B NOT IN (SELECT B FROM C WHERE A = {{phone}})", False),
        ("WHERE B = 1 {% if x %} AND A = {{phone}} {% endif %}", False),
        ("WHERE A = {{x}}", False),
    ],
)
def test_confinement_of_a_template(where, is_confined):
    said = for_customers(
        "salesforce.soql_template",
        f'soql: "SELECT Id FROM Case {where}"',
        "parameters: {x: {}}, confirm: '{{x}}'",
    )
    assert (said == "") if is_confined else ("serves customers" in said)


def test_a_look_up_by_the_customers_words_does_not_confine():
    lookup = (
        "buscar: {parameters: {n: {}}, request: {url: 'https://example.com/{{n}}?p={{phone}}'}}"
    )
    tool = "{uses: salesforce.delete_record, integration: crm_clientes, requires: buscar, auto_parameters: {object: Case, id: '{{buscar.id}}'}}"
    assert "Pin id" in issues(
        f"{{tools: {{{lookup}, nueva: {tool}}}, bots: {{atencion: {{tools: nueva}}}}}}"
    )


def test_the_inbox_gets_salesforce_on_the_agents_own_connection_or_confined():
    tool = "tools: {nueva: {uses: salesforce.get_record, for_agents: true, %s}}"
    own = "requires: mi_contacto, auto_parameters: {object: Contact, id: '{{mi_contacto.Id}}', fields: null}"
    assert "Agents would use a shared" in issues(tool % "integration: crm_clientes")
    assert not issues(tool % "integration: crm")
    assert not issues(tool % f"integration: crm_clientes, {own}")


def test_a_customer_cannot_name_a_related_record_by_its_external_id():
    values = "{Phone: '{{phone}}', Account: {Contract__c: '{{x}}'}}"
    pins, more = f"object: Case, values: {values}", "parameters: {x: {}}"
    assert "could choose values" in for_customers("salesforce.create_record", pins, more)
