import pytest

from tests.support.businesses import accounts
from tests.support.businesses.accounts import ANA, BRUNO, PINS, last_code, other_than
from tests.support.stand_ins.fake_services import SMALL_TALK

PIN, WRONG = PINS["004417"], "1112223"


@pytest.fixture
def business(deploy, world):
    accounts.serve_accounts(world)
    return lambda way="nip", **settings: deploy(accounts.DEFINITION % way, **settings)


def traces(talcual, world, caplog):
    return talcual.dump() + "".join(world.prompts) + caplog.text


def test_the_ways_are_tried_in_order_and_the_request_resumes(business, world):
    talcual = business()
    assert talcual.customer(phone=ANA).say("saldo") == ["Deuda de 004417."]
    stranger = talcual.customer()
    assert stranger.say("mis papeles") == ["¿Contrato?"]
    assert stranger.say("009999") == [f"{talcual.text('wrong_details')} ¿Contrato?"]
    assert stranger.say("004417") == ["¿NIP?"] and not world.hits("/private")
    assert stranger.say(f"es {PIN}") == stranger.say("mis papeles") == ["Papeles de 004417."]
    assert len(world.hits("/nip")) == 1


def test_with_no_phone_another_way_is_asked_and_nothing_is_called(business, world):
    ana = business().customer(phone=None, user_id="MX.8800112233")
    assert ana.say("saldo") == ["¿Contrato?"] and not world.hits("/accounts")
    assert ana.say("004417") == ["Deuda de 004417."] and not world.hits("/accounts")


def test_with_no_phone_and_no_other_way_the_number_is_requested(talcual, world):
    ana = talcual.customer(phone=None)
    assert ana.say("saldo") == [talcual.text("ask_phone")]
    ana.say("525500000101")
    assert not world.hits("/customers")


@pytest.mark.parametrize("model", [False, True])
@pytest.mark.parametrize("timing", ["together", "during the look-up", "after"])
def test_a_contract_that_has_arrived_is_not_asked_for(business, world, timing, model):
    ana = business(model=model).customer()
    if timing == "during the look-up":
        world.first("/accounts", lambda _: ana.post("contrato 004417") or {"results": []})
    ana.say("mándame la referencia", *["contrato 004417"] * (timing == "together"))
    if timing == "after":
        ana.say("contrato 004417")
    assert ana.heard == ["¿Contrato?"] * (timing == "after") + ["Referencia de 004417."]
    assert len(world.hits("/reference")) == 1


def test_a_figure_in_the_request_is_the_contract_only_if_it_is_called_so(business, world):
    talcual = business(model=True)
    for text, heard in (
        ("qué debe el contrato 004417", "Deuda de 004417."),
        ("pagué 004417, y ahora", "¿Contrato?"),
    ):
        world.script[text] = ("deuda", {})
        assert talcual.customer().say(text) == [heard]


@pytest.mark.parametrize("pick", ["Casa 007311", "2", "la segunda", "mi contrato es 007311"])
def test_a_choice_is_remembered_until_the_customer_switches(business, pick):
    bruno = business().customer(phone=BRUNO)
    bruno.say("saldo")
    assert bruno.options == ["Casa 007310", "Casa 007311"]
    assert bruno.say(pick) == bruno.say("saldo") == ["Deuda de 007311."]
    bruno.say("cambiar de contrato")
    assert bruno.tap("Casa 007310") == ["Deuda de 007310."]


def test_a_level_lasts_half_an_hour(business, clock):
    ana = business().customer(phone=ANA)
    ana.say("mis papeles", PIN)
    clock.skip(29 * 60)
    assert ana.say("mis papeles") == ["Papeles de 004417."]
    clock.skip(2 * 60)
    assert ana.say("mis papeles") == ["¿NIP?"]


def test_guessing_locks_for_an_hour_whatever_else_is_tried(business, world, clock):
    talcual = business()
    ana = talcual.customer(phone=ANA)
    for text in ["mis papeles", WRONG, WRONG, "otra cuenta", "004417"] * 4:
        ana.say(text)
    assert len(world.hits("/nip")) == 5
    assert ana.say("mis papeles") == [talcual.text("locked")]
    clock.skip(3601)
    assert ana.say("mis papeles", PIN) == ["Papeles de 004417."]


