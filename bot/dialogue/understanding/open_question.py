"""Reads words while a question is open. A word that can answer it is an answer."""

import re

from bot.conversation.state import Request
from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import coerce
from bot.dialogue.acts import (
    ASK,
    Act,
    Answer,
    AskForPerson,
    Cancel,
    Confirm,
    Correct,
    Decline,
    Repeat,
    ResendCode,
    Start,
    SwitchAccount,
)
from bot.dialogue.context import Context
from bot.dialogue.prompts import PAGE
from bot.dialogue.understanding import accounts, answers, buttons, corrections, free_text, intents
from bot.nlu.parse import asides, labels
from bot.nlu.parse.commands import (
    Command,
    command_in,
    is_ordinary,
    mentions,
    says,
    split_lead,
    takes_back,
)
from bot.nlu.parse.slot_values import is_bare_value, is_free_text
from bot.nlu.router.router import LIKELY, PROBABLE, SURE
from bot.store.messaging.messages import Message
from bot.text.normalize import normalize
from bot.text.vocabulary import NEGATIONS, expand

COURTESIES = ("greeting", "thanks")
STEM = 5
# "El del agua" and "sí, pero…" are about the options in sight, whatever tool they resemble.
_ABOUT_IT = re.compile(expand(r"(<answer.the_one_of>|<answer.yes> <answer.but>) "))


def read(
    context: Context, request: Request, lines: list[Message], text: str, command: Command | None
) -> list[Act]:
    """What the words mean to the open request. Nothing, if they are not for it."""
    question, asked = request.question, context.asked(request)
    assert question
    if question.interrupted:
        return _after_interruption(context, request, text, command)
    if question.kind == "approval" and (acts := _at_card(context, request, lines, text)):
        return acts
    is_open_ended = bool(asked and is_free_text(asked))
    if command in ("yes", "no") and asked:
        if "guessed" in request.doubts and not request.answered and asked.type != "boolean":
            return [Repeat(request) if command == "yes" else Cancel()]
        is_word = normalize(text) and not says("talk.okay", text)
        if (asked.type == "boolean" or (is_open_ended and is_word)) and (
            answer := answers.answer(context, request, text)
        ):
            is_command = is_open_ended and says(f"talk.{command}", text, context.language)
            if is_command and isinstance(answer, Answer):
                answer.doubts.add("value")
            return [answer]
    if asked and asked.type in intents.FIGURES and says("answer.none", text):
        return [Answer(request, [coerce(Parameter(type=asked.type), "0")], {"value"})]
    if command == "no":
        return [Cancel()]
    if command in ("yes", "repeat") or (command in COURTESIES and not context.is_stale(request)):
        is_unaware = command == "thanks" and question.kind == "approval"
        return [Repeat(request, "not_confirmed" if is_unaware else "")]
    if command or not (normalize(text) or question.sensitive or question.kind == "approval"):
        return [] if command else [Repeat(request)]
    if question.kind == "code" and mentions("talk.lacks_code", text) and not re.search(r"\d", text):
        return [ResendCode(request)]
    if len(question.labels) > PAGE and says("talk.more", text):
        return [Repeat(request, page=question.page + 1)]
    return _as_answer(context, request, lines, text, is_open_ended)


