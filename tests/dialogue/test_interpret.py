"""Interpretation on its own: no database, and no change to the state."""

import ast
import copy
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

import bot.dialogue
from bot.conversation.state import Question, Request, State
from bot.definition.versions import loading
from bot.definition.versions.catalog import Release
from bot.dialogue.acts import describe
from bot.dialogue.context import Context
from bot.dialogue.understanding.interpret import interpret
from bot.store.db.message_content import Content
from bot.tools.run import Run
from tests.support.businesses import clinic, sample

NOW = 1_800_000_000


@pytest.fixture(scope="module")
def release():
    data = sample.document(SimpleNamespace(url="https://api.example.com"), clinic.DEFINITION)
    return Release(1, loading.checked(data), {})


def at(kind, parameter, tool, inputs=None, labels=()):
    question = Question(kind, "¿?", "t", NOW, parameter, labels=[*labels], shown_at=NOW)
    question.values = [True, False] if kind == "approval" else [*range(len(labels))]
    return State(requests=[Request(1, "", [Run(tool, inputs or {})], question=question)])


STATES = {
    "nothing": State(),
    "text": at("value", "cargo", "alta"),
    "amount": at("value", "monto", "abonar"),
    "list": at("choice", "doctor", "agendar", labels=[clinic.LUIS, clinic.ANA]),
    "card": at("approval", "abonar", "abonar", {"monto": 100}, ["Confirmar", "No"]),
}


@pytest.mark.parametrize(
    ("state", "burst", "acts"),
    [
        ("nothing", "abonar 100", "Start(abonar, monto)"),
        ("nothing", "hola|quiero una cita|a qué hora abren", "Start(agendar) Start(horarios)"),
        ("nothing", "buenas, me llamo Rosa", "ShowMenu"),
        ("nothing", "gerente", "AskForPerson(asked)"),
        ("nothing", "alto", "OptOut"),
        ("nothing", "venden bicicletas", "Unclear"),
        ("text", "gerente", "Answer(cargo)"),
        ("text", "baja", "Answer(cargo)"),
        ("text", "stop", "OptOut"),
        ("text", "quiero hablar con el gerente", "AskForPerson(asked)"),
        ("text", "olvídalo y dime a qué hora abren", "Cancel Start(horarios)"),
        ("text", "ok", "Repeat(alta)"),
        ("amount", "gerente", "AskForPerson(asked)"),
        ("amount", "un momento", "SmallTalk(wait)"),
        ("amount", "no entendí", "Repeat(abonar)"),
        ("list", "con ana", "Answer(doctor)"),
        ("list", "con ana no", "Unclear"),
        ("card", "sí", "Confirm(abonar)"),
        ("card", "1", "Confirm(abonar)"),
        ("card", "sí|no", "Decline(abonar)"),
        ("card", "sí, y a qué hora abren", "Confirm(abonar) Start(horarios)"),
        ("card", "sí pero 200", "Correct(monto)"),
        ("card", "sí, si no cobran comisión", "Unclear"),
    ],
)
def test_what_words_mean_in_each_state(release, state, burst, acts):
    context = Context(copy.deepcopy(STATES[state]), release, "soporte", now=NOW)
    context.router.wait()
    times = {"sent_at": NOW + 1, "created_at": NOW + 1}
    messages = [
        SimpleNamespace(id=number, kind="text", text=text, content=Content(), **times)
        for number, text in enumerate(burst.split("|"))
    ]
    assert " ".join(map(describe, interpret(context, messages).acts)) == acts
    assert context.state == STATES[state]


def test_only_the_machine_assigns_to_the_dialogues_state():
    own = {
        "now",
        "text",
        "words",
        "account",
        "doubts",
        "again",
        "hint",
        "kind",
        "labels",
        "originals",
        "sensitive",
    }
    fields = {
        one.name for kind in (State, Request, Question) for one in msgspec.structs.fields(kind)
    }
    for file in Path(bot.dialogue.__file__).parent.rglob("*.py"):
        stored = {
            node.attr
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        assert file.parent.name == "machine" or not stored & fields - own, file.name
