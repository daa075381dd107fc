"""Reads a tap, and the words that stand for one."""

import re

from bot.channels.numbering import unlisted
from bot.conversation.state import OFFER_SECONDS, Doubt, Question, Request
from bot.definition.runtime.coercion import InvalidValues, coerce_all
from bot.dialogue import prompts
from bot.dialogue.acts import (
    Act,
    Answer,
    AskForPerson,
    Cancel,
    Confirm,
    Correct,
    Decline,
    Offer,
    Repeat,
    ShowMenu,
    SmallTalk,
    Start,
    SwitchAccount,
    Unclear,
)
from bot.dialogue.context import Context
from bot.dialogue.understanding import intents
from bot.nlu.parse import labels
from bot.nlu.parse.commands import command_in, says, split_lead
from bot.store.db.message_content import OFFER, Binding
from bot.store.messaging.messages import Message
from bot.tools.run import Run

CLOCK_SKEW_SECONDS = 30
DOUBLE_TAP_SECONDS = 20
MAX_PICK_WORDS = 4


def tapped(context: Context, message: Message, button: str) -> list[Act] | None:
    """What a button does. None for one that is not ours, such as a template's."""
    number = re.search(r"[0-9]{1,18}$", button)
    if button.startswith(prompts.MENU) and number:
        return [ShowMenu(page=int(number[0]))]
    if button in (prompts.PERSON, prompts.SWITCH):
        return [AskForPerson() if button == prompts.PERSON else SwitchAccount()]
    if button.startswith(prompts.WITHDRAW) and number:
        return [Cancel(words=message.text, request_id=int(number[0]))]
    if button.startswith(prompts.TOOL):
        names = [name for name in context.bot.tools if prompts.tool_button(name) == button]
        return [Start(Run(names[0]))] if names else [SmallTalk("expired")]
    if not button.startswith(OFFER):
        return None
    token, _, choice = button.removeprefix(OFFER).partition(":")
    for asking in context.state.requests:
        if asking.question and asking.question.token == token:
            return _on_question(asking, asking.question, choice)
    offer = context.offer(button)
    if button == context.state.spent:  # a double tap needs no second answer
        theirs = [
            one for one in context.timeline() if one.author == "customer" and one.id < message.id
        ]
        is_next = theirs and theirs[-1].content.button_id == button
        if not offer or (
            is_next and message.created_at - theirs[-1].created_at < DOUBLE_TAP_SECONDS
        ):
            return []
    if not offer and context.open and context.question and context.question.kind == "approval":
        return [Repeat(context.open, "replaced")]
    if not offer and context.just_wrote:  # most likely its card, after a typed yes
        return [SmallTalk("not_repeated")]
    if not offer or context.now - offer.created_at > OFFER_SECONDS:
        return [SmallTalk("expired")]
    binding, request = offer.content.bindings[button], context.open
    run = request.runs[0] if request else None
    is_same = (
        run
        and run.tool == binding.tool
        and not run.keys
        and all(run.inputs.get(name) == binding.inputs[name] for name in binding.bound)
    )
    if request and is_same and binding.about:  # all else that has been said since still holds
        values = {name: value for name, value in binding.inputs.items() if name == binding.about}
        return [
            Correct(
                request, values, {} if values else {binding.about: binding.picks[binding.about]}
            )
        ]
    return [bound(context, binding)]


def bound(context: Context, binding: Binding) -> Act:
    """The request that a stored button stands for, if the bot can still serve it."""
    if not binding.tool:
        return Unclear(binding.words)
    if not context.may_run(binding.tool):
        return SmallTalk("expired")
    step = context.release.steps[binding.tool]
    try:
        inputs = coerce_all(step.parameters, binding.inputs)
    except InvalidValues:
        return SmallTalk("expired")
    is_sure = binding.kind in ("again", "bound") or (binding.kind == "guess" and not inputs)
    doubts: set[Doubt] = set() if is_sure else {"value" if binding.kind == "guess" else "late"}
    act = intents.start(context, step, inputs, binding.words, doubts)
    act.run.picks, act.again = act.run.picks | binding.picks, binding.kind == "again"
    act.run.bound = [name for name in binding.bound if name in inputs]
    typed = [
        Run(one.name, binding.account[one.name])
        for one in context.lookups
        if one.name in binding.account
    ]
    act.account = act.account or next(iter(typed), None)
    return intents.after_the_same(context, act) if binding.kind == "guess" else act


def unanswered(context: Context, message: Message) -> list[Message]:
    """The messages with a definition's buttons that this one quotes, or else follows."""
    if not context.release.linked:
        return []
    offers: list[Message] = []
    for earlier in reversed(context.timeline()):
        has_buttons = any(one.kind == "bound" for one in earlier.content.bindings.values())
        is_usable = has_buttons and context.now - earlier.created_at < OFFER_SECONDS
        if message.content.quotes:
            offers += (
                [earlier] if is_usable and earlier.provider_id == message.content.quotes else []
            )
        elif earlier.id < message.id and earlier.status not in ("held", "failed"):
            if (
                earlier.author != "bot"
                and earlier.kind not in ("run", "note")
                and earlier.status != "new"
            ):
                break
            if earlier.content.options and not has_buttons:  # a later question, or the menu
                break
            offers += [earlier] if is_usable else []
    return offers[::-1]


