"""Words the bot's questions, cards and menus. These functions change nothing."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Any

from bot.channels.base import MAX_OPTIONS, OutboundMessage
from bot.conversation.outcome_messages import with_account
from bot.conversation.state import Question, QuestionKind, Request
from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import coerce
from bot.definition.templating import formats
from bot.dialogue import cards
from bot.dialogue.acts import AskForPerson, Offer, Start
from bot.dialogue.context import Context
from bot.dialogue.pending import PendingRequest
from bot.store.db.message_content import OFFER, Binding, Option
from bot.tools.outcomes import NeedsApproval, NeedsChoice, NeedsCode, NeedsValue
from bot.tools.run import Run

WITHDRAW = "do:withdraw"
TOOL, MENU, PERSON, SWITCH = "tool:", "menu:", "do:person", "do:switch"
PAGE = MAX_OPTIONS - 1
FOR_MODEL = {
    "value": "[Asked for {parameter}, to run {tool}.]",
    "choice": "[Asked the customer to pick one result of {parameter}, to run {tool}.]",
    "code": "[Asked for a one-time code.]",
    "phone": "[Asked for the customer's phone number.]",
    "approval": "[Asked the customer to confirm {tool}.]",
}
Asking = NeedsValue | NeedsChoice | NeedsCode | NeedsApproval


def question(context: Context, kind: QuestionKind, text: str, **details: Any) -> Question:
    return Question(kind, text, secrets.token_hex(6), context.now, **details)


def question_for(context: Context, request: Request, need: Asking) -> Question:
    texts, step = context.texts, context.steps(request)[need.tool]
    values: list[Any]
    match need:
        case NeedsValue():
            parameter = step.tool.parameters[need.name]
            text = need.question or texts("ask_value", label=cards.name_of(need.name, parameter))
            values = [coerce(parameter, option) for option in parameter.enum]
            labels = list(parameter.enum)
            if parameter.type == "boolean":
                values, labels = [True, False], [texts("button_yes"), texts("button_no")]
            if parameter.sensitive:
                return question(context, "value", text, parameter=need.name, sensitive=True)
            return question(
                context, "value", text, parameter=need.name, labels=labels, values=values
            )
        case NeedsChoice():
            text, values = need.question or texts("ask_choice"), list(range(len(need.labels)))
            return question(
                context, "choice", text, parameter=need.tool, labels=need.labels, values=values
            )
        case NeedsCode():
            text = texts("wrong_code" if need.was_wrong else "ask_code")
            return question(context, "code", text, sensitive=True)
        case NeedsApproval():
            labels = [texts("button_confirm"), texts("button_cancel")]
            text, values = cards.card(context, request, need), [True, False]
            return question(
                context, "approval", text, parameter=need.tool, labels=labels, values=values
            )


def which_of(context: Context, request: Request, values: list[Any]) -> Question:
    """Asks which of these an answer meant."""
    asked, parameter = request.question, context.asked(request) or Parameter()
    assert asked
    values = [value for value in values if not isinstance(value, AskForPerson)]
    labels = [
        asked.labels[asked.values.index(value)]
        if value in asked.values
        else cards.value_of(context, parameter, value)
        for value in values
    ]
    text = context.texts("which_value")
    return question(
        context, asked.kind, text, parameter=asked.parameter, labels=labels, values=values
    )


def bubble_of(context: Context, request: Request, preface: str = "") -> OutboundMessage:
    """The request's question. Its buttons keep what they stand for, to work after it is gone."""
    asked, run = request.question, request.runs[0]
    assert asked
    apart = "\n" if asked.kind == "approval" or preface.endswith("\n") else " "
    bubble = OutboundMessage(f"{preface.strip()}{apart}{asked.text}".strip())
    if asked.kind == "phone":
        bubble.asks_phone, bubble.options_label = True, context.texts("button_phone")
    prefix = f"{OFFER}{asked.token}:"
    options = [Option(f"{prefix}{index}", label) for index, label in enumerate(asked.labels)]
    if (
        len(options) == 1
        and asked.kind == "value"
        and not (context.asked(request) or Parameter()).enum
    ):
        options.append(Option(PERSON, context.texts("button_person")))
    if options:
        bubble.options = _page(context, options, asked.page, f"{prefix}page", MAX_OPTIONS)
        bubble.options_label = context.texts("button_options")
    step = context.steps(request)[run.tool]
    # The answer to this question may be the last word before a write.
    is_last = (
        asked.kind == "value" and not request.verification.checks and context.writes_unasked(step)
    )
    if asked.kind == "approval" or is_last:
        (bubble,) = with_account(
            context.texts, step, context.state.identity, [bubble], run.inputs.values()
        )
    is_own = asked.parameter in step.parameters
    for option, value in zip(options, asked.values, strict=False):
        if option in bubble.options and asked.kind == "choice":
            picks = run.picks | {asked.parameter: option.title}
            bubble.bindings[option.id] = Binding(
                "answer", run.tool, run.inputs, picks, about=asked.parameter, bound=run.bound
            )
        elif option in bubble.options and asked.kind == "value" and is_own:
            inputs = run.inputs | {asked.parameter: value}
            bubble.bindings[option.id] = Binding(
                "answer", run.tool, inputs, run.picks, about=asked.parameter, bound=run.bound
            )
    return bubble


def for_model(request: Request) -> str:
    assert request.question
    return FOR_MODEL[request.question.kind].format(
        parameter=request.question.parameter, tool=request.runs[0].tool
    )


