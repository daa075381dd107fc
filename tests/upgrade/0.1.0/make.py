"""Made the stored deployments beside this file. It runs against release 0.1.0 (492a943) only.

In a checkout of that release, put tests/upgrade as it was in the commit that added this file,
delete `sqlite/` and `postgresql/`, and run `make test ARGS=tests/upgrade/0.1.0/make.py`.

Never make them again to get a test to pass: they stand for what users have on their disks.
"""

import contextlib
import gzip
import itertools
import json
import re
import sqlite3
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.world import DROP, Seen

from bot.conversation import errands
from bot.conversation.state import state_of
from bot.store import search
from tests.support import people
from tests.support.businesses import sample
from tests.support.running import postgres
from tests.support.running.deployment import Deployment
from tests.support.stand_ins.oauth import CLIENT_SECRET, Provider
from tests.support.users.agents import Agent
from tests.support.users.studio import Editor
from tests.upgrade.outside import HOST, PASSWORD, command_line, log_in, resolve_host

HERE = Path(__file__).parent
MORNING = datetime(2026, 12, 1, 16, tzinfo=UTC).timestamp()
CANCEL, TICKET, CONTRACT = (
    "quiero cancelar el servicio",
    "quiero reportar una falla",
    "quiero ver mi contrato",
)
PHONE = "+525512345678"


def test_make(world, tmp_path, database_url, clock, monkeypatch):
    clock.set(MORNING)
    resolve_host(monkeypatch, world)
    # Far from the ids that the stand-ins will give out when a test goes on.
    monkeypatch.setattr(people, "_ids", itertools.count(90_000_000))
    world._ids = itertools.count(90_000_000)
    cli = command_line(tmp_path, database_url)
    for name, value in (sample.SECRETS | {"DRIVE_SECRET": CLIENT_SECRET}).items():
        cli("secrets", "set", name, typed=value)
    cli("apply", HERE / "bot.yaml")
    for name, role in (("ada", "admin"), ("eva", "agent"), ("olga", "ops")):
        cli("users", "add", name, "--role", role, "--ask", typed=PASSWORD)
    (tmp_path / "ayuda.md").write_text("# Equipos\nEl módem tiene garantía de 12 meses.\n")
    cli("knowledge", "add", tmp_path / "ayuda.md")
    talcual = Deployment(
        world, tmp_path, database_url, model=True, private_hosts=f"{HOST},127.0.0.1"
    )
    with contextlib.closing(talcual):
        notes = {"oauth": connect(talcual)} | use_the_api(talcual, cli) | use_the_console(talcual)
        assert sample.BALANCE in cli("chat", "--phone", "+525500000077", typed="saldo\n")
        notes |= talk(talcual, clock, monkeypatch) | {"made_at": time.time()}
        talcual.database.write(search.catch_up, talcual.database.read(search.pending))

    folder = HERE / ("postgresql" if database_url else "sqlite")
    folder.mkdir()
    cli("backup", folder / "backup.zip")
    (folder / "notes.json").write_text(json.dumps(notes, ensure_ascii=False, indent=1) + "\n")
    if database_url:
        argv = [postgres.programs() / "pg_dump", "--no-owner", "--inserts", database_url]
        dump = subprocess.check_output(argv)
        dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)  # for psql alone
        (folder / "dump.sql.gz").write_bytes(gzip.compress(dump))
    else:
        file = tmp_path / "data/talcual.db"
        with contextlib.closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / "talcual.db.gz").write_bytes(gzip.compress(file.read_bytes()))


def connect(talcual):
    provider, ada = Provider(talcual.world), log_in(talcual, "ada")
    url = ada.post("/connections/drive/connect").headers["Refresh"].partition("url=")[2]
    back = urlsplit(provider.consent(Seen("GET", url, {}, b"")).headers["Location"])
    ada.get(f"{back.path}?{back.query}")
    assert provider.refresh
    return {"access": provider.access, "refresh": provider.refresh}