def for_offers(context: Context, offers: list[Message], text: str) -> tuple[Act, str] | None:
    """What words mean to those messages' buttons, and the button that they stand for, if one."""
    command, meant = command_in(text), []
    for offer in offers:
        options = [one for one in offer.content.options if one.id in offer.content.bindings]
        titles = [one.title for one in options]
        found = labels.picked(titles, text, context.region)
        if not found and command in ("yes", "no"):
            found = [
                n
                for n, title in enumerate(titles)
                if command in (command_in(title), split_lead(title)[0])
            ]
        if len(found) == 1:
            meant.append((offer, options[found[0]].id))
    if len(meant) == 1:
        offer, button = meant[0]
        return bound(context, offer.content.bindings[button]), button
    if meant:  # as with two reminders, for a mother and her son
        buttons = [(_gist(one), one.content.bindings[button]) for one, button in meant]
        return Offer("which_message", buttons), ""
    is_unsure = command in ("yes", "no") and not says("talk.okay", text) and not context.has_model
    if is_unsure and len(offers) == 1:
        content = offers[0].content
        return Offer(
            "which_value",
            [(one.title, content.bindings[one.id]) for one in content.options if one.id],
        ), ""
    return None


def _gist(message: Message) -> str:
    """A template's own words are at the provider, and its name is not for customers."""
    template = message.content.template
    values = " · ".join(value for _, value in template.filled()) if template else ""
    return values or unlisted(message.text, message.content.options)


def latest_offer(context: Context, *, last_word: bool = False) -> Message | None:
    """The latest message with buttons, unless the model or a person has spoken since.

    With `last_word`, only if nothing at all has been said since.
    """
    for message in reversed(context.timeline()):
        if message.author == "customer" or message.kind not in ("text", "template"):
            continue
        if message.created_at < context.waiting_since:  # a figure is then for the person
            return None
        if any(option.id for option in message.content.options):
            return message if context.now - message.created_at < OFFER_SECONDS else None
        if last_word or message.author != "bot" or message.content.markdown:
            return None
    return None


def typed(context: Context, message: Message, text: str) -> list[Act] | None:
    """A number, an ordinal or words of a title, for buttons that are not an open question's."""
    if len(text.split()) > MAX_PICK_WORDS or not (offer := latest_offer(context)):
        return None
    options = [option for option in offer.content.options if option.id]
    found = labels.picked([option.title for option in options], text, context.region)
    if len(found) != 1:
        return None
    button = options[found[0]].id
    if button.startswith(OFFER) and button not in offer.content.bindings:
        return None
    binding = offer.content.bindings.get(button)
    acts = [bound(context, binding)] if binding else tapped(context, message, button)
    # A stray figure long after the menu, or a word of a title, is less sure than a tap.
    is_sure = offer == latest_offer(context, last_word=True) and not text.strip().isalpha()
    for act in acts or []:
        if isinstance(act, Start) and (act.again or not is_sure):
            act.doubts.add("guessed")
    return acts


def suggestions(context: Context) -> list[Binding]:
    """What "did you mean" offered, if that was the bot's last word."""
    offer = latest_offer(context, last_word=True)
    bindings = offer.content.bindings.values() if offer else ()
    return [one for one in bindings if one.kind == "guess"]


def carried_on(context: Context, text: str) -> list[Act]:
    """Words that take up the one suggestion and go on from it, as "sí, de 200" or "200" do."""
    guesses = suggestions(context)
    if len(guesses) != 1 or guesses[0].tool not in context.bot.tools:
        return []
    (lead, rest), guess = split_lead(text), guesses[0]
    act = intents.guess(context, context.release.steps[guess.tool], f"{guess.words}\n{rest}")
    adds = act.run.inputs.keys() - guess.inputs.keys() or act.run.picks.keys() - guess.picks.keys()
    is_for_another = context.router.near(rest)[:1] not in ([], [guess.tool])
    if is_for_another or not (lead == "yes" or (adds and not lead)):
        return []
    act.doubts.add("guessed")
    return [act]


def came_after(question: Question, message: Message) -> bool:
    """A yes that was on its way before the card was there is not a yes to it."""
    written_at = min(message.created_at, message.sent_at + CLOCK_SKEW_SECONDS)
    return 0 < question.shown_at <= written_at


def _on_question(request: Request, question: Question, choice: str) -> list[Act]:
    if choice not in map(str, range(len(question.values))):
        page = re.fullmatch(r"page([0-9]{1,4})", choice)
        return [Repeat(request, page=int(page[1]) if page else 0)]
    value = question.values[int(choice)]
    if question.kind != "approval":
        return [Answer(request, [value])]
    return [Confirm(request) if value else Decline(request)]
