import pytest

from tests.support.users.studio import Editor


@pytest.fixture
def editor(talcual):
    return Editor(talcual)