def test_guesses_that_arrive_while_one_is_checked_are_counted(business, world):
    ana = business().customer(phone=ANA)
    world.first("/nip", *[lambda _: ana.post(WRONG) or {"valid": False}] * 20)
    ana.say("mis papeles")
    ana.say(WRONG)
    assert len(world.hits("/nip")) == 3


def test_a_code_works_once_and_only_in_its_own_conversation(business, world):
    talcual = business("codigo")
    ana, thief = talcual.customer(phone=ANA), talcual.customer()
    assert ana.say("mis papeles") == [talcual.text("ask_code")]
    code = last_code(world)
    thief.say("mis papeles", "004417")
    assert thief.say(code) == [talcual.text("wrong_code")]
    assert ana.say(f"{code[:3]} {code[3:]}") == ["Papeles de 004417."]
    ana.say("otra cuenta")
    ana.say("004417")
    assert ana.say(code) == [talcual.text("wrong_code")] and len(world.hits("/private")) == 1


def test_several_codes_in_a_burst_are_not_several_tries(business, world):
    ana = business("codigo").customer(phone=ANA)
    ana.say("mis papeles")
    code = last_code(world)
    ana.say(other_than(code), code)
    ana.say(f"{other_than(code)} o {code}")
    assert not world.hits("/private")


def test_tries_at_a_code_are_counted_across_restarts_and_workers(business, world):
    workers = [business("codigo") for _ in range(3)]  # each with its own memory, on one database
    ana = workers[0].customer(phone=ANA)

    def say(text):
        workers.append(workers.pop(0))
        ana.talcual = workers[0]
        return ana.say(text)[0]

    text = workers[0].text
    say("mis papeles")
    guesses = [say(other_than(last_code(world), by)) for by in (1, 2, 3)]
    assert guesses == [text("wrong_code"), text("wrong_code"), text("not_verified")]
    assert say(last_code(world)) == text("expired")
    say("mis papeles")
    assert say(other_than(last_code(world))) == text("locked")
    say(last_code(world))
    assert say("mis papeles") == text("locked")
    assert len(world.hits("/sms")) == 2 and not world.hits("/private")


@pytest.mark.parametrize("way", ["nip", "codigo"])
def test_many_numbers_share_the_tries_at_one_account(business, world, clock, way):
    talcual = business(way)

    def attempt(contract="004417", **who):
        stranger = talcual.customer(**who)
        for text in ("mis papeles", *[contract] * (not who), *[WRONG] * (way == "nip")):
            heard = stranger.say(text)
        return heard == [talcual.text("locked")]

    assert [attempt() for _ in range(12)] == [False] * 10 + [True] * 2
    assert len(world.hits("/nip") + world.hits("/sms")) == 10
    assert not attempt("007310") and not attempt(phone=ANA) and attempt()
    clock.skip(3601)
    assert not attempt()


def test_right_answers_do_not_add_up_to_a_lock(business):
    talcual = business()
    for _ in range(12):
        ana = talcual.customer()
        ana.say("mis papeles", "004417")
        assert ana.say(PIN) == ["Papeles de 004417."]


def test_a_code_that_has_not_come_is_sent_again_and_voids_the_first(business, world):
    talcual = business("codigo")
    ana = talcual.customer(phone=ANA)
    ana.say("mis papeles")
    first = last_code(world)
    assert ana.say("no me llegó") == [talcual.text("ask_code")]
    assert ana.say(first) == [talcual.text("wrong_code")]
    assert ana.say(last_code(world)) == ["Papeles de 004417."]


def test_a_code_typed_after_a_side_question_works_and_is_masked(business, world):
    talcual = business("codigo")
    ana = talcual.customer(phone=ANA)
    ana.say("mis papeles")
    assert ana.say("saldo") == ["Deuda de 004417."]
    assert ana.say(last_code(world)) == ["Papeles de 004417."]
    assert last_code(world) not in [row.text for row in talcual.rows("messages")]


def test_a_request_that_names_another_contract_is_not_served_for_the_pinned_one(business, world):
    asked, aside = "papeles del contrato 007310", "papeles de mi contrato, pagué 007310"
    world.script = dict.fromkeys([asked, aside], ("papeles", {}))
    ana = business(model=True).customer(phone=ANA)
    ana.say("mis papeles", PIN)
    assert ana.say(aside) == ["Papeles de 004417."]
    assert ana.say(asked) == ["¿NIP?"] and len(world.hits("/private")) == 2
    assert ana.say(PINS["007310"]) == ["Papeles de 007310."]


