"""What would be done again for every test is done once for each test process."""

import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

from alembic.script import ScriptDirectory
from argon2 import PasswordHasher
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import Engine
from sqlalchemy.util import LRUCache, immutabledict
from werkzeug.routing import Rule

from bot.store.db.database import SQLITE_FILE, Database
from bot.store.db.migrate import alembic_config, migrate
from bot.web.auth import passwords
from config.settings import Settings

MEMORY = "/dev/shm"


@functools.cache
def migrated_sqlite():
    """The bytes of an empty database that is up to date."""
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Settings.model_construct(data_dir=Path(folder)))
        migrate(database)
        database.close()
        return Path(folder, SQLITE_FILE).read_bytes()


class _CompiledStatements(LRUCache):
    """SQLAlchemy's key starts with the dialect, of which each engine has a copy."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


def _compile_on_first_use(compile_builder):
    """Werkzeug compiles two functions for each route, and a test calls few of them."""

    def builder(rule, append_unknown):
        compiled = functools.cache(lambda: compile_builder(rule, append_unknown))
        return lambda *rule, **values: compiled()(*rule, **values)

    return builder


def share_compiled_code(folder):
    """Templates, routes and SQL statements. Other processes share the templates in `folder`."""
    Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(folder)}
    Rule._compile_builder = _compile_on_first_use(Rule._compile_builder)
    Engine._execution_options = immutabledict(compiled_cache=_CompiledStatements(2000))


def share_within_tests():
    """Only for the tests' own process: real ones hash at full cost, and read the migrations."""
    passwords._hasher = PasswordHasher(time_cost=1, memory_cost=64, parallelism=1)
    PasswordHasher.verify = functools.cache(PasswordHasher.verify)  # the release's stored hashes
    scripts = ScriptDirectory.from_config(alembic_config(None))
    ScriptDirectory.from_config = lambda config: scripts


def prepare_environment():
    """For every process of the run."""
    os.environ["SSL_CERT_FILE"] = os.devnull  # no test trusts a public authority, slow to load
    with contextlib.suppress(OSError):
        if shutil.disk_usage(MEMORY).free > 4 * 10**9:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)  # where `tmp_path` is
