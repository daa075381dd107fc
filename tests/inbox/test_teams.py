import pytest

from bot.channels.events import IdentityChange, Sender
from bot.conversation import assignment
from bot.inbound import contacts
from bot.inbox import routing
from bot.web.auth import accounts
from tests.support.businesses.sample import BALANCE
from tests.support.users.agents import TEAMS, Agent, handed_to
from tests.support.users.console import logged_in

HOUR = 3600


@pytest.fixture
def talcual(deploy):
    return deploy(TEAMS)


def available(talcual, *names):
    agents = [Agent(talcual, name) for name in names]
    for agent in agents:
        assert agent.http.post("/inbox/availability", data={"available": "yes"}).status_code == 204
    return agents


def holders(talcual, customers):
    routing.route(talcual.services)
    return [customer.conversation.assignee for customer in customers]


def test_agents_see_their_own_teams_and_what_is_nobodys(talcual, eva):
    leo, boss = Agent(talcual, "leo"), Agent(talcual, "boss", "admin")
    teams = ("cobranza", "tecnico", None, "removed")
    owes, broken, plain, orphan = ids = [handed_to(talcual, one).conversation.id for one in teams]
    assert eva.listed() == [owes, plain, orphan] and leo.listed() == [broken, plain, orphan]
    assert boss.listed() == eva.listed(team="*") == ids
    assert eva.listed(team="tecnico") == [broken]
    assert [eva.look(team=one)["counts"]["waiting"] for one in ("", "*", "tecnico")] == [3, 4, 1]
    talcual.database.write(accounts.remove, "test", "leo")
    assert eva.listed() == ids
    assert "leo, luz, max" in logged_in(talcual).get("/admin").text


def test_a_team_has_its_own_hours_or_else_the_bots(deploy):
    definition = deploy(f"{TEAMS}bots: {{soporte: {{hours: {{sat: 8-9}}}}}}").services.catalog
    definition = definition.live().definition
    bot = definition.bots["soporte"]
    assert assignment.hours_of(definition, bot, "cobranza").weekdays == ["09:00-14:00"]
    assert {id(assignment.hours_of(definition, bot, one)) for one in ("tecnico", "x", None)} == {
        id(bot.hours)
    }


def test_conversations_are_dealt_in_turn_up_to_a_limit(talcual):
    available(talcual, "eva")
    customers = [handed_to(talcual, "tecnico") for _ in range(5)]
    undealt = handed_to(talcual, "cobranza")
    assert holders(talcual, customers) == [None] * 5
    leo, _ = available(talcual, "leo", "max")
    assert holders(talcual, customers) == ["leo", "max", "leo", "max", None]
    leo.do(customers[0], "reply", text="Hola")
    assert holders(talcual, [customers[4], undealt]) == ["leo", None]


def test_nothing_is_dealt_to_an_agent_who_is_away_or_has_closed_the_inbox(talcual, clock):
    leo, maxi = available(talcual, "leo", "max")
    maxi.http.post("/inbox/availability", data={"available": "no"})
    clock.skip(600)
    ana = handed_to(talcual, "tecnico")
    maxi.look()
    assert holders(talcual, [ana]) == [None]
    leo.look()
    assert holders(talcual, [ana]) == ["leo"]


def test_what_an_agent_leaves_untouched_is_dealt_again_when_they_go(talcual, eva, clock):
    (leo,) = available(talcual, "leo")
    customers = begun, _ = [handed_to(talcual, "tecnico") for _ in range(2)]
    assert holders(talcual, customers) == ["leo", "leo"]
    leo.do(begun, "note", text="Lo reviso")
    customers.append(handed_to(talcual, "tecnico"))
    eva.do(customers[-1], "owner", move="assign", colleague="leo")
    clock.skip(600)
    available(talcual, "max")
    assert holders(talcual, customers) == ["leo", "max", "leo"]


