"""Carrying out what the customer asked for, and putting each outcome into words."""

import time

from bot import jsontext
from bot.channels.base import Bubble
from bot.conversation import citing, consulting, handoff, hearsay, orders, questions, verification
from bot.conversation.phrasing import EXPLAINED, failure_text, result_bubbles
from bot.conversation.state import Errand, LastWrite, Told
from bot.conversation.turn import TakenOver, Turn
from bot.tools.outcomes import (
    Declined,
    Done,
    Failed,
    NeedsApproval,
    NeedsChoice,
    NeedsCode,
    NeedsLevel,
    NeedsPhone,
    NeedsValue,
    Outcome,
    Refused,
    Unknown,
    name_of,
)
from bot.tools.run import Run
from bot.tools.runner import advance

LATE_SECONDS = 3600
MAX_RESULT_CHARACTERS = 12_000


def start(turn: Turn, words: str, runs: list[Run]) -> None:
    """With no runs, the model decides. An open question is dropped, but for a card."""
    turn.use(turn.live)
    late = any(time.time() - message.sent_at > LATE_SECONDS for message in turn.taken)
    errand = Errand(turn.release.version, words, runs, needs_model=not runs, late=late)
    errand.hearsay = any(map(hearsay.is_transcript, turn.taken))
    hearsay.distrust(turn, errand)
    citing.take_words_as_question(turn, errand)
    set_aside(turn)
    pursue(turn, errand)


def set_aside(turn: Turn) -> None:
    state = turn.state
    if turn.question and turn.question.kind == "approval":
        state.parked = state.errand
    state.errand = None


def use_version(turn: Turn, errand: Errand) -> None:
    """An errand finishes on the version on which it began."""
    turn.use(turn.services.catalog.version(errand.version))


def pursue(turn: Turn, errand: Errand) -> None:
    """Until it is done, has failed, or waits for the customer."""
    turn.state.errand = errand
    try:
        while (errand.runs and _advance(turn, errand)) or (
            not errand.runs and errand.needs_model and consulting.consult(turn, errand)
        ):
            pass
    except TakenOver:
        turn.record.outcome = "taken_over"
    # What the model did not get to put into its own words still reaches the customer.
    pending = [
        bubble for told in {t.text: t for t in errand.told}.values() for bubble in told.fallback
    ]
    if pending and not errand.question:
        said, turn.state.replies = turn.state.replies, []
        for bubble in pending:
            turn.say(bubble, for_model=bubble.text, always=errand.wrote)
        turn.state.replies += said
    if not errand.question:
        turn.state.errand = None


def _advance(turn: Turn, errand: Errand) -> bool:
    """Whether there is more to do in this turn."""
    run = errand.current
    if not errand.checks and _repeats_last_write(turn, run):
        errand.runs.pop(0)
        return True
    preapproved = () if errand.late or errand.hearsay else turn.bot.preapproved
    caller = turn.caller(turn.state.access, turn.checkpoint, preapproved=preapproved)
    turn.record.tool = errand.runs[0].tool
    outcome = advance(caller, run)
    preface = ""
    while not isinstance(outcome, Done):
        checking = bool(errand.checks)
        goes_on = verification.try_another_way(turn, errand, caller, outcome)
        if checking and isinstance(outcome, Failed) and outcome.definite:
            if run.inputs or run.sealed:
                preface = outcome.text or turn.texts("wrong_details")
            if not goes_on and outcome.key != "expired":
                outcome = NeedsLevel(outcome.tool, "identified")
        if not goes_on:
            break
        run = errand.current
        outcome = advance(caller, run)
    turn.record.outcome = name_of(outcome)
    if isinstance(outcome, Failed) and _model_may_mend(turn, errand, outcome):
        text = outcome.text or outcome.reason
        fallback = [Bubble(failure_text(turn.texts, outcome))]
        errand.told.append(Told(run.tool, jsontext.dumps(run.inputs), f"Failed: {text}", fallback))
        errand.runs, errand.needs_model = [], True
        return True
    if not isinstance(outcome, Done):
        _stop(turn, errand, run, outcome, preface)
        return False
    if errand.checks:
        errand.checks.pop()
    else:
        _deliver(turn, errand, errand.runs.pop(0), outcome)
        errand.tried = []
    return True


