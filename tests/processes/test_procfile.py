import contextlib
import subprocess

from bot.store.db.database import Database
from bot.store.db.migrate import require_current
from config.settings import Settings
from tests.support.businesses.sample import BALANCE
from tests.support.running import forks
from tests.support.running.deployment import KEY
from tests.support.running.fleet import Fleet
from tests.support.running.server import clean_environment


def test_the_procfiles_processes_answer_a_customer(world, tmp_path, database_url):
    with contextlib.closing(Fleet(world, tmp_path, database_url, size=1)) as fleet:
        fleet.start()
        assert fleet.customer().say("saldo") == [BALANCE]
        world.route("/graph/[^/]+/[0-9]+", {"display_phone_number": "1", "verified_name": "Fibra"})
        for command in ("status", "doctor"):
            result = fleet.run(command)
            assert result.returncode == 0, result.stdout


def test_processes_that_start_at_once_migrate_an_empty_database_once(tmp_path, database_url):
    environment = clean_environment(DATABASE_URL=database_url, TALCUAL_SECRET_KEY=KEY)
    argv = forks.python_m("bot.cli.main", "migrate")
    starts = [subprocess.Popen(argv, cwd=tmp_path, env=environment) for _ in range(3)]
    assert [start.wait(120) for start in starts] == [0, 0, 0]
    settings = Settings(_env_file=None, database_url=database_url, data_dir=tmp_path / "data")
    with contextlib.closing(Database(settings)) as database:
        database.read(require_current)
