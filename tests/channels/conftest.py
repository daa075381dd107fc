import pytest

from tests.support.users import channel_drivers


@pytest.fixture
def talcual(deploy, world):
    channel_drivers.serve_providers(world)
    return deploy(channel_drivers.CHANNELS)