def _model_may_mend(turn: Turn, errand: Errand, failed: Failed) -> bool:
    """Staff ask open questions, so a read's wrong field is for the model to put right."""
    if not turn.bot.staff or errand.checks or len(errand.runs) > 1:
        return False
    step = turn.release.steps[errand.runs[0].tool]
    is_mistake = failed.key == "template" or (failed.definite and failed.key != "not_connected")
    return is_mistake and not step.may_write and not step.tool.direct


def _repeats_last_write(turn: Turn, run: Run) -> bool:
    """The customer asked twice before the first answer could reach them."""
    last = turn.state.last_write
    return (
        last is not None
        and not run.keys
        and (last.tool, last.inputs) == (run.tool, run.inputs)
        and all(message.created_at < last.at for message in turn.taken)
    )


def _deliver(turn: Turn, errand: Errand, run: Run, done: Done) -> None:
    state, step = turn.state, turn.release.steps[run.tool]
    wrote = bool(run.keys)
    state.failures = 0
    errand.wrote |= wrote
    if wrote:
        state.last_write = LastWrite(run.tool, run.inputs, time.time())
    else:
        state.last_read = "" if step.may_write or step.tool.grants != "none" else run.tool
    if run.other_account:
        turn.say_text("other_account")
    bubbles = result_bubbles(turn.texts, step, done)
    arguments = jsontext.dumps(run.inputs)
    if step.tool.direct or done.reply_error:
        stub = f"[The result of {run.tool} was sent to the customer.]"
        for number, bubble in enumerate(bubbles):
            turn.say(bubble, for_model="" if number else stub, always=wrote)
        errand.told.append(Told(run.tool, arguments, stub, []))
    elif citing.searches(step):
        passages = jsontext.dumps(done.result["passages"])
        errand.told.append(Told(run.tool, arguments, passages, bubbles, cites=True))
        errand.needs_model = True
    else:
        text = "\n".join(bubble.text for bubble in done.reply) or jsontext.dumps(done.result)
        if not done.reply and not wrote and step.tool.grants == "none":
            bubbles = [Bubble(turn.texts("failed"))]
        if len(text) > MAX_RESULT_CHARACTERS:
            # Cut at a separator, or the stump of a number would pass for a real one.
            text = text[:MAX_RESULT_CHARACTERS].rstrip("0123456789.,") + " [cut short]"
        errand.told.append(Told(run.tool, arguments, text, bubbles))
        errand.needs_model = True


def _stop(turn: Turn, errand: Errand, run: Run, outcome: Outcome, preface: str) -> None:
    stub = f"[{outcome.tool} did not complete, and the customer was told.]"
    if (
        turn.bot.staff
        and isinstance(outcome, Failed)
        and not turn.release.steps[run.tool].tool.direct
    ):
        stub = f"[{outcome.tool} failed: {outcome.text or outcome.reason}]"
    match outcome:
        case Unknown():
            handoff.hand_over(turn, "unknown_write", turn.texts("unknown_outcome"))
        case NeedsApproval(by="agent"):
            turn.effects.append(orders.for_approval(turn, run, outcome))
            turn.say_text("awaiting_agent")
        case NeedsPhone() | NeedsLevel() if errand.lacks_phone and not preface:
            verification.ask_for_phone(turn, errand)
        case Failed() if not (outcome.definite and (outcome.text or outcome.key in EXPLAINED)):
            if not handoff.gives_up(turn):
                turn.say(failure_text(turn.texts, outcome), for_model=stub)
        case Failed() | Refused() | Declined() | NeedsLevel() | NeedsPhone():
            turn.say(f"{preface} {failure_text(turn.texts, outcome)}".strip(), for_model=stub)
        case NeedsValue() | NeedsChoice() | NeedsCode() | NeedsApproval():
            questions.ask_for(turn, errand, outcome, preface)