def menu(context: Context, key: str = "menu", page: int = 0) -> OutboundMessage:
    fixed = [] if context.bot.staff else [Option(PERSON, context.texts("button_person"))]
    if context.state.identity.accounts:
        fixed.insert(0, Option(SWITCH, context.texts("button_switch")))
    tools = [Option(tool_button(one.name), one.title) for one in context.offered(context.bot.tools)]
    options = [*_page(context, tools, page, MENU, MAX_OPTIONS - len(fixed)), *fixed]
    return OutboundMessage(context.texts(key), options, context.texts("button_options"))


def still_awaiting(context: Context) -> OutboundMessage | None:
    steps = context.release.steps
    if not (titles := [steps[tool].title for tool in context.awaiting() if tool in steps]):
        return None
    text = context.texts("still_awaiting", action=", ".join(dict.fromkeys(titles)))
    ids = [one.id for one in context.pending() if one.may_withdraw]
    option = Option(
        f"{WITHDRAW}:{ids[0] if len(ids) == 1 else 0}", context.texts("button_withdraw")
    )
    bubble = OutboundMessage(text, [option] if ids else [])
    add_menu_button(context, bubble)
    return bubble


def which_to_withdraw(context: Context, requests: list[PendingRequest]) -> OutboundMessage:
    options = [
        Option(f"{WITHDRAW}:{one.id}", cards.summary(context, one.run)) for one in requests[-PAGE:]
    ]
    bubble = OutboundMessage(
        context.texts("which_to_withdraw"), options, context.texts("button_options")
    )
    add_menu_button(context, bubble)
    return bubble


def suggestion(context: Context, guesses: list[Start]) -> OutboundMessage:
    bubble = OutboundMessage(context.texts("did_you_mean"))
    add_guesses(context, bubble, guesses)
    add_menu_button(context, bubble)
    return bubble


def add_menu_button(context: Context, bubble: OutboundMessage) -> None:
    bubble.options.append(Option(f"{MENU}0", context.texts("button_menu")))


def add_guesses(context: Context, bubble: OutboundMessage, guesses: list[Start]) -> None:
    for guess in guesses:
        run = guess.run
        binding = Binding("guess", run.tool, run.inputs, run.picks, guess.words)
        add_button(context, bubble, context.release.steps[run.tool].title, binding)


def add_button(context: Context, bubble: OutboundMessage, title: str, binding: Binding) -> None:
    option = Option(f"{OFFER}{secrets.token_hex(6)}:0", title)
    bubble.options.append(option)
    bubble.options_label, bubble.bindings[option.id] = context.texts("button_options"), binding


def headings(context: Context, nearest: list[str]) -> list[OutboundMessage]:
    """Offers the documents' headings, each to be asked as a question."""
    bubble = OutboundMessage(context.texts("did_you_mean"))
    for text in nearest:
        add_button(context, bubble, text, Binding("guess", words=text))
    return [bubble] if nearest else []


def offer_again(context: Context, act: Offer) -> OutboundMessage:
    bubble = OutboundMessage(context.texts(act.text))
    for title, binding in act.buttons[:MAX_OPTIONS]:
        add_button(context, bubble, title, binding)
    return bubble


def not_repeated(context: Context, run: Run) -> OutboundMessage:
    bubble = OutboundMessage(context.texts("not_repeated"))
    binding = Binding("again", run.tool, run.inputs, run.picks, bound=run.bound)
    add_button(context, bubble, context.texts("button_again"), binding)
    return bubble


def handoff_notice(context: Context, team: str | None = None) -> str:
    if opens := context.opens_at(team):
        when = f"{formats.day(context.region, opens, 'full')}, {opens:%H:%M}"
        return context.texts("handoff_closed", opens=when)
    return context.texts("handoff")


def tool_button(name: str) -> str:
    return TOOL + (name if len(name) < 60 else hashlib.sha256(name.encode()).hexdigest()[:16])


def _page(context: Context, options: list[Option], page: int, more: str, room: int) -> list[Option]:
    """Up to `room` options; if there are more, the last leads to the next page."""
    if len(options) <= room:
        return options
    size = room - 1
    page = page if page * size < len(options) else 0
    following = Option(f"{more}{page + 1}", context.texts("button_more"))
    return [*options[page * size : (page + 1) * size], following]


def small_talk(context: Context, key: str, values: dict[str, str]) -> str:
    is_closed = key == "still_waiting" and context.opens_at(context.team)
    return handoff_notice(context, context.team) if is_closed else context.texts(key, **values)


def heading(context: Context, label: str) -> str:
    return context.texts("heading", label=label) + "\n"


def corrected(context: Context, run: Run, values: dict[str, Any], picks: Iterable[str] = ()) -> str:
    """Says back the values that replace those of `run`."""
    parameters = (
        context.release.steps[run.tool].parameters if run.tool in context.release.steps else {}
    )
    changed = [
        cards.value_of(context, parameters.get(name, Parameter()), value)
        for name, value in values.items()
        if value is not None and run.inputs.get(name, value) != value
    ]
    return (
        context.texts("corrected", value=", ".join([*changed, *picks])) if changed or picks else ""
    )


def cancelled(context: Context, withdrawn: Run | None, approved: list[str]) -> str:
    """Says what was withdrawn, or else that the last request can no longer be."""
    if withdrawn:
        return context.texts("withdrawn", action=cards.summary(context, withdrawn))
    steps = context.release.steps
    titles = [steps[tool].title if tool in steps else tool for tool in dict.fromkeys(approved)]
    titles = titles or ([context.state.writes[-1].title] if context.just_wrote else [])
    return (
        context.texts("too_late", action=", ".join(titles))
        if titles
        else context.texts("cancelled")
    )
