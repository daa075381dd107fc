"""What release 0.1.0 stored opens today, and each thing in it goes on.

These tests use only webhooks, the stand-ins, the command line, the console and the API.
"""

import contextlib
import gzip
import json
from pathlib import Path

import psycopg
import pytest
from bs4 import BeautifulSoup

from bot.store.content.vault import new_key
from tests.support.businesses.sample import BALANCE, PIN, SECRETS
from tests.support.running.deployment import KEY, Deployment
from tests.support.stand_ins.oauth import Provider
from tests.upgrade.outside import HOST, command_line, log_in, resolve_host

STORED = Path(__file__).with_name("0.1.0")
CANCELLED, TICKET = "Servicio cancelado. Folio B-77.", "Ticket T-501 abierto."
HOUR = 3600


def arriving(*ways):
    """`migrated` opens the database itself. `restored` and `resumed` load its backup."""
    return pytest.mark.parametrize("arrival", ways)


@pytest.fixture(params=["migrated", "restored"])
def arrival(request):
    return request.param


@pytest.fixture
def source(arrival, database_url):
    """A database opens on its own engine, and a backup on the other one."""
    return STORED / ("postgresql" if bool(database_url) == (arrival == "migrated") else "sqlite")


@pytest.fixture
def notes(source):
    """What the world outside remembers: phones, buttons, tokens and addresses."""
    return json.loads((source / "notes.json").read_text())


@pytest.fixture
def cli(tmp_path, database_url):
    return command_line(tmp_path, database_url)


@pytest.fixture
def talcual(arrival, source, notes, cli, world, tmp_path, database_url, clock, monkeypatch):
    clock.set(notes["made_at"] + 60)
    resolve_host(monkeypatch, world)
    if arrival == "migrated":
        put_database(source, tmp_path / "data", database_url)
        cli("migrate")
    else:
        cli("restore", source / "backup.zip", *["--resume"] * (arrival == "resumed"))
    clock.skip(60)
    with contextlib.closing(Deployment(world, tmp_path, database_url, private_hosts=HOST)) as one:
        one.settle()
        yield one


def put_database(source, data_dir, database_url):
    if database_url:
        with psycopg.connect(database_url) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            connection.execute(gzip.decompress((source / "dump.sql.gz").read_bytes()))
    else:
        data_dir.mkdir()
        content = gzip.decompress((source / "talcual.db.gz").read_bytes())
        (data_dir / "talcual.db").write_bytes(content)


@pytest.fixture
def customer(talcual, notes):
    """`customer(name)`: one of those in `make.py`, with the `offer` of buttons in their chat."""

    def customer(name):
        known = notes["customers"][name]
        one = talcual.customer(phone=known["phone"], user_id=known["user_id"])
        one.offer, one.number = known["offer"], known["conversation"]
        return one

    return customer


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def submit(client, form, button, **more):
    fields = {one["name"]: one["value"] for one in form.select("input[type=hidden]")}
    pressed = form.select_one(button)
    return client.post(form["action"], data=fields | {pressed["name"]: pressed["value"]} | more)


def press_in_inbox(talcual, customer, move):
    eva = log_in(talcual, "eva")
    parts = eva.get("/inbox/live", query_string={"open": customer.number}).json["parts"]
    page, button = BeautifulSoup("".join(parts.values()), "html.parser"), f"button[value={move}]"
    assert submit(eva, page.select_one(button).find_parent("form"), button).status_code == 204
    talcual.settle()


def press_in_dead_letters(talcual, customer, button, **more):
    olga = log_in(talcual, "olga")
    page = BeautifulSoup(olga.get("/ops/letters").text, "html.parser")
    (row,) = [row for row in page("tr") if customer.phone in row.text]
    assert submit(olga, row.form, button, **more).status_code == 302
    talcual.settle()


@arriving("migrated", "resumed")
def test_an_open_card_is_confirmed_once(customer, world):
    for count, name in enumerate(("card", "parked_card"), 1):
        ana = customer(name)
        assert CANCELLED in ana.tap("Confirmar", ana.offer)
        ana.tap("Confirmar", ana.offer)
        assert len(world.hits("/cancellation")) == count
        assert ana.phone in world.hits("/cancellation")[-1].path


