"""A throwaway PostgreSQL cluster on a unix socket."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def programs():
    """The folder that holds `initdb`, if there is one."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="talcual-pg-"))
        self._names = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(self.folder, "nobody")
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.control("start")

    def control(self, action):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off -c max_connections=200"
        self._run("pg_ctl", action, "-w", "-m", "fast", "-l", self.folder / "log", "-o", options)

    def new_database(self):
        name = f"test{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def close(self):
        self.control("stop")
        shutil.rmtree(self.folder)

    def _url(self, name):
        return f"postgresql://test@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        argv = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(argv, check=True, capture_output=True, cwd="/", timeout=120, **self._user)