def test_each_handoff_is_recorded_and_its_summary_goes_with_a_transfer(talcual, eva, clock):
    leo, ana = Agent(talcual, "leo"), handed_to(talcual, "cobranza", collected={"Folio": "<b>7"})
    assert all(
        part in eva.sees(ana, "summary")
        for part in ("una herramienta", "Cobranza", "Folio <b>7", "Consultar saldo Hecho")
    )
    for agent, seconds, path, fields in (
        (eva, 100, "note", {"text": "no cuenta"}),
        (eva, 100, "reply", {"text": "Hola"}),
        (eva, 100, "reply", {"text": "Te paso"}),
        (eva, 100, "owner", {"move": "transfer", "team": "tecnico"}),
        (eva, 0, "owner", {"move": "transfer", "team": "tecnico"}),
        (leo, 100, "reply", {"text": "Dime"}),
    ):
        clock.skip(seconds)
        agent.do(ana, path, **fields)
    assert "Folio <b>7" in leo.sees(ana, "summary")
    assert eva.post(ana, "owner", move="transfer", team="cobranza").json["holder"] == "leo"
    assert leo.post(ana, "owner", move="transfer", team="x").status_code == 409
    clock.skip(200)
    leo.do(ana, "owner", move="close")
    ana.say("asesor")
    assert "ninguna herramienta" in leo.sees(ana, "summary")

    def story(row):
        answered, closed = (
            at and round(at - row.created_at, -2) for at in (row.answered_at, row.closed_at)
        )
        what = row.bot, row.team, row.reason
        return *what, answered, row.answered_by, closed, row.closed_by, row.ending

    assert [story(row) for row in sorted(talcual.rows("handoffs"))] == [
        ("soporte", "cobranza", "tool", 200, "eva", 400, "eva", "transferred"),
        ("soporte", "tecnico", "transferred", 100, "leo", 300, "leo", "closed"),
        ("soporte", None, "asked", None, None, None, None, None),
    ]


def test_an_assigned_conversation_is_unread_timed_and_announced(talcual, eva):
    leo, ana = Agent(talcual, "leo"), handed_to(talcual, "cobranza")
    eva.do(ana, "reply", text="Te paso con Leo")
    eva.do(ana, f"read/{eva.look(open=ana.conversation.id)['state']['last']}")
    assert not leo.look()["latest"]["assigned"]
    eva.do(ana, "owner", move="assign", colleague="leo")
    news = leo.look(view="mine")
    assert news["latest"]["assigned"] and news["owed"] == 1
    assert "Sin leer" in news["parts"]["list"] and "hourglass" in news["parts"]["list"]


@pytest.mark.parametrize("writes_first", [True, False])
def test_a_neglected_conversation_goes_back_to_its_place_in_waiting(
    talcual, eva, clock, writes_first
):
    ana = handed_to(talcual, "cobranza")
    eva.do(ana, "owner", move="assign", colleague="eva")
    clock.skip(7 * HOUR)
    later = handed_to(talcual, "cobranza")
    assert holders(talcual, [ana]) == ["eva"]
    clock.skip(2 * HOUR)
    assert not writes_first or ana.say("saldo") == []
    assert holders(talcual, [ana]) == [None]
    assert eva.listed() == [ana.conversation.id, later.conversation.id]
    assert "eva no respondió" in eva.sees(ana) and len(talcual.rows("handoffs")) == 2


def test_an_answered_conversation_still_falls_to_the_bot(talcual, eva, clock):
    ana = handed_to(talcual, "cobranza")
    eva.do(ana, "reply", text="Listo")
    clock.skip(9 * HOUR)
    ana.post("saldo")
    routing.route(talcual.services)
    talcual.settle()
    assert ana.heard[-1] == BALANCE and ana.conversation.status == "bot"
    assert [(one.ending, one.closed_by) for one in talcual.rows("handoffs")] == [("returned", None)]


def test_labels_are_shown_and_filter_the_lists(talcual, eva):
    ana, bruno = handed_to(talcual, None), handed_to(talcual, None)
    for typed in ("VIP", " vip ", "<i>100%"):
        eva.do(ana, "labels", label=typed)
    assert eva.sees(ana, "customer").count("vip") == 1 and "<i>100%" in eva.sees(bruno, "list")
    assert eva.listed(label="<i>100%") == eva.listed(label="vip") == [ana.conversation.id]
    assert eva.listed(view="approvals", label="vip") == []
    eva.do(ana, "labels", remove="vip")
    assert eva.listed(label="vip") == []
    assert eva.post(ana, "labels", label="x" * 41).status_code == 409
    assert "100%" not in str(talcual.rows("audit"))


def test_a_handoff_and_labels_follow_a_customer_to_a_new_number(talcual, eva):
    old = handed_to(talcual, "cobranza", collected={"Folio": "7"})
    new = talcual.customer()
    new.say("saldo")
    eva.do(old, "labels", label="vip")
    before, after = (Sender(phone=one.phone, user_id=one.user_id) for one in (old, new))
    talcual.database.write(contacts.rekey, "main", IdentityChange(before, after))
    assert eva.listed(team="cobranza", label="vip") == [new.conversation.id]
    assert "Folio 7" in eva.sees(new, "summary")
