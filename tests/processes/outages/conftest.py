"""One `talcual serve` for all the outages of a module."""

import contextlib
import time

import pytest
from sqlalchemy import update

from bot.store.db.tables import conversations, incidents, messages
from tests.support.businesses import sample
from tests.support.running.deployment import until
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import World
from tests.support.users import channel_drivers


class Shared(Server):
    def still_open(self):
        return [one.kind for one in self.rows("incidents", settled_at=None)]

    def headline(self):
        result = self.run("status")
        assert result.returncode == (not result.stdout.startswith("All is well."))
        return result.stdout.partition("\n")[0]

    def crowd(self, count, text):
        customers = [self.customer() for _ in range(count)]
        self.deliver(*(customer.message(text) for customer in customers))
        return customers

    def change(self, table, *where, **values):
        self.database.write(lambda db: db.execute(update(table).where(*where).values(values)))

    def hurry_until(self, condition):
        """Cuts short each pause that the workers take, until the condition holds."""
        m, c = messages.c, conversations.c

        def hurry():
            now = time.time()
            idle = m.conversation_id.in_([one.id for one in self.rows("conversations", lease=None)])
            earlier = m.attempted_at - 6
            self.change(messages, idle, m.due_at > now, due_at=now, attempted_at=earlier)
            self.change(conversations, c.due_at > now, due_at=now)
            time.sleep(0.1)

        until(lambda: condition() or hurry(), 90)


@pytest.fixture(scope="module")
def running(request, tmp_path_factory):
    """It serves the module's `CHANGES`."""
    with contextlib.closing(World()) as world:
        folder = tmp_path_factory.mktemp("outages")
        changes = channel_drivers.CHANNELS + request.module.CHANGES
        with contextlib.closing(Shared(world, folder, None, changes, model=True, workers=1)) as one:
            one.environment["TALCUAL_TURNS_PER_WORKER"] = "20"
            channel_drivers.serve_providers(world)
            one.start()
            yield one


@pytest.fixture
def world(running):
    world = running.world
    world.seen.clear(), world.sent.clear()
    sample.serve_api(world)
    world.route("/graph/.*/messages", world.whatsapp)
    world.route(".*/completions", world.model)
    return world


@pytest.fixture
def server(running, world):
    yield running
    running.change(conversations, status="bot")
    running.change(incidents, settled_at=time.time())
