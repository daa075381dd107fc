import pytest

from tests.support.businesses.integrations import Office


@pytest.fixture
def closed_office(world):
    return Office(world)


@pytest.fixture
def office(closed_office, deploy):
    return closed_office.open(deploy)