def _as_answer(
    context: Context, request: Request, lines: list[Message], text: str, is_open_ended: bool
) -> list[Act]:
    question = request.question
    assert question
    is_typed = not any(line.content.transcript for line in lines)
    if is_typed and (act := corrections.correction(context, request, text)):
        return [act]
    if is_typed and (act := free_text.after_an_aside(context, request, text)):
        return [act]
    is_about_it = question.labels and _ABOUT_IT.match(normalize(text))
    if is_open_ended or not (is_about_it or answers.is_plain(context, request, text)):
        may_be_it = is_open_ended or re.search(r"\d", text)
        is_brief = not is_open_ended and len(text.split()) <= 5 and "?" not in text
        is_answer = is_brief and answers.readings(context, request, text)
        least = SURE if is_answer or (question.sensitive and may_be_it) else PROBABLE
        acts = intents.new_request(context, text, least)
        tools = [act.run.tool for act in acts if isinstance(act, Start)]
        # "No tengo internet" asks for a ticket, and also answers the ticket's question.
        is_restated = normalize(text) == normalize(request.words) or not answers.readings(
            context, request, text
        )
        # Words that only look like another write are more likely the answer, and get a card.
        is_unsure = (
            is_open_ended
            and len(acts) == 1
            and not any(mentions(f"talk.{key}", text) for key in ("sorry", "wait"))
            and not context.router.route(text)
            and context.release.steps[tools[0]].may_write
        )
        if is_unsure and tools != [request.runs[0].tool] and not question.sensitive:
            return [
                Answer(request, answers.readings(context, request, text)[:1] or [text], {"value"})
            ]
        if tools and (tools != [request.runs[0].tool] or is_restated):
            return acts
        if split_lead(text)[0] == "cancel" and not is_ordinary(text):
            return [Cancel()]
    if is_open_ended and not question.sensitive and says("talk.staff", text):
        return [Answer(request, [text.strip(), AskForPerson()])]
    if is_open_ended and not question.sensitive:
        is_aside = free_text.aside_score(context, request, text) > asides.CERTAIN
        if context.has_model and (is_aside or context.is_stale(request)):
            return []
        if is_aside and not question.misses and not takes_back(text):
            return [Repeat(request, is_miss=True)]
    if not (answer := answers.answer(context, request, text)):
        # A mistyped secret goes no further.
        may_be_secret = question.sensitive and (re.search(r"\d", text) or len(text.split()) < 3)
        return [Repeat(request, "not_readable", is_miss=True)] if may_be_secret else []
    # Sent before the question, a figure may be a contract's number or anything else.
    is_early = re.search(r"\d", text) and not all(
        buttons.came_after(question, one) for one in lines
    )
    is_proof = request.verification.checks or question.sensitive
    if isinstance(answer, Answer) and is_early and not (is_open_ended or is_proof):
        answer.doubts.add("value")
    # "Mañana, pero es la niña" is kept, and the account is asked for.
    may_move = question.kind == "value" and not (is_proof or request.runs[0].keys)
    others = accounts.other_accounts_in(context, text) if may_move else {}
    if others and isinstance(answer, Answer) and len(answer.values) == 1:
        return [
            Correct(request, {question.parameter: answer.values[0]}, dict.fromkeys(others, ASK))
        ]
    return [answer]


def _after_interruption(
    context: Context, request: Request, text: str, command: Command | None
) -> list[Act]:
    """Other talk came in between, so only words that could hardly be for anything else count."""
    question, asked = request.question, context.asked(request)
    assert question
    is_remembered = question.kind == "approval" or not (
        context.has_model or context.is_stale(request)
    )
    if command in ("yes", "no") and is_remembered and not buttons.suggestions(context):
        return [Repeat(request) if command == "yes" else Decline(request)]
    if command or context.router.exact(text):
        return []
    is_menu_pick = len(text.strip()) <= 2 and buttons.latest_offer(context, last_word=True)
    if is_menu_pick:
        return []
    if asked and is_free_text(asked):
        is_plain = is_bare_value(question.parameter, asked, text, context.region)
    else:
        is_plain = answers.is_plain(context, request, text)
    act = (is_plain and answers.answer(context, request, text)) or corrections.correction(
        context, request, text
    )
    return [act] if act else []


def _at_card(context: Context, request: Request, lines: list[Message], text: str) -> list[Act]:
    question = request.question
    assert question
    verdicts = {_verdict(context, request, line.text) for line in lines} - {"thanks"}
    if "no" in verdicts and not (
        None in verdicts and corrections.correction(context, request, text)
    ):
        return [Decline(request)]
    if verdicts == {"unsure"}:
        return [Repeat(request, "not_confirmed")]
    lead, rest = split_lead(text)
    after = intents.recognised(context, rest) if lead == "yes" and verdicts != {"yes"} else None
    if after and (after.run.tool == request.runs[0].tool or mentions("talk.sorry", text)):
        return []
    if verdicts != {"yes"} and not after:
        return []
    if any(line.content.transcript for line in lines):
        return [Repeat(request, "type_it")]
    # A template's button, or a message that a provider delivered again after a restore, is no yes.
    if not all(
        line.kind != "tap"
        and buttons.came_after(question, line)
        and line.sent_at >= context.restored_at()
        for line in lines
    ):
        return [Repeat(request, "not_confirmed")]
    return [Confirm(request), *filter(None, [after])]


