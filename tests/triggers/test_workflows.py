import pytest

from bot.ops import replay
from bot.tools.builtins import model_task
from bot.tools.journal import Journal
from bot.triggers import starting
from tests.support.businesses.triggers import (
    COMPLAINTS,
    FINISH,
    OPEN,
    PHONE,
    fire,
    letters,
    merged,
    replay_letter,
    serve_complaints,
    states,
    work,
)  # fmt: skip
from tests.support.running.crash import die_at
from tests.support.stand_ins.fake_services import DROP, completion
from tests.support.users.agents import Agent

sqlite_only = pytest.mark.parametrize("database_url", [None])
FILED = {"area": "red", "folio": "I-93000012345678901234"}
WITH_PHONE = merged(COMPLAINTS, "triggers: {queja: {phone: '{{body.phone}}'}}")
ANSWERED = merged(WITH_PHONE, "tools: {archivar: {reply: Listo, direct: true}}")


def complain(talcual):
    fire(talcual, "queja", {"text": "No tengo red", "phone": f"+{PHONE}"})


def calls(world):
    return len(world.hits("/incidents")), len(world.hits("/archive"))


def test_a_complaint_is_classified_and_filed_and_each_write_names_its_wiring(deploy, world):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    work(talcual)
    assert [one.json for one in world.hits("/archive")] == [FILED] and not world.sent
    assert [
        (one.person, one.subject, one.detail["wiring"])
        for one in talcual.rows("audit", action="workflow.write")
    ] == [
        ("trigger:queja", "incidencia", "triggers.queja > clasificar.tools"),
        ("trigger:queja", "archivar", "triggers.queja > clasificar.next"),
    ]
    assert states(talcual) == ["done"]


@sqlite_only
def test_the_model_reaches_no_other_tool_repeats_no_write_and_must_fit_returns(deploy, world):
    wrong = ("finish_task", {"area": "ventas", "urgente": True})
    moves = [("baja", {}), ("archivar", {"area": "x"})], ("incidencia", {}), OPEN, OPEN, wrong
    serve_complaints(world, *moves, "Listo.", '```json\n{"area": "red", "urgente": true}\n```')
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    work(talcual)
    assert calls(world) == (1, 1) and world.hits("/archive")[0].json == FILED
    assert '"baja"' not in world.prompts[0] and not world.hits("/cancellation")


@sqlite_only
def test_a_model_that_never_answers_is_a_dead_letter(deploy, world):
    serve_complaints(world, "No sé.")
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    work(talcual)
    assert "no valid answer" in str(letters(talcual)[0].detail.why) and calls(world) == (0, 0)


@sqlite_only
def test_a_direct_result_reaches_next_and_never_the_model(deploy, world):
    serve_complaints(world, OPEN, FINISH)
    direct = "tools: {incidencia: {reply: '{{folio}}', direct: true}}"
    talcual = deploy(merged(COMPLAINTS, direct), model=True)
    complain(talcual)
    work(talcual)
    assert world.hits("/archive")[0].json == FILED and "9300" not in str(world.prompts)


def test_a_crash_after_the_tasks_write_does_not_repeat_it(deploy, world, monkeypatch, clock):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    starting.start_waiting(talcual.services)
    die_at(talcual, monkeypatch, clock, model_task, "takes_back")
    assert calls(world) == (1, 0)
    work(talcual)
    assert calls(world) == (1, 1) and world.hits("/archive")[0].json == FILED


@sqlite_only
@pytest.mark.parametrize(("done", "writes"), [(True, 1), (False, 2)])
def test_a_crash_during_a_write_waits_for_a_person(deploy, world, monkeypatch, clock, done, writes):
    serve_complaints(world, OPEN, ("finish_task", {"area": "cobros", "urgente": False}))
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    starting.start_waiting(talcual.services)
    die_at(talcual, monkeypatch, clock, Journal, "end")
    work(talcual)
    with pytest.raises(replay.ReplayRefused, match="settle_first"):
        replay_letter(talcual)
    replay.settle_write(
        talcual.services, letters(talcual, "unknown_write")[0].id, "eva", done, False
    )
    replay_letter(talcual)
    assert calls(world) == (writes, 1) and states(talcual) == ["done"]


