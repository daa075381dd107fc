import os

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.definition.models import yaml_io
from bot.store.content.vault import new_key
from tests.support.businesses import sample
from tests.support.running.server import OURS

PHONE = ("--phone", "+52 55 0000 0101")


@pytest.fixture
def run(tmp_path, monkeypatch, world):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(OURS)]:
        monkeypatch.delenv(name)
    variables = sample.SECRETS | {"TALCUAL_PRIVATE_HOSTS": "127.0.0.1"}
    (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))

    def run(*arguments, fails=False, changes=None, **options):
        if changes is not None:
            (tmp_path / "bot.yaml").write_text(yaml_io.dump(sample.document(world, changes)))
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


def test_check_warns_of_a_samples_phone(run):
    tool = "tools: {deuda: {request: {url: 'https://a.example/d?tel=5215599887766'}}}"
    output = run("check", "bot.yaml", changes=tool)
    assert "tools.deuda: Warning: 5215599887766 looks like a sample's phone" in output
    assert "Warning" not in run("check", "bot.yaml", changes=tool.replace("5215599887766", "{{phone}}"))  # fmt: skip


def test_the_starter_answers_as_it_is_and_is_valid_uncommented(run, tmp_path):
    run("init")
    assert "already exists" in run("init", fails=True)
    run("apply", "bot.yaml")
    assert run("chat", input="hola\n1\n").endswith("de 9:00 a 18:00.\n")
    lines = (tmp_path / "bot.yaml").read_text().splitlines()[4:]
    (tmp_path / "all.yaml").write_text("\n".join(line.removeprefix("# ") for line in lines))
    assert "1 channel, 1 bot, 3 tools" in run("check", "all.yaml")
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700


def test_apply_shows_a_difference_and_export_changes_nothing(run, tmp_path):
    run("apply", "bot.yaml", changes="")
    shown = run("apply", "bot.yaml", changes="tools: {saldo: {title: Saldo}}")
    assert "+    title: Saldo" in shown and "version 2" in shown
    (tmp_path / "out.yaml").write_text(run("export"))
    assert "Version 2 stays" in run("apply", "out.yaml")


def test_a_wrong_definition_or_a_missing_secret_changes_nothing(run):
    assert "Unknown key" in run("apply", "bot.yaml", changes="bot: 1", fails=True)
    names = f"secrets: [{', '.join(sample.SECRETS)}, OTHER]"
    assert "line 6: secrets.4: OTHER has no value" in run(
        "apply", "bot.yaml", changes=names, fails=True
    )
    assert run("secrets", "list") == "" and "Nothing is published" in run("export", fails=True)
    run("secrets", "set", "OTHER", input="value\n")
    run("apply", "bot.yaml")
    assert "uses OTHER" in run("secrets", "delete", "OTHER", fails=True)


def test_a_literal_credential_becomes_a_secret(run, world, tmp_path):
    literal = "channels: {main: {app_secret: typed-1}}\nintegrations: {api: {headers: {Authorization: Bearer typed-2}}}"
    run("apply", "bot.yaml", changes=literal)
    assert "typed-" not in run("export") + run("tool", "run", "saldo", *PHONE)
    assert world.seen[0].headers["Authorization"] == "Bearer typed-2"
    assert not [path for path in (tmp_path / "data").iterdir() if b"typed-" in path.read_bytes()]


def test_the_chats_trace_says_why_a_tool_failed(run):
    run("apply", "bot.yaml", changes="tools: {saldo: {reply: '{{importe}}'}}")
    assert "'importe' is undefined" in run("chat", "--trace", *PHONE, input="saldo\n")


def test_keys_rotate(run):
    old, new = new_key(), new_key()
    run("apply", "bot.yaml", changes="", env={"TALCUAL_SECRET_KEY": old})
    assert "another key" in run("chat", fails=True, env={"TALCUAL_SECRET_KEY": new})
    run("secrets", "rotate", env={"TALCUAL_SECRET_KEY": f"{new},{old}"})
    assert sample.BALANCE in run("chat", *PHONE, input="saldo\n", env={"TALCUAL_SECRET_KEY": new})


def test_tool_run_shows_each_step_and_asks_before_a_write(run, world):
    run("apply", "bot.yaml", changes="")
    assert "Add --phone" in run("tool", "run", "saldo", fails=True)
    assert "detalle=VALUE" in run("tool", "run", "ticket", *PHONE, fails=True)
    assert "Add --yes" in run("tool", "run", "referencia", *PHONE, fails=True)
    assert not world.hits("/references")
    shown = run("tool", "run", "referencia", *PHONE, "--yes")
    assert "Authorization: Bearer ••••••" in shown and '"amount": 1249.50' in shown
    assert shown.endswith("Tu referencia es 93000012345678901234.\n")


def test_tool_run_takes_a_files_path(run, world, tmp_path):
    request = "{method: POST, url: 'http://WORLD/up', body: {data: '{{foto | base64}}'}}"
    tool = f"tools: {{subir: {{parameters: {{foto: {{type: file}}}}, request: {request}}}}}"
    world.route("/up", {})
    run("apply", "bot.yaml", changes=tool)
    assert "a.txt must be a file" in run("tool", "run", "subir", "foto=a.txt", fails=True)
    (tmp_path / "a.txt").write_text("hola")
    run("tool", "run", "subir", "foto=a.txt", "--yes")
    assert world.hits("/up")[0].json == {"data": "aG9sYQ=="}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"TALCUAL_WORKERS": "many"}, "TALCUAL_WORKERS"),
        ({"TALCUAL_SECRET_KEY": "short"}, "not a valid key"),
        ({"DATABASE_URL": "postgresql:///x"}, "TALCUAL_SECRET_KEY is required"),
        ({"DATABASE_URL": "mysql://x", "TALCUAL_SECRET_KEY": new_key()}, "must look like"),
        (
            {"DATABASE_URL": "postgres:///x?host=/nowhere", "TALCUAL_SECRET_KEY": new_key()},
            "cannot be used",
        ),
    ],
)
def test_a_wrong_setting_is_named(run, variables, expected):
    assert expected in run("migrate", fails=True, env=variables)


def test_knowledge_adds_what_it_can_and_names_what_it_cannot(run, tmp_path):
    run("apply", "bot.yaml", changes="")
    (tmp_path / "ayuda/.git").mkdir(parents=True)
    for name, text in {"a.md": "# Garantía\n12 meses", "b.pdf": "x", ".git/c.txt": "x"}.items():
        (tmp_path / "ayuda" / name).write_text(text)
    said = run("knowledge", "add", "ayuda", fails=True)
    assert "ayuda/b.pdf is damaged" in said and "1 added, 1 refused." in said
    assert run("knowledge", "list") == "ayuda/a.md\t1\n"
    assert "ayuda/a.md, Garantía (100%)\n12 meses" in run("knowledge", "search", "garantias")
    assert "Nothing was removed" in run("knowledge", "remove", "ayuda", "ayu", fails=True)
    assert run("knowledge", "remove", "ayuda/") == "removed\tayuda/a.md\n"
    assert run("knowledge", "search", "garantía") == "Nothing fits.\n"
