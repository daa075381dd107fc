"""A throwaway PostgreSQL cluster on a unix socket."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from bot.store.db.database import Database
from bot.store.db.migrate import migrate
from config.settings import Settings


def programs():
    """The folder that holds `initdb`, if there is one."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="talcual-pg-"))
        self._has_template = False
        self._names = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(self.folder, "nobody")
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.control("start")

    def control(self, action):
        options = f"-k {self.folder} -c listen_addresses= -c max_connections=200"
        options += " -c fsync=off -c full_page_writes=off -c shared_buffers=32MB"
        self._run("pg_ctl", action, "-w", "-m", "fast", "-l", self.folder / "log", "-o", options)

    def new_database(self):
        """An empty one."""
        return self._create(f"test{next(self._names)}")

    @contextlib.contextmanager
    def migrated_database(self):
        """An empty one that is up to date, and is dropped afterwards."""
        if not self._has_template:
            database = Database(Settings.model_construct(database_url=self._create("migrated")))
            migrate(database)
            database.close()
            self._has_template = True
        name = f"test{next(self._names)}"
        yield self._create(name, "migrated")
        self._execute(f"DROP DATABASE {name} (FORCE)")

    def _create(self, name, template="template1"):
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def close(self):
        self.control("stop")
        shutil.rmtree(self.folder)

    def _url(self, name):
        return f"postgresql://test@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        argv = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(argv, check=True, capture_output=True, cwd="/", timeout=120, **self._user)
