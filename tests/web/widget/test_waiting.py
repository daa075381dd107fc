"""A request that waits for news of its chat."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.store.messaging import conversations, messages
from bot.web.widget import news, views
from tests.support.running.deployment import until
from tests.support.users.site_chat import Visitor, site, token


@pytest.fixture
def looks(monkeypatch):
    """The addresses whose chats have been read."""
    read, view = [], views._view
    monkeypatch.setattr(news, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(views, "HOLD_SECONDS", 600)
    monkeypatch.setattr(views, "_view", lambda who, talk: read.append(who) or view(who, talk))
    return read


def test_it_is_answered_when_its_own_chat_changes(deploy, looks):
    talcual = deploy(site())
    ana, other = Visitor(talcual), Visitor(talcual)
    with ThreadPoolExecutor() as pool:

        def waiting(visitor):
            stamp, before = visitor.view()["stamp"], len(looks)
            future = pool.submit(visitor.view, wait=stamp)
            until(lambda: len(looks) > before)
            return future

        idle, first = waiting(other), waiting(ana)
        ana.say("hola")
        assert first.result(30)["messages"][0]["text"] == "hola"
        (chat,) = talcual.rows("conversations")
        reply = {"author": "agent", "kind": "text", "text": "Soy Eva", "status": "sent"}
        for status in ("agent", "bot"):
            future = waiting(ana)
            talcual.database.write(conversations.change, chat.id, status=status)
            assert future.result(30)["status"] == status
        future = waiting(ana)
        talcual.database.write(messages.add, chat, time.time(), **reply)
        assert future.result(30)["messages"][-1]["text"] == "Soy Eva"

        assert not idle.done() and sum(one.address != chat.address for one in looks) == 2
        other.post("hola")
        assert "Eva" not in str(idle.result(30))


@pytest.mark.parametrize("database_url", [None])
def test_it_does_not_wait_on_an_old_view_past_its_token_or_in_a_crowd(deploy, looks, monkeypatch):
    talcual = deploy(site())
    ana, user = Visitor(talcual), Visitor(talcual, token(seconds=2))
    assert user.view(wait=user.view()["stamp"])["token_seconds"] <= 0
    assert ana.view(wait="old") == ana.view()
    monkeypatch.setattr(news, "MAX_WAITING_PER_NETWORK", 0)
    assert ana.view(wait=ana.view()["stamp"]) == ana.view()
