import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.inbound.survey_answers import typed_score
from bot.inbox import survey
from bot.store.messaging import conversations
from tests.support.businesses.sample import BALANCE
from tests.support.users import channel_drivers
from tests.support.users.agents import TEAMS, handed_to
from tests.support.users.reports import DESK, act, close, reply, table
from tests.support.users.site_chat import SiteDoor, site


@pytest.fixture
def talcual(deploy):
    return deploy(DESK)


def served(talcual, agent="eva", closer=None):
    customer = handed_to(talcual, "cobranza")
    reply(talcual, customer, agent)
    close(talcual, customer, closer or agent)
    return customer


def scores(talcual):
    return [(one.agent, one.score) for one in talcual.rows("surveys")]


def test_it_is_asked_once_and_the_first_answer_counts(talcual):
    ana = served(talcual, closer="boss")
    survey.ask_due(talcual.services)
    talcual.settle()
    assert ana.heard == [BALANCE, "Listo", talcual.text("survey")]
    question, turns = ana.received[-1], talcual.rows("turns")
    tap = ana.message(ana.tapping("⭐" * 4))
    talcual.deliver(tap)
    talcual.deliver(tap)
    assert ana.tap("⭐", question) == [talcual.text("survey_thanks")]
    assert scores(talcual) == [("eva", 4)] and talcual.rows("turns") == turns
    assert ana.conversation.status == "closed"
    (row,) = table(talcual, "agents", agent="eva")
    assert (row["Surveys"], row["Ratings"], row["Mean score"]) == ("1", "1", "4.00")


def test_a_typed_score_counts_only_while_the_survey_is_our_last_word(talcual):
    ana, bruno = served(talcual), served(talcual, "luz")
    assert ana.say("cinco", "5") == [talcual.text("survey_thanks")]
    question = bruno.received[-1]
    assert bruno.say("saldo") == [BALANCE]
    assert talcual.text("survey_thanks") not in bruno.say("2")
    assert scores(talcual) == [("eva", 5), ("luz", None)]

    bruno.say("quiero reportar una falla")
    assert bruno.tap("⭐" * 3, question) == [talcual.text("survey_thanks")]
    assert "Ticket" in bruno.say("no hay internet desde ayer")[0]
    assert scores(talcual) == [("eva", 5), ("luz", 3)]


def test_a_number_written_before_the_survey_is_no_score(talcual, clock):
    ana = handed_to(talcual, None)
    late = ana.message("2")
    clock.skip(60)
    reply(talcual, ana, "eva")
    close(talcual, ana, "eva")
    talcual.deliver(late)
    assert scores(talcual) == [("eva", None)]


def test_a_late_tap_goes_to_its_own_handoff_and_nobody_elses(talcual):
    ana, bruno = served(talcual), talcual.customer()
    first = ana.received[-1]
    assert bruno.say(ana.tapping("⭐", first)) == []
    reply(talcual, ana, "luz")
    assert ana.tap("⭐" * 2, first) == [talcual.text("survey_thanks")]
    assert (ana.conversation.status, ana.conversation.unanswered_since) == ("agent", None)
    close(talcual, ana, "luz")
    ana.say("5")
    assert scores(talcual) == [("eva", 2), ("luz", 5)]


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("driver", ["Twilio", "Sms", "Telegram"])
def test_it_is_answered_on_every_channel(deploy, world, driver):
    channel_drivers.serve_providers(world)
    talcual = deploy(DESK + channel_drivers.CHANNELS)
    ana = getattr(channel_drivers, driver)(talcual)
    ana.arrive()
    ana.say("saldo")
    for answer in (lambda: ana.say("2"), lambda: ana.choose("⭐" * 5)):
        reply(talcual, ana, "eva")
        close(talcual, ana, "eva")
        assert answer() == [talcual.text("survey_thanks")]
    assert scores(talcual) == [("eva", 2), ("eva", 5)]


@pytest.mark.parametrize("database_url", [None])
def test_it_is_answered_in_a_sites_chat(talcual):
    ana = SiteDoor(talcual)
    talcual.publish(site().replace("verify_with:", "survey: true, verify_with:"))
    ana.say("saldo")
    reply(talcual, ana, "eva")
    close(talcual, ana, "eva")
    assert ana.choose("⭐" * 3) == [talcual.text("survey_thanks")]
    assert scores(talcual) == [("eva", 3)]


def test_who_is_not_asked(talcual, clock):
    ignored, returned, stopped, gone, unasked = (handed_to(talcual, None) for _ in range(5))
    for customer in (returned, stopped, gone, unasked):
        reply(talcual, customer, "eva")
    close(talcual, ignored, "eva")
    act(talcual, returned, "eva", lambda agent: agent.leave())
    talcual.database.write(conversations.change, stopped.conversation.id, opted_out=True)
    close(talcual, stopped, "eva")
    talcual.publish(TEAMS)
    close(talcual, unasked, "eva")
    clock.skip(25 * 3600)
    talcual.publish(DESK)
    close(talcual, gone, "eva")
    assert scores(talcual) == [] and talcual.rows("incidents") == []


@pytest.mark.parametrize(
    ("text", "score"),
    {
        " 5 ": 5, "Un 4.": 4, "3/5": 3, "uno": 1, "una estrella": 1, "Três": 3, "⭐️⭐️": 2, "5️⃣": 5,
        "cuatro de cinco": 4, "5, gracias!": 5, "two stars": 2,
        "0": None, "6": None, "10": None, "4.5": None, "3/10": None, "3 facturas": None,
        "un momento": None, "una duda": None, "-1": None, "$5": None, "5?": None, "⭐" * 6: None,
    }.items(),
)  # fmt: skip
def test_typed_scores(text, score):
    assert typed_score(text) == score


@given(st.text(max_size=30), st.integers(1, 5))
def test_a_number_within_a_request_is_no_score(text, number):
    assert typed_score(f"pagar {number} {text}") is None
    assert typed_score(text) in (None, 1, 2, 3, 4, 5)
