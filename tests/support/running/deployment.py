"""talcual within the test's own process: real SQL and HTTP, with turns taken when the test says."""

import time

from sqlalchemy import select

from bot.definition.runtime.texts import Texts
from bot.definition.versions import loading
from bot.definition.versions.publish import publish
from bot.nlu.router.router import router_of
from bot.processor import process
from bot.services import Services
from bot.store.db.database import SQLITE_FILE
from bot.store.db.migrate import migrate
from bot.store.maintenance.schema import metadata
from bot.store.messaging import leases
from bot.store.ops import heartbeats
from bot.web.app import build_app
from config.settings import Settings
from tests.support import speed
from tests.support.businesses import sample
from tests.support.running import postgres
from tests.support.users.customers import Customer, envelope, signed

KEY = "dGFsY3VhbC10ZXN0LWtleS0wMDAwMDAwMDAwMDAwMDA="


def until(condition, seconds=30):
    """The longer it takes, the less often it looks: a busy machine has other work to do."""
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "it did not happen in time"
        time.sleep(min(0.01 + waited / 8, 0.15))
    return result


class Installation:
    """What an in-process deployment and a real server have in common."""

    def __init__(self, world, folder, database_url, model=False, **settings):
        self.world, self.folder = world, folder
        given = {
            "database_url": database_url,
            "redis_url": None,
            "data_dir": folder / "data",
            "secret_key": KEY,
            "private_hosts": "127.0.0.1",
            "openai_api_key": "test-model-key" if model else None,
            "openai_base_url": f"{world.url}/model",
        }
        self.settings = Settings(_env_file=None, **given | settings)
        stored = self.settings.data_folder() / SQLITE_FILE
        if is_new := not database_url and not stored.exists():
            stored.write_bytes(speed.migrated_sqlite())
        self.services = Services(self.settings)
        self.database = self.services.database
        if not (is_new or database_url in postgres.MIGRATED):
            migrate(self.database)

    def publish(self, changes="", source="file"):
        """The sample definition with `changes`, in YAML, merged over it."""
        data = sample.document(self.world, changes)
        how = {"source": source, "author": "test", "environment": sample.SECRETS}
        done = self.database.write(publish, self.services.vault, data, loading.checked(data), **how)
        self.services.catalog.refresh()
        return done

    def customer(self, **who):
        return Customer(self, **who)

    def deliver(self, *values, **where):
        assert self.post(envelope(*values, **where)) == 200

    def rows(self, table, **equal):
        table = metadata.tables[table]
        query = select(table).filter_by(**equal).order_by(*table.primary_key)
        return self.database.read(lambda db: db.execute(query).all())

    def dump(self):
        """Every stored value, as text."""
        return repr([self.rows(table) for table in metadata.tables if table != "heartbeats"])

    def text(self, key, **values):
        return Texts(self.services.catalog.live().definition.bots["soporte"])(key, **values)

    def close(self):
        self.database.close()


class Deployment(Installation):
    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.app = build_app(self.services)
        self.http = self.app.test_client()

    def post(self, body, headers=None, path="/webhooks/main"):
        headers = signed(body) if headers is None else headers
        return self.app.test_client().post(path, data=body, headers=headers).status_code

    def settle(self):
        """Does what a worker would, until nothing is due."""
        release = self.services.catalog.live()
        until(lambda: all(router_of(release, bot).is_ready for bot in release.definition.bots))
        for _ in range(200):
            if not (claimed := leases.claim(self.database, 100)):
                return
            for lease in claimed:
                process(self.services, lease)
        raise AssertionError("the work never ends")

    def wait(self, clock, seconds, intake_is_up=True):
        """Lets time pass, with the worker at work."""
        for _ in range(seconds):
            clock.skip(1)
            if intake_is_up:
                self.database.write(heartbeats.beat, "web")
            self.settle()