@arriving("migrated")
def test_an_open_card_takes_a_typed_yes(customer):
    assert customer("card").say("sí") == [CANCELLED]


@arriving("restored")
def test_a_restored_card_runs_nothing_and_can_be_asked_for_again(customer, world):
    for name in ("card", "parked_card"):
        ana = customer(name)
        assert ana.tap("Confirmar", ana.offer) and not world.hits("/cancellation")
    ana.say("quiero cancelar el servicio")
    assert CANCELLED in ana.tap("Confirmar")


def test_open_questions_take_their_answers(customer, world, arrival):
    ana = customer("question")
    ana.say("luz roja")
    if arrival == "restored":  # it may have been done since the backup
        assert not world.hits("/tickets")
        ana.tap("Confirmar")
    assert ana.heard[-1] == TICKET
    assert world.hits("/tickets")[0].json == {"detalle": "luz roja"}

    world.route(".*/visits", {"folio": "V-3"})
    luis = customer("parked_question")
    luis.say("06700")
    if "Confirmar" in luis.options:  # a late answer may get a card first
        luis.tap("Confirmar")
    assert luis.heard[-1] == "Visita V-3 pedida."
    assert world.hits("/visits")[0].json == {"calle": "Sonora 120", "codigo_postal": "06700"}

    ana = customer("choice")
    assert ana.tap("Casa Sur", ana.offer) == ["Plan Fibra 300 en Sur."]


def test_a_level_holds_until_it_lapses(customer, clock):
    ana = customer("verified")
    assert ana.say("quiero ver mi contrato") == [f"Contrato de C{ana.phone}."]
    clock.skip(HOUR)
    assert "¿Cuál es tu PIN?" in ana.say("quiero ver mi contrato")[-1]


def test_a_pin_that_was_asked_for_verifies_and_stays_secret(customer, cli):
    ana = customer("asked_for_pin")
    assert ana.say(PIN) == [f"Contrato de C{ana.phone}."]
    assert f'"{PIN}"' not in cli("customer", "export", ana.phone)


def test_agents_approve_a_request_and_send_a_finished_run(talcual, customer, world):
    ana, luis = customer("awaits_agent"), customer("agents_run")
    press_in_inbox(talcual, ana, "approve")
    assert ana.heard == ["Tu referencia es 93000012345678901234."]
    assert [one.body for one in world.hits("/references")] == [b'{"amount":1249.50}']

    world.route(".*/balance", 500)
    press_in_inbox(talcual, luis, "send")
    assert luis.heard == [BALANCE]


def test_schedules_come_once_at_their_time(talcual, customer, world, clock):
    ana, luis = customer("reminder"), customer("scheduled_write")
    for hours in range(1, 5):
        clock.skip(HOUR)
        talcual.settle()
        assert ["pagar el recibo" in text for text in ana.heard] == [True] * (hours >= 2)
        assert luis.heard == [CANCELLED] * (hours >= 3)
    assert len(world.hits("/cancellation")) == 1


def test_an_unknown_write_blocks_its_tool_until_it_is_settled(talcual, customer, world):
    def report():
        eva.post(f"/inbox/{ana.number}/owner", data={"move": "return"})
        ana.say("quiero reportar una falla")
        return ana.say("otra luz")

    ana = customer("unknown_write")
    eva = log_in(talcual, "eva")
    report()
    assert ana.heard and not world.hits("/tickets")
    press_in_dead_letters(talcual, ana, "button[value=not_done]")
    assert report() == [TICKET]


def test_a_failed_turn_is_replayed_without_repeating_its_write(talcual, customer, world):
    for writes, name in enumerate(("failed_after_write", "failed_before_write")):
        ana = customer(name)
        press_in_dead_letters(talcual, ana, "button[name=id]")
        assert (ana.heard, len(world.hits("/cancellation"))) == ([CANCELLED], writes)


@arriving("migrated", "resumed")
def test_a_waiting_message_is_answered_and_an_answered_one_is_not(talcual, customer, notes):
    talcual.deliver(notes["answered_webhook"])
    talcual.settle()
    assert (customer("unanswered").heard, customer("answered").heard) == ([BALANCE], [])