def use_the_api(talcual, cli):
    scopes = [f"--scope={one}" for one in ("chat", "tools", "conversations:read")]
    key = cli("keys", "create", "erp", *scopes, "--tool=aviso").strip()
    revoked = cli("keys", "create", "viejo", *scopes[:1]).strip()
    cli("keys", "revoke", "viejo")
    talcual.world.route("/api/notices", {"folio": "A-1"})
    headers = {"Authorization": f"Bearer {key}"}
    run = talcual.http.post(
        "/api/v1/tools/aviso/run?wait=0",
        json={"parameters": {"texto": "corte"}},
        headers=headers | {"Idempotency-Key": "aviso-1"},
    )
    said = {"user": "u-1042", "phone": "+525500000042", "text": TICKET}
    talcual.http.post("/api/v1/chat?wait=0", json=said, headers=headers)
    talcual.settle()
    return {"key": key, "revoked_key": revoked, "api_run": run.json["id"]}


def use_the_console(talcual):
    editor = Editor(talcual, "ada")
    editor.open("/tools/saldo").save({"entry.reply": "Borrador: {{amount}}"})
    tried = editor.client.post("/studio/versions/try", data={"bot": "soporte"})
    version = Seen("GET", tried.location, {}, b"").query["version"]
    query = "?phone=%2B525512345678&vouch=true"
    chats = {
        "staff_chat": (log_in(talcual, "eva"), f"/chat/talks/soporte/0000aaaa{query}"),
        "draft_chat": (editor.client, f"/chat/talks/soporte/0000bbbb{query}&version={version}"),
    }
    for client, path in chats.values():
        assert client.post(path, json={"id": "first", "text": TICKET}).status_code == 200
    test = editor.open("/tools/ticket").ask("test", {"phone": PHONE, "value.detalle": "prueba"})
    talcual.settle()
    assert editor.client.get(test["url"]).json["approve"]
    return {name: path for name, (_, path) in chats.items()} | {"studio_test": test["url"]}


def talk(talcual, clock, monkeypatch):
    world, customers = talcual.world, {}

    def customer(name, *lines):
        one = customers[name] = talcual.customer()
        for line in lines:
            one.say(line)
        return one

    for name, broken in (("failed_after_write", "_deliver"), ("failed_before_write", "_advance")):
        one = customer(name, CANCEL)
        with monkeypatch.context() as patch:
            patch.setattr(errands, broken, None)
            one.tap("Confirmar")
            talcual.wait(clock, 20)
        assert one.conversation.status == "waiting"
    world.first("/tickets", DROP)
    customer("unknown_write", TICKET, "sigue en duda")
    world.script["luego"] = ("agenda", {"message": "pagar el recibo", "in_minutes": 120})
    world.script["más tarde"] = ("agenda", {"tool": "cancelar", "in_minutes": 180})
    customer("reminder", "luego")
    customer("scheduled_write", "más tarde").tap("Confirmar")
    customer("awaits_agent", "quiero pagar")
    Agent(talcual).run(customer("agents_run", "asesor"), "saldo")
    customer("opted_out", "baja")
    customer("verified", CONTRACT, sample.PIN)
    customer("asked_for_pin", CONTRACT)
    customer("card", CANCEL)
    customer("question", TICKET)
    world.route(".*/homes", [{"id": name} for name in ("Norte", "Sur", "Centro", "Playa")])
    customer("choice", "quiero ver mi plan")
    for parked in (
        customer("parked_card", CANCEL, "saldo"),
        customer("parked_question", "quiero una visita", "Sonora 120", "saldo"),
    ):
        assert state_of(parked.conversation).parked, parked.heard
    answered = customer("answered").message("¿Cuánto debo?")
    talcual.deliver(answered)
    talcual.settle()
    customer("unanswered").post("saldo")
    described = {
        name: {
            "phone": one.phone,
            "user_id": one.user_id,
            "conversation": one.conversation.id,
            "heard": one.heard,
            "offer": next((sent for sent in one.received if "interactive" in sent), None),
        }
        for name, one in customers.items()
    }
    return {"customers": described, "answered_webhook": answered}
