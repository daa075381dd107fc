"""Of a secret's values in the environment and from `secrets set`, the one changed last wins."""

import pytest
from sqlalchemy import update

from bot.definition.versions import loading
from bot.definition.versions.publish import publish
from bot.store.db.tables import secrets
from tests.support.businesses import sample

NAME = "API_TOKEN"


@pytest.mark.parametrize(
    ("steps", "winner"),
    [
        ("env:a start set:b start start", "b"),
        ("env:a start set:b start env:c start", "c"),
        ("env:a start set:b env:c start", "c"),
        ("env:a start env:b set:c start", "c"),
        ("env:a start env:b set:c start env:a start", "a"),
        ("env:a start set:b env:b start env:a start", "a"),
        ("env:a start set:b rotate start", "b"),
        ("env:a start env: set:b env:a start", "b"),
        ("env:a start upgrade env: set:b env:a start", "b"),
        ("env:a start upgrade env:b start", "b"),
    ],
)
@pytest.mark.parametrize("database_url", [None])
def test_the_value_that_was_changed_last_wins(talcual, world, monkeypatch, steps, winner):
    vault, write, data = talcual.services.vault, talcual.database.write, sample.document(world)
    given = {}
    for step in steps.split():
        match step.split(":"):
            case ["env", value]:
                monkeypatch.setenv(NAME, value)
                given = {NAME: value}
            case ["set", value]:
                write(vault.store, {NAME: value})
            case ["rotate"]:
                write(vault.rotate)
            case ["upgrade"]:
                write(lambda db: db.execute(update(secrets).values(seen=None)))
            case ["start"]:
                how = {"source": "file", "author": "test", "environment": given}
                done = write(publish, vault, data, loading.checked(data), **how)
    assert talcual.database.read(vault.read_all)[NAME] == winner
    assert done.outranked == ([] if given[NAME] == winner else [NAME])
