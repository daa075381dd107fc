import pytest

from tests.support import doors


@pytest.fixture
def talcual(deploy, world):
    doors.serve_providers(world)
    return deploy(doors.CHANNELS)
