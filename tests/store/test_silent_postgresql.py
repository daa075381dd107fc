"""PostgreSQL behind a proxy whose open connections stop passing anything, while new ones work."""

import contextlib
import socket
import socketserver
import tempfile
import threading
from select import select

import pytest

from bot.store.db import postgresql
from bot.store.db.migrate import take_its_time
from bot.store.ops import incidents
from tests.support.businesses.sample import BALANCE

SOCKET = ".s.PGSQL.5432"


class Proxy(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, folder, target):
        super().__init__(f"{folder}/{SOCKET}", None)
        self.folder, self.target = folder, f"{target}/{SOCKET}"
        self.open, self.silent, self.refuses = set(), set(), False

    def go_silent(self):
        self.silent |= self.open

    def finish_request(self, client, _):
        with socket.socket(socket.AF_UNIX) as server, contextlib.suppress(OSError):
            server.connect(self.target)
            self.open.add(client)
            while not self.refuses:
                for source in select([client, server], [], [], 0.1)[0]:
                    if not (data := source.recv(65536)):
                        return
                    if client not in self.silent:
                        (server if source is client else client).sendall(data)


@pytest.fixture
def proxy(cluster):
    with tempfile.TemporaryDirectory() as folder, Proxy(folder, cluster.folder) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def database_url(cluster, proxy):
    return cluster.new_database().replace(str(cluster.folder), proxy.folder)


def test_idle_connections_that_went_silent_are_replaced_unnoticed(talcual, proxy, monkeypatch):
    ana = talcual.customer()
    ana.say("saldo")
    monkeypatch.setattr(postgresql, "PING_AFTER_SECONDS", 0)
    proxy.go_silent()
    assert ana.say("¿Cuánto debo?") == [BALANCE]


def test_a_write_whose_connection_goes_silent_is_made_once_on_another(talcual, proxy, monkeypatch):
    monkeypatch.setattr(postgresql, "STATEMENT_SECONDS", 1)
    tries = []

    def change(db):
        tries.append(db)
        if len(tries) == 1:
            proxy.go_silent()
        incidents.report(db, "backlog", str(len(tries)))

    talcual.database.write_with_retry(change)
    assert [one.reference for one in talcual.rows("incidents")] == [str(len(tries))] != ["1"]


def test_healthz_fails_for_as_long_as_the_database_does_not_answer(talcual, proxy, monkeypatch):
    monkeypatch.setattr(postgresql, "STATEMENT_SECONDS", 1)
    monkeypatch.setattr(postgresql, "PING_AFTER_SECONDS", 60)
    assert talcual.http.get("/healthz").status_code == 200
    proxy.go_silent()
    assert talcual.http.get("/healthz").status_code == 503
    proxy.refuses = True
    assert talcual.http.get("/healthz").status_code == 503
    proxy.refuses = False
    assert talcual.http.get("/healthz").status_code == 200


def test_only_a_migration_or_a_backup_may_take_longer(talcual, monkeypatch):
    monkeypatch.setattr(postgresql, "STATEMENT_SECONDS", 0.5)

    def slow(db, is_allowed):
        if is_allowed:
            take_its_time(db)
        db.exec_driver_sql("SELECT pg_sleep(1.2)")

    talcual.database.write(slow, True)
    with pytest.raises(talcual.database.errors, match="did not answer in time"):
        talcual.database.write(slow, False)
