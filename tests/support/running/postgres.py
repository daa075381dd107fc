"""A throwaway PostgreSQL cluster on a unix socket."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from bot.store.db.database import Database
from bot.store.db.migrate import migrate
from config.settings import Settings

MIGRATED = set()  # the URLs that were handed out up to date
# Changes with any table, index or trigger, and with the migrations' record.
SCHEMA = """SELECT (SELECT max(xmin::text::int) FROM pg_class), (SELECT count(*) FROM pg_class),
    (SELECT count(*) FROM pg_trigger), (SELECT array_agg(version_num) FROM alembic_version)"""
USED_TABLES = """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
    AND relkind = 'r' AND relname != 'alembic_version' AND pg_relation_size(oid) > 0"""


def programs():
    """The folder that holds `initdb`, if there is one."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class _Reusable:
    def __init__(self, name, url):
        self.name = name
        self._db = psycopg.connect(url, autocommit=True, prepare_threshold=None)
        self._db.execute("SET session_replication_role = replica")  # no foreign keys to check
        self._schema = self._db.execute(SCHEMA).fetchone()

    @contextlib.contextmanager
    def lent(self, user):
        """To a user of its own, so that no thread that outlives its test reaches the next one."""
        self._db.execute(f"CREATE ROLE {user} SUPERUSER LOGIN")
        yield user
        self._db.execute(f"ALTER ROLE {user} NOLOGIN")
        sessions = (
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{user}'"
        )
        while self._db.execute(sessions).fetchall():
            time.sleep(0.002)

    def is_intact(self):
        with contextlib.suppress(psycopg.errors.UndefinedTable):
            return self._db.execute(SCHEMA).fetchone() == self._schema
        return False

    def empty(self):
        if tables := [name for (name,) in self._db.execute(USED_TABLES)]:
            self._db.execute(";".join(f"DELETE FROM {table}" for table in tables))
            # Or new rows would fill the gaps, in an order that depends on earlier tests.
            self._db.execute(f"VACUUM (PROCESS_TOAST off) {', '.join(tables)}")
        self._db.execute("SELECT setval(seqrelid, seqstart, false) FROM pg_sequence")

    def close(self):
        self._db.close()


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="talcual-pg-"))
        self._has_template = False
        self._spare = []
        self._names = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(self.folder, "nobody")
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.control("start")

    def control(self, action):
        while self._spare:
            self._spare.pop().close()
        options = f"-k {self.folder} -c listen_addresses= -c max_connections=200"
        options += " -c fsync=off -c full_page_writes=off -c shared_buffers=32MB"
        self._run("pg_ctl", action, "-w", "-m", "fast", "-l", self.folder / "log", "-o", options)

    def new_database(self):
        """An empty one."""
        return self._create(f"test{next(self._names)}")

    @contextlib.contextmanager
    def migrated_database(self):
        """An empty one that is up to date. Emptying it for the next test costs less than a copy."""
        database = self._spare.pop() if self._spare else self._new_spare()
        with database.lent(f"test{next(self._names)}") as user:
            MIGRATED.add(url := self._url(database.name, user))
            yield url
        if database.is_intact():
            database.empty()
            self._spare.append(database)
        else:
            database.close()

    def _new_spare(self):
        if not self._has_template:
            database = Database(Settings.model_construct(database_url=self._create("migrated")))
            migrate(database)
            database.close()
            self._has_template = True
        name = f"test{next(self._names)}"
        return _Reusable(name, self._create(name, "migrated"))

    def _create(self, name, template="template1"):
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def close(self):
        self.control("stop")
        shutil.rmtree(self.folder)

    def _url(self, name, user="test"):
        return f"postgresql://{user}@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        argv = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(argv, check=True, capture_output=True, cwd="/", timeout=120, **self._user)
