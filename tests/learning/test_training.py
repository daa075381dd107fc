import pytest

from bot.learning import labelling, training
from bot.nlu.router.router import LIKELY, router_of
from bot.services import Services
from bot.store.maintenance import customer_data
from tests.support.businesses import learning
from tests.support.businesses.learning import TAB, UNSEEN, WEATHER, labels, learn, routed, serve
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until

on_sqlite = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def taught(deploy):
    talcual = deploy(model=True)
    assert routed(talcual, UNSEEN) is None
    talcual.teachers = serve(talcual, TAB, "saldo")
    serve(talcual, WEATHER)
    learn(talcual)
    return talcual


@pytest.fixture
def trainings(monkeypatch):
    started, run = [], training.run_trainer
    monkeypatch.setattr(training, "run_trainer", lambda *a: started.append(a) or run(*a))
    return started


def test_what_the_model_chose_is_soon_answered_without_it(trainings, taught, world):
    asked = len(world.prompts)
    assert taught.customer().say(UNSEEN) == [BALANCE] and len(world.prompts) == asked
    assert routed(taught, "oye revisa cómo anda el pronóstico del clima") is None
    assert routed(taught, "no quiero revisar la cuentita pendiente") is None
    assert b"uentita" not in taught.rows("learnt_routers")[0].trained

    other_worker = Services(taught.settings)
    training.train_due(other_worker)
    training.take_up(other_worker)
    assert router_of(other_worker.catalog.live(), "soporte").route(UNSEEN).tool == "saldo"
    other_worker.database.close()
    assert len(trainings) == 1


def test_erased_customers_teach_nothing(taught):
    taught.database.write(customer_data.erase, [one.conversation.id for one in taught.teachers])
    learn(taught)
    assert routed(taught, UNSEEN) is None


@on_sqlite
def test_labels_outlive_new_examples_but_not_a_new_meaning_or_learning_turned_off(taught):
    for changes, tool in (
        ("tools: {saldo: {examples: [saldo, mi deuda]}}", "saldo"),
        ("tools: {saldo: {description: Los puntos de lealtad}}", None),
        ("", "saldo"),
        ("bots: {soporte: {learn: false}}", None),
    ):
        taught.publish(changes)
        learn(taught)
        assert routed(taught, UNSEEN) == tool, changes
    assert not taught.rows("learnt_routers")


@on_sqlite
def test_a_new_tool_takes_over_what_was_about_nothing(taught):
    taught.publish("""
bots: {soporte: {tools: [saldo, referencia, clima]}}
tools: {clima: {examples: [pronóstico del clima, cómo anda el clima, el pronóstico], reply: Sol}}
""")
    learn(taught)
    assert routed(taught, "dime el pronóstico del clima") == "clima"


@on_sqlite
def test_a_few_more_labels_or_the_same_words_again_train_nothing(trainings, deploy):
    talcual = deploy(model=True)
    serve(talcual, WEATHER[:4] * 3)
    learn(talcual)
    for texts in (WEATHER[:4] * 3, WEATHER[4:7]):
        serve(talcual, texts)
        learn(talcual)
    assert len(trainings) == 1


@on_sqlite
def test_a_failed_training_is_tried_again_later(deploy, monkeypatch, clock):
    talcual = deploy(model=True)
    serve(talcual, TAB, "saldo")
    with monkeypatch.context() as patch:
        patch.setattr("bot.nlu.router.model_cache.TRAINER", ["false"])
        with pytest.raises(ChildProcessError):
            learn(talcual)
        learn(talcual)
    clock.skip(61)
    learn(talcual)
    assert talcual.rows("learnt_routers")[0].used == len(TAB)


@on_sqlite
@pytest.mark.parametrize("has_model", [True, False])
def test_a_learnt_match_makes_no_write_without_a_card(deploy, world, monkeypatch, has_model):
    talcual = deploy(model=True)
    serve(talcual, TAB, "referencia")
    serve(talcual, WEATHER)
    learn(talcual)
    assert routed(talcual, UNSEEN) == "referencia"
    made = len(world.hits("/references"))
    world.script[UNSEEN] = "¿Quieres pagar?"
    if not has_model:
        monkeypatch.setitem(vars(talcual.services), "model", None)
    ana = talcual.customer()
    ana.say(UNSEEN)
    assert len(world.hits("/references")) == made
    assert has_model or "Confirmar" in ana.options