def _verdict(context: Context, request: Request, text: str) -> str | None:
    """At "¿Cancelo la cita?", "sí, cancélala" is a yes, and "cancélala" alone may be either."""
    question = request.question
    assert question
    words = normalize(text).split()
    for verdict, title, number in zip(("yes", "no"), question.labels, "12", strict=True):
        if words in (normalize(title).split(), [number]):
            return verdict
    title = context.steps(request)[question.parameter].title
    stems = {word[:STEM] for word in normalize(f"{title} {question.text.splitlines()[0]}").split()}
    rest = [word for word in words if word not in labels.FILLERS and word[:STEM] not in stems]
    command, lead = command_in(text), split_lead(text)[0]
    is_undoing = mentions("talk.undoing", f"{title} {question.text.splitlines()[0]}")
    opens_with_yes = (
        len(words) > 1
        and command_in(words[0]) == "yes"
        and words[1] not in NEGATIONS
        and "?" not in text
    )
    reason = " ".join(words[1:] if opens_with_yes else words)
    if is_undoing and says("talk.unwanted", reason):
        return "yes" if opens_with_yes else "unsure"
    is_refusal = command_in(reason) == "cancel" or mentions("talk.refusal", reason)
    is_torn = opens_with_yes and is_refusal and (is_undoing or says("answer.yes", words[0]))
    if is_torn or says("talk.i_see", text):
        return "unsure"
    echoes = any(len(word) > STEM and word[:STEM] in stems for word in words)
    if echoes and words and "?" not in text:
        opening = command_in(words[0])
        if opening == "yes" and all(
            command_in(word) in ("yes", "greeting", "thanks") for word in rest
        ):
            return "yes"
        if opening == "no" and len(rest) == 1 and not lead:  # "no la canceles"
            return "no"
        if command == "cancel":
            return "unsure"
    return "no" if command == "cancel" else command


def last_resort(context: Context, words: str) -> list[Act]:
    """For words that nobody could place, while a question is open: its answer, or a miss."""
    request = context.open
    if not request or not (question := request.question):
        return []
    # A figure, a yes or a no is a try at the answer, whatever tool it resembles.
    opening = command_in(" ".join(words.split()[:1]))
    is_a_pick = question.labels and _ABOUT_IT.match(normalize(words))
    is_try = not question.interrupted and (
        re.search(r"\d", words) or opening in ("yes", "no") or is_a_pick
    )
    likely, own = None if is_try else context.router.route(words, LIKELY), request.runs[0].tool
    if likely and (likely.tool != own or not answers.readings(context, request, words)):
        return []
    others = accounts.other_accounts_in(context, words)
    if (
        others
        and question.parameter not in others
        and not question.interrupted
        and not answers.readings(context, request, words)
    ):
        return [SwitchAccount()]
    is_forgotten = question.interrupted or context.is_stale(request)
    if is_forgotten and (
        context.router.near(words)[:1] not in ([], [own]) or command_in(words) or question.sensitive
    ):
        return []
    if isinstance(answer := answers.answer(context, request, words), Answer):
        answer.doubts.add("value")
        return [answer]
    run = request.runs[0]
    parameters = context.steps(request)[run.tool].parameters
    texts = [
        name
        for name in run.inputs.keys() - run.bound
        if name in parameters and is_free_text(parameters[name])
    ]
    is_objection = question.kind == "approval" and split_lead(words)[0] == "no"
    if is_objection and len(texts) == 1 and not (is_forgotten or run.keys):
        return [Correct(request, {texts[0]: None})]
    if question.labels and question.kind != "approval" and mentions("picks.several", words):
        return [] if is_forgotten else [Repeat(request, "one_at_a_time")]
    preface = {"approval": "not_confirmed", "phone": ""}.get(question.kind, "not_readable")
    # What could not be read may have been a correction, or have named another account.
    is_doubt = mentions("talk.sorry", words) or bool(context.state.identity.accounts)
    return [] if is_forgotten else [Repeat(request, preface, is_miss=True, is_doubt=is_doubt)]
