from importlib import resources

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.definition.models import yaml_io
from tests.support.businesses import sample

STUBS = """\
phone: "+52 55 0000 0101"
api:
  - {request: GET /customers, body: {results: [{id: C1, name: Ana}]}}
  - {request: GET /customers/*/balance, body: {amount: 1249.50}}
conversations:
"""


@pytest.fixture
def run(tmp_path, monkeypatch, world):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TALCUAL_PRIVATE_HOSTS", "127.0.0.1")
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/real.db")
    monkeypatch.setenv("OPENAI_API_KEY", "real-key")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{world.url}/model")

    def run(script="", changes="", command=("test", "tests.yaml")):
        (tmp_path / "bot.yaml").write_text(yaml_io.dump(sample.document(world, changes)))
        (tmp_path / "tests.yaml").write_text(script)
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert not world.seen and len(list(tmp_path.iterdir())) == 2
        return result.exit_code, result.output

    return run


def test_the_demo_passes_its_own_conversations_and_has_no_doubtful_example(run):
    demo = resources.files("bot.demo")
    code, output = run(command=("test", str(demo / "conversations.yaml")))
    assert code == 0 and output.endswith(" passed, 0 failed.\n"), output
    assert "Warning" not in run(command=("check", str(demo / "bot.yaml")))[1]


def test_a_difference_is_shown_with_its_line_and_the_rest_still_plays(run):
    code, output = run(
        STUBS
        + """\
  - name: wrong digit
    steps:
      - {say: qué opinas del clima}
      - {say: saldo, reply: "Ana, debes $1,294.50."}
  - {name: fine, steps: [{say: saldo, contains: "1,249.50", handoff: false}]}
"""
    )
    assert code == 1 and "tests.yaml:9: say: saldo" in output
    assert "- Ana, debes $1,294.50." in output and "+ Ana, debes $1,249.50." in output
    assert "ok   fine" in output and "1 passed, 1 failed." in output


@pytest.mark.parametrize(
    ("conversation", "said"),
    [
        ("steps: [{say: quiero pagar, handoff: false}]", "No stub answers POST"),
        ("steps: [{say: saldo, calls: GET /customers}]", "/api/customers/C1/balance"),
        ("steps: [{say: saldo, reply: []}]", "+ Ana, debes"),
        ("steps: [{say: saldo, handoff: true}]", "handoff:"),
        ("steps: [{say: hola, options: Otro}]", "+ Consultar saldo"),
        ("steps: [{tap: Otro, reply: x}]", "no such button"),
        ("steps: [{code: right, reply: x}]", "No code"),
        ("steps: [{say: saldo, contains: debes}], api: {request: GET /balance}", "Error in saldo"),
        (
            "steps: [{say: quiero pagar, calls: [GET /customers, GET /balance, {request: POST /references, body: {amount: 1249.5}}]}],"
            "api: {request: POST /references, body: {reference: 1}}",
            '- POST /references {"amount":1249.5}',
        ),
        (
            "steps: [{say: saldo, replay: x}]",
            "line 6: conversations.0.steps.0.replay: Unknown key. Did you mean reply?",
        ),
        ("steps: [{say: saldo, tap: x}]", "exactly one of"),
        ("steps: [{say: saldo}]", "expects nothing"),
        ("steps: [{say: saldo, reply: x}], bot: sporte", "Did you mean soporte?"),
        ("steps: [{say: saldo, reply: x}], api: {request: balance}", "Write a method"),
    ],
)
def test_each_kind_of_failure_is_named(run, conversation, said):
    code, output = run(f"{STUBS}  - {{name: one, {conversation}}}")
    assert code == 1 and said in output, output


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("", "has `conversations:`"),
        ("conversations: []", "no conversations"),
        ("conversations: [", "not valid YAML"),
        (
            "{definition: x.yaml, conversations: [{name: a, steps: [{say: a, reply: b}]}]}",
            "no x.yaml",
        ),
    ],
)
def test_a_file_that_cannot_be_played_says_why(run, script, said):
    code, output = run(script)
    assert code == 1 and said in output


def test_check_names_shared_confused_and_shadowed_examples(run):
    changes = (
        "tools: {plan: {examples: [SALDO, quiero ver mi contrato ya, baja, cuántos megas tengo]}}"
    )
    code, output = run(changes=changes, command=("check", "bot.yaml"))
    assert code == 0 and "megas" not in output
    assert 'tools.plan.examples.0: Warning: "SALDO" is also an example of saldo' in output
    assert '"quiero ver mi contrato ya" reads like the examples of contrato' in output
    assert '"baja" is the built-in command `opt_out`' in output


def test_an_accent_matches_however_it_was_composed(run):
    steps = "  - {name: a, steps: [{say: hola, contains: En que\u0301 te puedo}]}\n"
    assert run(STUBS + steps)[0] == 0


NOTICE = """
bots: {soporte: {on_form: aviso}}
tools:
  aviso:
    parameters: {piezas: {type: integer, required: true}}
    request: {url: "http://WORLD/notice"}
    reply: {text: "{{input.piezas}} {{state}}", buttons: {title: Saldo, tool: saldo}}
"""
READY = "api: {request: GET /notice, body: {state: listas}}"
RUN = "run: {tool: aviso, with: {piezas: 2}}"


@pytest.mark.parametrize(
    ("conversation", "said"),
    [
        (
            f"{READY}, steps: [{{{RUN}, reply: 2 listas}}, {{tap: Saldo, contains: debes}}]",
            "1 passed",
        ),
        (f"{READY}, steps: [{{form: {{piezas: 3}}, reply: 3 listas}}]", "1 passed"),
        (f"{READY}, steps: [{{{RUN}}}, {{tap: {{title: Saldo, under: x}}, reply: x}}]", "no such"),
        (f"{READY}, steps: [{{{RUN}, links: 'https://a.example'}}]", "links:"),
        (f"{READY}, steps: [{{{RUN}, files: a.png}}]", "files:"),
        (f"api: {{request: GET /notice}}, steps: [{{{RUN}, reply: []}}]", "ended as failed"),
        ("steps: [{run: {tool: aviso, with: {piezas: dos}}, reply: x}]", "piezas"),
        ("steps: [{run: avisos, reply: x}]", "There is no tool avisos"),
        ("steps: [{file: foto.jpg, reply: x}]", "There is no foto.jpg"),
        ("steps: [{location: {latitude: 91, longitude: 0}, reply: x}]", "latitude"),
        ("steps: [{say: asesor, handoff: cobranza}]", "- cobranza"),
    ],
)
def test_the_steps_of_a_journey(run, conversation, said):
    code, output = run(f"{STUBS}  - {{name: one, {conversation}}}", NOTICE)
    assert said in output and code == (said != "1 passed"), output