@sqlite_only
@pytest.mark.parametrize(
    ("path", "answers", "made"),
    [
        ("/incidents", [422], (2, 1)),
        ("/archive", [422], (1, 2)),
        ("/completions", [OPEN, 401], (1, 1)),
    ],
)
def test_a_replay_goes_on_from_the_step_that_failed(deploy, world, path, answers, made):
    serve_complaints(world, OPEN, FINISH)
    world.first(path, *(one if type(one) is int else completion(one) for one in answers))
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    work(talcual)
    assert states(talcual) == ["failed"]
    replay_letter(talcual)
    assert calls(world) == made and states(talcual) == ["done"] and not letters(talcual)


@sqlite_only
@pytest.mark.parametrize(
    ("move", "state", "made"), [("approve", "done", 1), ("reject", "refused", 0)]
)
def test_a_write_that_needs_an_agent_still_waits(deploy, world, move, state, made):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(merged(COMPLAINTS, "tools: {incidencia: {approval: agent}}"), model=True)
    complain(talcual)
    work(talcual)
    assert calls(world) == (0, 0) and states(talcual) == ["awaiting"]

    class Nobody:
        (conversation,) = talcual.rows("conversations")

    eva = Agent(talcual)
    assert eva.listed(view="approvals") == [Nobody.conversation.id]
    seen = str(eva.look(open=Nobody.conversation.id)["parts"])
    assert "Sin red" in seen and "disparador queja" in seen
    assert eva.post(**eva.card(Nobody, move)).status_code == 204
    work(talcual)
    assert calls(world) == (made, made) and states(talcual) == [state]


@sqlite_only
def test_a_step_that_lacks_a_value_asks_the_customer_or_is_a_dead_letter(deploy, world):
    serve_complaints(world, ("finish_task", {"area": "cobros", "urgente": False}))
    asks = "tools: {archivar: {parameters: {folio: {required: true, ask: '¿Tu folio?'}}}}"
    talcual = deploy(merged(WITH_PHONE, asks), model=True)
    complain(talcual)
    work(talcual)
    assert "24 hours" in str(letters(talcual)[0].detail.why) and not world.sent
    ana = talcual.customer(phone=PHONE)
    ana.say("hola")
    replay_letter(talcual)
    assert ana.heard[-1] == "¿Tu folio?" and states(talcual) == ["asked"]
    ana.say("F123")
    assert calls(world) == (0, 0)
    ana.say("sí")
    assert world.hits("/archive")[0].json == {"area": "cobros", "folio": "F123"}


@sqlite_only
def test_a_silent_workflow_runs_for_a_customer_who_wants_no_messages(deploy, world):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(WITH_PHONE, model=True)
    talcual.customer(phone=PHONE).say("STOP")
    complain(talcual)
    work(talcual)
    assert calls(world) == (1, 1) and len(world.sent) == 1


@sqlite_only
def test_nothing_is_written_until_a_later_steps_reply_can_be_sent(deploy, world):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(ANSWERED, model=True)
    complain(talcual)
    work(talcual)
    assert "archivar has no template" in str(letters(talcual)[0].detail.why)
    ana = talcual.customer(phone=PHONE)
    ana.say("STOP")
    replay_letter(talcual)
    assert "opted out" in str(letters(talcual)[0].detail.why) and calls(world) == (0, 0)
    ana.say("START")
    replay_letter(talcual)
    assert calls(world) == (1, 1) and ana.heard[-1] == "Listo"


