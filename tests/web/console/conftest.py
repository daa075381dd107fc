import pytest

from tests.support.users.agents import Agent


@pytest.fixture
def eva(talcual):
    return Agent(talcual)


@pytest.fixture
def ana(talcual):
    """A customer who is waiting for a person."""
    customer = talcual.customer()
    customer.say("quiero hablar con un asesor")
    return customer
