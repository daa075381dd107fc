import random
import subprocess
import sys
from importlib import resources

import pytest

from bot.definition.versions import loading
from bot.definition.versions.catalog import Release
from bot.nlu.router import model_cache
from bot.nlu.router.classifier import Classifier
from bot.nlu.router.confidence import WEIGHTS, Evidence
from bot.nlu.router.router import Learnt, Match, router_of
from tests.support.running.deployment import until

SHOP = {
    "order": ["onde está meu pedido", "rastrear minha encomenda", "quando chega meu pedido"],
    "invoice": ["segunda via do boleto", "quero minha fatura", "preciso do boleto para pagar"],
    "block": ["block my card", "please freeze my card", "i lost my card, block it"],
    "hours": ["what are your opening hours", "when do you open", "what time do you close"],
}


def router_for(examples, wait=True):
    tools = {name: {"examples": phrases, "reply": "x"} for name, phrases in examples.items()}
    definition = loading.parsed({"bots": {"b": {"tools": list(tools)}}, "tools": tools})
    router = router_of(Release(1, definition, {}), "b")
    if wait:
        router.wait()
    return router


@pytest.fixture(scope="module")
def demo():
    source = resources.files("bot.demo").joinpath("bot.yaml").read_text("utf-8")
    router = router_of(Release(1, loading.from_yaml(source)[1], {}), "soporte")
    router.wait()
    return router


@pytest.fixture
def cold(monkeypatch, tmp_path):
    """Nothing is cached. Returns the list of trainings that get started."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model_cache.training_of.cache_clear()
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: started.append(a) or run(*a, **k))
    yield started
    model_cache.training_of.cache_clear()


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("kuanto devo", "consultar_saldo"),
        ("Hola buenas tardes, ¿cuál es mi saldo?", "consultar_saldo"),
        ("mi saldooo x favor", "consultar_saldo"),
        ("kiero canbiar el plan", "cambiar_plan"),
        ("mi internet está muy lento", "reportar_falla"),
        ("no hay internet", "reportar_falla"),
    ],
)
def test_other_words_and_chat_spelling_are_routed(demo, text, tool):
    assert demo.route(text) == Match(tool, exact=False)


@pytest.mark.parametrize(
    "text",
    [
        "no quiero cambiar de plan",
        "ya no kiero más velocidad",
        "no necesito reportar una falla",
        "tengo internet",
        "sí funciona mi conexión",
        "quiero cancelar mi plan",
        "cuánto debo y quiero cambiar de plan",
        "quiero saber cuál es mi saldo pendiente. Cambiar mi plan",
        "quiero saber mi saldo de este mes y horario sucursal",
        "quiero cambiar mi contraseña",
        "cuánto cuesta",
        "tengo un problema",
        "123456",
        "😀",
        "",
        "saldo " * 1000,
    ],
)
def test_it_abstains_on_opposites_two_requests_and_strangers(demo, text):
    assert demo.route(text) is None


def test_portuguese_and_english():
    router = router_for(SHOP)
    assert router.route("oi, onde esta o meu pedido?").tool == "order"
    assert router.route("preciso da segunda via do boleto").tool == "invoice"
    assert router.route("can u block my card").tool == "block"
    for opposite in ("don't block my card", "unblock my card", "não quero minha fatura"):
        assert router.route(opposite) is None


def test_a_negation_is_ordinary_for_a_tool_once_two_labels_share_it():
    router = router_for(SHOP)
    late = ["my card does not block on the phone", "the website did not block it"]
    plain = [f"block my {one} card now" for one in ("blue", "red", "old", "new", "debit")]
    for labels, is_routed in ((plain + late[:1], False), (plain + late, True)):
        groups = [*map(list, router.groups)]
        groups[router.tools.index("block")] += labels
        router.learnt = Learnt(Classifier(model_cache.run_trainer(groups), groups), groups)
        assert bool(router.route("i can not block my debit card now")) == is_routed
        assert router.route("i do not want to block my debit card now") is None


def test_each_piece_of_evidence_has_its_weights():
    assert [*WEIGHTS] == [*Evidence._fields, "bias"]


def test_near_matches_come_best_first_and_only_if_near(demo):
    assert demo.near("no quiero pagar")[0] == "generar_referencia"
    assert set(demo.near("saldo y referencia")) == {"consultar_saldo", "generar_referencia"}
    assert demo.near("qué hora es") == demo.near("123456") == demo.near("quiero") == []


def test_one_tool_with_two_examples():
    router = router_for({"saldo": ["cuánto debo", "quiero saber mi saldo"]})
    assert router.route("mi saldo") == router.route("kuanto devo") == Match("saldo", exact=False)
    assert not any(map(router.route, ["quiero saber la hora", "cuánto cuesta", "mi módem no va"]))


def test_five_hundred_tools():
    dice = random.Random(5)
    topics = ["".join(dice.choices("adefgilmnoprstu", k=9)) for _ in range(500)]
    forms = ("quiero ver {}", "estado de {}", "dónde consulto {}")
    router = router_for({one: [form.format(one) for form in forms] for one in topics})
    routed = [router.route(f"quiero ver el estado de mi {one}") for one in topics]
    assert all(match.tool == one for match, one in zip(routed, topics, strict=True) if match)
    assert sum(map(bool, routed)) > 400 and router.route("quiero ver el estado") is None


def test_an_example_of_two_tools_starts_neither_and_offers_both():
    router = router_for({"a": ["mi factura"], "b": ["Mi factura!"]})
    assert router.route("mi factura") is None and router.near("mi factura") == ["a", "b"]


def test_it_trains_once_in_the_background_and_again_only_if_the_cache_is_damaged(cold, tmp_path):
    router = router_for(SHOP, wait=False)
    assert not router.is_ready and router.route("When do you open?") == Match("hours", exact=True)
    assert router.route("when do u open") == Match("hours", exact=False)
    until(lambda: router.is_ready, 120)
    model_cache.training_of.cache_clear()  # as in a new process
    renamed = {name.upper(): phrases[::-1] for name, phrases in SHOP.items()}
    assert router_for(renamed).route("can u block my card").tool == "BLOCK" and len(cold) == 1
    (file,) = tmp_path.rglob("*.npz")
    assert b"boleto" not in file.read_bytes()
    file.write_bytes(file.read_bytes()[:900])
    model_cache.training_of.cache_clear()
    assert router_for(SHOP).route("can u block my card") and len(cold) == 2


def test_a_failed_training_is_ready_with_exact_examples_and_is_tried_again(
    cold, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(model_cache, "RETRY_SECONDS", 0)
    with monkeypatch.context() as broken:
        broken.setattr(model_cache, "TRAINER", [sys.executable, "-c", "raise MemoryError"])
        router = router_for(SHOP)
        assert router.is_ready and router.route("block my card").exact
        assert "MemoryError" in str(caplog.records[0].exc_info[1])
    (tmp_path / "talcual").write_text("a file, so that nothing can be cached")
    assert until(lambda: router.route("can u block my card"), 120).tool == "block"


def test_routing_loads_neither_scikit_learn_nor_scipy():
    program = (
        "import sys; from tests.nlu.test_router import SHOP, router_for;"
        "assert router_for(SHOP).route('can u block my card');"
        "assert not {'sklearn', 'scipy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=model_cache.HERE.parents[2])


def test_portuguese_shorthand_sounds_like_its_word():
    router = router_for({"preco": ["quanto custa a consulta"], "exame": ["quando sai o exame"]})
    assert router.route("qto custa a consulta").tool == "preco"
    assert router.route("qdo sai o exame").tool == "exame"
