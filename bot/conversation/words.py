"""Responding to typed words: a command, an answer, a known request, or one for the model."""

import itertools
import re

from bot.conversation import answers, errands, handoff, menus, questions
from bot.conversation.consulting import model_of
from bot.conversation.state import Errand
from bot.conversation.turn import Turn
from bot.intent.commands import URGENT, Command, command_in
from bot.intent.local import inputs_in
from bot.intent.reading import is_free_text
from bot.intent.router import router_of
from bot.store.messages import Message
from bot.tools.run import Run

COURTESIES = ("greeting", "thanks")


def respond(turn: Turn, burst: list[Message]) -> None:
    router = router_of(turn.release, turn.bot_name)
    lines = {message.id: turn.words_of(message) for message in burst}
    commands = {key: command_in(line) for key, line in lines.items()}
    examples = {key for key, line in lines.items() if router.exact(line)}
    turn.revealed = {key for key in lines if commands[key] or key in examples}
    for key in examples:  # a bot's own example outranks a word such as "cancelar"
        if commands[key] not in URGENT and not (turn.question and commands[key] == "cancel"):
            commands[key] = None

    if urgent := next((message for message in burst if commands[message.id] in URGENT), None):
        turn.take(burst if commands[urgent.id] == "person" else burst[: burst.index(urgent) + 1])
        obey(turn, commands[urgent.id])
        return
    meant = [one for one in burst if commands[one.id] not in COURTESIES] or burst[-1:]
    command = commands[meant[-1].id]
    errand = turn.state.errand
    if errand and command not in ("cancel", "menu", "switch"):
        answer = list(itertools.takewhile(lambda one: one.id not in examples, meant))
        if _is_for_the_question(turn, errand, answer, meant, command):
            return
    if command and (len(meant) == 1 or command == "cancel") and _is_ours(turn, command):
        obey(turn, command)
    else:
        _request(turn, meant)


def obey(turn: Turn, command: Command | None) -> None:
    state = turn.state
    turn.record.route = "command"
    turn.use(turn.live)
    errands.set_aside(turn)
    match command:
        case "person":
            handoff.hand_over(turn, "asked")
        case "opt_out" | "opt_in":
            turn.change_conversation(opted_out=command == "opt_out")
            text = turn.texts("opted_out" if command == "opt_out" else "opted_in")
            turn.say(text, for_model=text, always=True)
        case "cancel" | "no":
            state.parked = None
            turn.say_text("cancelled")
        case "switch":
            state.access.forget()
            state.parked = None
            if state.last_read in turn.bot.tools:
                errands.start(
                    turn, turn.release.steps[state.last_read].title, [Run(state.last_read)]
                )
            else:
                menus.show_menu(turn, "switched")
        case "thanks":
            turn.say_text("thanks")
        case _:
            menus.show_menu(turn, "greeting" if command == "greeting" else "menu")


def _is_ours(turn: Turn, command: Command) -> bool:
    """A yes or a no may answer something that the model asked."""
    for_model = command in ("yes", "no") or (command in COURTESIES and not turn.bot.local_routing)
    return not (for_model and model_of(turn))


def _is_for_the_question(
    turn: Turn, errand: Errand, answer: list[Message], meant: list[Message], command: Command | None
) -> bool:
    question = errand.question
    assert question
    if question.kind == "value" and not answer and _describes_the_errand(turn, errand, meant):
        answer = meant
    if not answer:
        return False
    is_answer = command not in COURTESIES and not (command == "no" and _wants_text(turn, errand))
    if is_answer and answers.typed_in(turn, errand, answer):
        return True
    if command == "no":
        obey(turn, "cancel")
        return True
    text = "\n".join(map(turn.words_of, meant))
    has_figures = re.search(r"\d", text)
    if not command and not (question.sensitive and has_figures):
        if _recognised(turn, text):
            turn.revealed.update(message.id for message in meant)
            return False
        wordy = len(text.split()) > 2 and not question.sensitive
        if wordy and (model_of(turn) or question.kind == "approval"):
            return False
    if question.sensitive:
        turn.hidden.update(one.id for one in meant if one.id not in turn.revealed)
    if command in COURTESIES:
        errands.use_version(turn, errand)
        questions.show(turn, errand)
    else:
        answers.ask_again(turn, errand)
    return True


def _wants_text(turn: Turn, errand: Errand) -> bool:
    question = errand.question
    if not question or question.kind != "value":
        return False
    step = turn.services.catalog.version(errand.version).steps[errand.current.tool]
    return is_free_text(step.parameters[question.parameter])


def _describes_the_errand(turn: Turn, errand: Errand, meant: list[Message]) -> bool:
    """An example of the ticket tool, such as "no tengo internet", also answers its question."""
    tool = router_of(turn.release, turn.bot_name).exact(turn.words_of(meant[0]))
    repeated = turn.words_of(meant[0]) == errand.words
    return tool == errand.runs[0].tool and not repeated and not errand.checks


def _request(turn: Turn, burst: list[Message]) -> None:
    turn.use(turn.live)
    lines = [turn.words_of(message) for message in burst]
    text = "\n".join(lines)
    sealed = [one for one in burst if "sealed" in (one.content or {})]
    if any(one.id not in turn.revealed for one in sealed):
        # Typed for a secret's question that has lapsed. It must not reach the model.
        if re.search(r"\d", text) or len(text.split()) < 2:
            turn.state.errand = None
            turn.say_text("expired")
            return
        turn.revealed.update(one.id for one in sealed)
    distinct = list(dict.fromkeys(lines))
    each = [_recognised(turn, line) for line in distinct]
    runs = [run for run in each if run] if all(each) else []
    if not runs and len(distinct) > 1 and (whole := _recognised(turn, text)):
        runs = [whole]
    first = each[0]
    if not runs and first and not model_of(turn) and not _starts_unasked(turn, first):
        turn.take(burst[:1])  # the rest may answer what this one is going to ask
        runs, text = [first], lines[0]
    if not runs:
        turn.record.route = "model"
    errands.start(turn, text, [run for n, run in enumerate(runs) if run not in runs[:n]])


def _recognised(turn: Turn, text: str) -> Run | None:
    if not turn.bot.local_routing and model_of(turn):
        return None
    match = router_of(turn.live, turn.bot_name).route(text)
    if not match:
        return None
    step = turn.live.steps[match.tool]
    inputs, whole = inputs_in(step, text, turn.texts.place)
    if not match.exact:
        preapproved = any(
            one.tool.writes and one.name in turn.bot.preapproved for one in step.chain
        )
        if preapproved or not whole:
            return None
    turn.record.route = "example" if match.exact else "router"
    return Run(match.tool, inputs)


def _starts_unasked(turn: Turn, run: Run) -> bool:
    """Whether it would write at once, before the rest of the burst could say "wait"."""
    step = turn.release.steps[run.tool]
    asks = any(one.required and name not in run.inputs for name, one in step.parameters.items())
    return step.may_write and not asks
