"""What was done between a backup and its restore is not done again unasked."""

import contextlib

import pytest

from tests.ops.test_data import run
from tests.support.running.deployment import Deployment
from tests.support.users.agents import Agent

CANCEL, WARNING = "quiero cancelar el servicio", "Es posible que esto ya se haya hecho."
pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def backup(world, tmp_path, clock):
    """Backs up, and returns a function that restores and moves the customer over."""
    with contextlib.closing(Deployment(world, tmp_path / "new", None)) as new:

        def backup(customer):
            assert run(customer.talcual, "backup", tmp_path / "copy.zip").exit_code == 0

            def restore(*options):
                clock.skip(2)
                assert run(new, "restore", tmp_path / "copy.zip", *options).exit_code == 0
                clock.skip(2)
                new.services.catalog.refresh()
                customer.talcual = new

            return restore

        yield backup


def delivered(customer, message):
    before = len(customer.heard)
    customer.talcual.deliver(message)
    customer.talcual.settle()
    return customer.heard[before:]


@pytest.mark.parametrize("aside", [[], ["saldo"]])
def test_a_card_that_was_open_comes_back_with_a_warning(talcual, world, backup, aside):
    ana = talcual.customer()
    ana.say(CANCEL)
    tap = ana.tapping("Confirmar")
    for text in aside:
        ana.say(text)
    restore = backup(ana)
    ana.say(tap)
    restore()
    assert talcual.text("may_be_done") in ana.say(tap)[0]
    ana.say(tap)
    assert len(world.hits("/cancellation")) == 1


def test_a_move_that_lost_nothing_keeps_its_cards(talcual, backup):
    ana = talcual.customer()
    ana.say(CANCEL)
    backup(ana)("--resume")
    assert ana.tap("Confirmar") == ["Servicio cancelado. Folio B-77."]


def test_messages_delivered_again_write_only_after_a_new_yes(talcual, world, backup):
    ana = talcual.customer()
    restore = backup(ana)
    request, yes = ana.message("quiero pagar"), ana.message("sí")
    delivered(ana, request)
    restore()
    assert delivered(ana, request)[0].startswith(WARNING)
    delivered(ana, yes)
    assert len(world.hits("/references")) == 1
    ana.say("sí")
    assert len(world.hits("/references")) == 2


def test_an_open_question_leads_to_a_card_that_warns(talcual, world, backup):
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    restore = backup(ana)
    ana.say("luz roja")
    restore()
    assert ana.say("luz roja")[0].startswith(WARNING) and len(world.hits("/tickets")) == 1
    assert ana.tap("Confirmar") == ["Ticket T-502 abierto."]


@pytest.mark.parametrize("is_in_the_backup", [True, False])
def test_an_agent_is_warned_of_a_request_that_awaits_them(deploy, world, backup, is_in_the_backup):
    ana = deploy("tools: {cancelar: {approval: agent}}").customer()
    request = ana.message(CANCEL)
    if is_in_the_backup:
        delivered(ana, request)
    backup(ana)()
    delivered(ana, request)
    eva = Agent(ana.talcual)
    assert WARNING in eva.sees(ana, "pending")
    eva.answer(ana, "approve")
    assert len(world.hits("/cancellation")) == 1


@pytest.mark.parametrize(("hours", "dead_letters"), [(2, 1), (0, 0)])
def test_a_scheduled_write_is_made_once(deploy, world, backup, clock, hours, dead_letters):
    changes = "bots: {soporte: {tools: [ticket, agenda], preapproved: [ticket]}}\n"
    ana = deploy(changes + "tools: {agenda: {uses: schedule_action}}", model=True).customer()
    later = {"tool": "ticket", "arguments": {"detalle": "x"}, "in_minutes": 60}
    world.script["luego"] = ("agenda", later)
    ana.say("luego")
    restore = backup(ana)
    clock.skip(hours * 3600)
    ana.talcual.settle()
    restore()
    ana.say("hola")
    clock.skip(2 * 3600)
    ana.talcual.settle()
    assert len(world.hits("/tickets")) == 1
    assert len(ana.talcual.rows("incidents", kind="failed_turn")) == dead_letters
