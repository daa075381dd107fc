import gc

from bot.conversation.turn import Turn
from tests.support.businesses.sample import BALANCE


def test_a_stored_turn_is_freed_without_the_garbage_collector(talcual):
    def turns():
        return sum(type(one) is Turn for one in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = turns()
        assert talcual.customer().say("¿Cuánto debo?") == [BALANCE]
        assert turns() == before
    finally:
        gc.enable()
