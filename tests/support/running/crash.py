import pytest

from bot.processor import process
from bot.store.messaging import leases


class Killed(BaseException):
    pass


def die_at(talcual, monkeypatch, clock, owner, name):
    """Takes the turn up to a call of `owner.name`, as a worker that is then killed would."""

    def die(*args, **named):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, die)
        process(talcual.services, leases.claim(talcual.database, 1)[0])
    clock.skip(leases.LEASE_SECONDS)