@sqlite_only
def test_a_replay_writes_nothing_once_the_window_has_closed(deploy, world, clock):
    serve_complaints(world, OPEN, FINISH)
    world.first("/incidents", 422)
    talcual = deploy(ANSWERED, model=True)
    talcual.customer(phone=PHONE).say("hola")
    complain(talcual)
    work(talcual)
    clock.skip(86400)
    replay_letter(talcual)
    assert "no template" in str(letters(talcual)[0].detail.why) and calls(world) == (1, 0)


@sqlite_only
@pytest.mark.parametrize(("answer", "made"), [("sí", 1), ("no", 0)])
def test_in_a_chat_a_tasks_write_gets_a_card(deploy, world, answer, made):
    serve_complaints(world, OPEN, FINISH)
    offered = """
    bots: {soporte: {tools: [clasificar]}}
    tools:
      clasificar:
        title: Poner una queja
        examples: [quiero poner una queja]
        parameters: {texto: {ask: "¿Qué pasó?"}}
        next: null
        reply: "Es de {{area}}: {{calls.incidencia.folio}}."
        direct: true
    """
    talcual = deploy(merged(COMPLAINTS, offered), model=True)
    ana = talcual.customer()
    ana.say("menú")
    assert ana.tap("Poner una queja") == ["¿Qué pasó?"]
    assert "Resumen: Sin red" in ana.say("se cae")[-1] and calls(world) == (0, 0)
    said = ana.say(answer)
    assert calls(world) == (made, 0)
    assert (said == ["Es de red: I-93000012345678901234."]) == bool(made)


@sqlite_only
def test_a_task_as_a_prerequisite_calls_a_customers_own_tools(deploy, world):
    serve_complaints(world, [("saldo", {}), ("referencia", {})], FINISH)
    changes = """
    tools:
      clasificar: {next: null, auto_parameters: {tools: [saldo, referencia]}}
      resumen:
        requires: clasificar
        reply: "{{clasificar.area}}: {{clasificar.calls.referencia.reference}}"
        direct: true
    triggers: {queja: {tool: resumen}}
    """
    talcual = deploy(merged(WITH_PHONE, changes), model=True)
    ana = talcual.customer(phone=PHONE)
    ana.say("hola")
    complain(talcual)
    work(talcual)
    assert ana.heard[1:] == ["red: 93000012345678901234"] and "1249" not in str(world.prompts)
    (write,) = talcual.rows("audit", action="workflow.write")
    assert write.detail["wiring"] == "triggers.queja > resumen.requires > clasificar.tools"


@sqlite_only
def test_a_write_that_is_settled_with_its_reply_is_told_once_and_leads_on(deploy, world):
    serve_complaints(world)
    world.first("/incidents", DROP)
    changes = """
    tools:
      incidencia: {reply: "Folio {{folio}}", next: {tool: archivar, with: {area: red}}}
    triggers: {queja: {tool: incidencia, with: {texto: null, resumen: "{{body.text}}"}}}
    """
    talcual = deploy(merged(WITH_PHONE, changes))
    ana = talcual.customer(phone=PHONE)
    ana.say("hola")
    complain(talcual)
    work(talcual)
    (unknown,) = letters(talcual, "unknown_write")
    replay.settle_write(talcual.services, unknown.id, "eva", True, True, {"folio": "007"})
    work(talcual)
    assert ana.heard[1:] == ["Folio 007"] and calls(world) == (1, 1) and not letters(talcual)


@sqlite_only
def test_each_call_to_the_model_is_in_the_trace(deploy, world):
    serve_complaints(world, OPEN, FINISH)
    talcual = deploy(COMPLAINTS, model=True)
    complain(talcual)
    work(talcual)
    (turn,) = talcual.rows("turns", tool="clasificar")
    assert [step["tool"] for step in turn.steps][:3] == ["clasificar", "incidencia", "clasificar"]
    assert turn.model_calls == 2 and turn.tokens == 2 * turn.steps[0]["tokens"] > 0