@on_sqlite
def test_one_customers_500_messages_do_not_bend_anothers_routing(taught, world, clock):
    others = [UNSEEN, TAB[0], "cuánto es lo que debo", "quiero ver el contrato", WEATHER[0]]
    others += ["tienen sucursal en Toluca", "regalan boletos de cine"]
    before = [(routed(taught, text), routed(taught, text, LIKELY)) for text in others]
    mallory, tools = taught.customer(), ["contrato", "plan", None, "saldo"]
    for number in range(500):
        text, tool = others[-1 - number % len(others)], tools[number % len(tools)]
        text += "" if number < 28 else f" {learning.ENDINGS[number % 3]}"
        world.script[text] = (tool, {}) if tool else "No sé."
        clock.skip(labelling.CONTEXT_SECONDS + 1)
        mallory.say(text)
    learn(taught)
    theirs = taught.rows("router_labels", conversation_id=mallory.conversation.id)
    assert 5 < len(theirs) <= labelling.MAX_STORED_A_CUSTOMER
    assert len(TAB + WEATHER) < taught.rows("learnt_routers")[0].used <= len(TAB + WEATHER) + 5
    assert [(routed(taught, text), routed(taught, text, LIKELY)) for text in others] == before


@on_sqlite
@pytest.mark.parametrize("words", [UNSEEN, "cuánto es lo que debo"])
def test_one_wrong_label_never_sends_the_same_words_to_its_tool(taught, world, clock, words):
    world.script[words] = ("contrato", {})
    taught.publish("bots: {soporte: {local_routing: false}}")
    taught.customer().say(words)
    clock.skip(training.REVIEW_SECONDS + 1)
    learn(taught)
    assert taught.rows("learnt_routers")[0].used == len(TAB + WEATHER) + 1
    assert routed(taught, words, LIKELY) in ("saldo", None)


@on_sqlite
def test_words_are_learnt_from_several_customers_and_not_from_one(taught, clock):
    words = "cuál es el daño del mes"
    for customers, tool in ((1, None), (2, "saldo")):
        serve(taught, [words] * customers, "saldo")
        clock.skip(training.REVIEW_SECONDS + 1)
        learn(taught)
        assert routed(taught, words, LIKELY) == tool


def test_a_tool_falls_back_on_its_examples_while_the_model_disagrees(
    taught, world, monkeypatch, clock
):
    monkeypatch.setattr(labelling, "CHECK_ONE_IN", 1)
    monkeypatch.setattr(training, "train_due", lambda _: None)
    ana = taught.customer()
    world.script[UNSEEN] = world.script[f"{TAB[2]} …"] = ("contrato", {})
    for _ in range(5):
        clock.skip(labelling.CONTEXT_SECONDS + 1)
        assert ana.say(f"{TAB[2]} 4417") == [BALANCE]
        learn(taught)
    assert labels(taught)[-1] == (f"{TAB[2]} 4417", "check", "contrato")
    assert "4417" not in repr(world.prompts[-1]) and len(ana.heard) == 5
    assert routed(taught, TAB[1]) == "saldo"
    for _ in range(3):
        taught.customer().say(UNSEEN)
    learn(taught)
    assert routed(taught, TAB[1]) is None and routed(taught, "cuánto debo") == "saldo"
    clock.skip(8 * 86_400)
    learn(taught)
    assert routed(taught, TAB[1]) == "saldo"


@on_sqlite
def test_checks_stop_at_the_models_quota(deploy, world, monkeypatch):
    monkeypatch.setattr(labelling, "CHECK_ONE_IN", 1)
    talcual = deploy("model: {monthly_calls: 0}", model=True)
    assert talcual.customer().say("kuanto devo") == [BALANCE]
    labelling.collect(talcual.services)
    assert labels(talcual) == [("kuanto devo", "unchecked", "saldo")]
    learn(talcual)
    assert not world.prompts and not labels(talcual)


@on_sqlite
def test_a_running_server_learns_by_itself(serve, world):
    server = serve(model=True)
    world.script |= {text: ("saldo", {}) for text in (*TAB, UNSEEN)}
    world.script |= dict.fromkeys(WEATHER, "No sé.")
    server.deliver(*(server.customer().message(text) for text in TAB + WEATHER))
    until(lambda: any(row.used for row in server.rows("learnt_routers")), 60)
    until(lambda: server.customer().say(UNSEEN) and server.rows("turns", route="router"), 60)
    assert server.rows("turns", route="router")[0].tool == "saldo"


@on_sqlite
def test_a_bot_with_no_model_learns_from_taps(talcual):
    words = "oye revisa cómo anda el saldo de mi cuentita"
    assert routed(talcual, words, LIKELY) is None
    for text in learning.wordings("el saldo de la cuentita")[:12]:
        ana = talcual.customer()
        ana.say(text)
        ana.tap("Consultar saldo")
    learn(talcual)
    assert talcual.customer().say(words) == [BALANCE]