def test_history_and_opt_outs_are_whole(talcual, notes, cli):
    for known in notes["customers"].values():
        path = f"/api/v1/conversations/{known['conversation']}/messages"
        listed = talcual.http.get(path, headers=bearer(notes["key"])).json["data"]
        assert set(known["heard"]) <= {one["text"] for one in listed}
    exported = json.loads(cli("customer", "export", notes["customers"]["opted_out"]["phone"]))
    assert exported["conversations"][0]["opted_out"] is True


def test_the_consoles_chats_and_tests_go_on(talcual, notes, world, arrival):
    ada, eva = log_in(talcual, "ada"), log_in(talcual, "eva")
    for client, path, folio in ((eva, notes["staff_chat"], 501), (ada, notes["draft_chat"], 502)):
        client.post(path, json={"id": "second", "text": "sin señal"})
        talcual.settle()
        if arrival == "restored":
            confirm = client.get(path).json["messages"][-1]["options"][0]
            client.post(path, json={"id": "third", "text": "Confirmar", "button": confirm["id"]})
            talcual.settle()
        texts = [one["text"] for one in client.get(path).json["messages"]]
        assert (texts[1], texts[-1]) == ("¿Qué pasa?", f"Ticket T-{folio} abierto.")
    assert "Borrador: {{amount}}" in ada.get("/studio/tools/saldo").text

    ada.post(notes["studio_test"], data={"approve": "ticket"})
    talcual.settle()
    assert ada.get(notes["studio_test"]).json["bubbles"] == ["Ticket T-503 abierto."]
    assert world.hits("/tickets")[-1].json == {"detalle": "prueba"}


def test_the_apis_keys_chats_and_runs_go_on(talcual, notes, world, arrival):
    http, headers = talcual.http, bearer(notes["key"])
    said = {"user": "u-1042", "phone": "+525500000042", "text": "sin señal"}
    assert (
        http.post("/api/v1/chat", json=said, headers=bearer(notes["revoked_key"])).status_code
        == 401
    )
    http.post("/api/v1/chat?wait=0", json=said, headers=headers)
    talcual.settle()
    if arrival == "restored":
        http.post("/api/v1/chat?wait=0", json=said | {"text": "sí"}, headers=headers)
        talcual.settle()
    listed = http.get("/api/v1/chat/messages?user=u-1042", headers=headers).json["data"]
    assert listed[-1]["text"] == TICKET

    run = http.get(f"/api/v1/runs/{notes['api_run']}", headers=headers).json
    assert (run["outcome"], run["result"]) == ("done", {"folio": "A-1"})
    again = http.post(
        "/api/v1/tools/aviso/run?wait=0",
        json={"parameters": {"texto": "corte"}},
        headers=headers | {"Idempotency-Key": "aviso-1"},
    )
    talcual.settle()
    assert again.json == run and not world.hits("/notices")


def test_people_documents_and_the_terminals_chat_are_kept(talcual, cli):
    assert cli("users", "list").split() == ["ada", "admin", "eva", "agent", "olga", "ops"]
    assert "garantía de 12 meses" in talcual.customer().say("¿Tienen garantía?")[0]
    assert BALANCE in cli("customer", "export", "+525500000077")
    assert BALANCE in cli("chat", "--phone", "+525500000077", typed="saldo\n")


def test_secrets_and_an_oauth_connection_work_and_take_a_new_key(talcual, notes, cli, world, clock):
    provider = Provider(world)
    provider.access, provider.refresh = notes["oauth"]["access"], notes["oauth"]["refresh"]
    world.route("/drive/files", lambda r: {"owner": user} if (user := provider.bearer(r)) else 401)
    for grants in ([], ["refresh_token"]):
        assert talcual.customer().say("mis archivos") == ["Archivos de ana."]
        assert provider.grants == grants
        clock.skip(HOUR)

    key = new_key()
    cli("secrets", "rotate", TALCUAL_SECRET_KEY=f"{key},{KEY}")
    assert BALANCE in cli(
        "chat", "--phone", "+525500000078", typed="saldo\n", TALCUAL_SECRET_KEY=key
    )
    assert world.hits("/balance")[-1].headers["Authorization"] == f"Bearer {SECRETS['API_TOKEN']}"