def test_nor_for_the_one_that_its_own_chain_finds_by_phone(deploy, world):
    accounts.serve_accounts(world)
    chained = (accounts.DEFINITION % "nip").replace(
        "[saldo]", "[saldo]\n    requires: por_telefono"
    )
    talcual = deploy(chained, model=True)
    for contract in ("007310", "004417"):
        world.script[words := f"qué debe el contrato {contract}"] = ("deuda", {})
        assert talcual.customer(phone=ANA).say(words) == [f"Deuda de {contract}."]


def test_somebody_found_by_phone_can_switch_to_a_contract_that_they_type(business):
    ana = business().customer(phone=ANA)
    ana.say("saldo")
    assert ana.say("otra cuenta") == ["¿Contrato?"] and ana.say("007310") == ["Deuda de 007310."]


def test_codes_cannot_be_sent_without_end(business, world):
    ana = business("codigo").customer(phone=ANA)
    for text in ["mis papeles", "cancelar"] * 8:
        ana.say(text)
    assert len(world.hits("/sms")) == 5


@pytest.mark.parametrize(
    "bursts",
    [
        [["mis papeles"], [PIN]],
        [["mis papeles", PIN]],
        [["mis papeles"], [PIN, PIN], [f"mi NIP es {PIN}"]],
        [["mis papeles"], [f"{PIN}, o quiero hablar con un asesor"]],
        [["mis papeles"], [f"{PIN} o quizá {WRONG}"]],
        [["mis papeles"], ["cancelar", PIN]],
        [["mis papeles"], [], [PIN]],
        [["mis papeles"], [WRONG], [WRONG], [WRONG], [PIN]],
        [[f"buen día, mi nip es {PIN} y ocupo unos documentos"]],
    ],
)
def test_a_pin_is_never_stored_logged_or_shown_to_the_model(business, world, clock, caplog, bursts):
    talcual = business(model=True)
    ana = talcual.customer(phone=ANA)
    for burst in bursts:
        ana.say(*burst) if burst else clock.skip(20 * 60)
    ana.say("qué opinas del clima")
    assert PIN not in traces(talcual, world, caplog) + "".join(ana.heard)


def test_an_answer_is_sealed_before_any_worker_sees_it(business, world, caplog):
    talcual = business("codigo", model=True)
    ana = talcual.customer(phone=ANA)
    ana.say("mis papeles")
    code = last_code(world)
    ana.post(code)
    stored = [(row.text, row.content) for row in talcual.rows("messages")]
    assert code not in repr((stored, ana.conversation.state)).replace("\\", "")
    talcual.settle()
    assert ana.say("qué opinas del clima") == [SMALL_TALK]
    assert code not in "".join(world.prompts) + "".join(
        row.text for row in talcual.rows("messages")
    )


def test_a_parameter_alone_does_not_lead_to_another_account(deploy, world):
    accounts.serve_accounts(world)
    talcual = deploy(
        """
        bots: {soporte: {tools: [ver], verify_with: [entrar]}}
        tools:
          entrar:
            parameters: {contrato: {required: true, pattern: "00[0-9]{4}"}, nip: {required: true, sensitive: true}}
            request: {method: POST, url: "http://WORLD/accounts/{{contrato}}/nip"}
            effect: read
            error_when: not valid
            grants: verified
          ver:
            requires: entrar
            verification: verified
            request: {url: "http://WORLD/accounts/{{contrato}}/private"}
            reply: "Papeles de {{id}}."
            direct: true
        """,
        model=True,
    )
    world.script = {f"ver {number}": ("ver", {"contrato": number}) for number in PINS}
    ana = talcual.customer()
    ana.say("ver 004417")
    assert ana.say(PIN) == ["Papeles de 004417."]
    assert ana.say("ver 007310") == [talcual.text("other_account"), "Papeles de 004417."]
    assert not world.hits("/007310/private")


def test_a_pin_right_behind_the_contract_is_used_and_masked(business, world, caplog):
    talcual = business()
    stranger = talcual.customer()
    assert stranger.say("mis papeles") == ["¿Contrato?"]
    assert stranger.say("004417", PIN) == ["Papeles de 004417."]
    assert PIN not in traces(talcual, world, caplog)
