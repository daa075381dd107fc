"""What built-ins promise across processes and restarts."""

import contextlib
import threading

from sqlalchemy import Connection, update

from bot.store.db.tables import conversations, messages
from bot.store.ops import heartbeats
from tests.support.businesses.integrations import Office, definition
from tests.support.running.deployment import until
from tests.support.running.server import Server

DOCUMENTS = """
bots: {soporte: {tools: [papeles]}}
tools:
  papeles: {examples: [papeles], integration: archivo, request: {url: /papers, timeout_ms: 60000}, reply: Listo, direct: true}
"""
SCHEDULER = "bots: {soporte: {tools: [cancelar, agenda]}}\ntools: {agenda: {uses: schedule_action}}"


def test_three_workers_renew_a_rotating_token_once(world, tmp_path, database_url):
    office, together = Office(world), threading.Barrier(3)

    def papers(request):
        if office.provider.bearer(request):
            return {}
        together.wait(60)  # each worker has room for one turn, so these are three processes
        return 401

    world.route("/papers", papers)
    changes = definition(DOCUMENTS)
    with contextlib.closing(Server(world, tmp_path, database_url, changes, workers=3)) as server:
        server.environment["TALCUAL_TURNS_PER_WORKER"] = "1"
        server.start()
        until(lambda: len(server.database.read(heartbeats.alive, "worker")) == 3, 120)
        office.talcual = server
        office.connect("archivo")
        for _ in range(2):
            office.provider.access.clear()
            customers = [server.customer() for _ in range(3)]
            server.deliver(*(one.message("papeles") for one in customers))
            server.settle(120)
            assert [one.heard for one in customers] == [["Listo"]] * 3
    assert office.provider.grants == ["authorization_code", "refresh_token", "refresh_token"]


def test_what_falls_due_while_every_process_is_dead_runs_once(world, tmp_path):
    world.script["recuérdame"] = ("agenda", {"message": "pagar", "in_minutes": 60})
    world.script["luego"] = ("agenda", {"tool": "cancelar", "in_minutes": 60})
    with contextlib.closing(Server(world, tmp_path, None, SCHEDULER, model=True)) as server:
        server.start()
        ana = server.customer()
        for count, say in enumerate(("recuérdame", "luego", None), 1):
            ana.post(say or ana.tapping("Confirmar"))
            until(lambda count=count: len(ana.heard) == count)
        until(lambda: len(server.rows("messages", status="sent")) == 3)
        server.program.kill()
        assert len(ana.heard) == 3 and not world.hits("/cancellation")
        for table in (messages, conversations):  # the hour passes
            server.database.write(
                Connection.execute, update(table).values(due_at=table.c.due_at - 3600)
            )
        server.start()
        until(lambda: len(ana.heard) == 5, 60)
        server.settle()
    assert ana.heard[3:] == [
        "Me pediste que te recordara: pagar",
        "Servicio cancelado. Folio B-77.",
    ]
    assert len(world.hits("/cancellation")) == 1
