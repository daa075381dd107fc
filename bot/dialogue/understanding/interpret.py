"""Turns the waiting messages into acts. It reads the state and changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.conversation.state import Request
from bot.dialogue.acts import (
    Act,
    Answer,
    AskForPerson,
    Cancel,
    OptOut,
    ShowMenu,
    SmallTalk,
    Start,
    Suggest,
    SwitchAccount,
    Unclear,
)
from bot.dialogue.context import Context
from bot.dialogue.understanding import (
    accounts,
    answers,
    buttons,
    corrections,
    intents,
    open_question,
    shared,
)
from bot.dialogue.understanding.open_question import COURTESIES
from bot.nlu.parse import labels
from bot.nlu.parse.commands import (
    URGENT,
    Command,
    command_in,
    commands_within,
    is_ordinary,
    mentions,
    says,
    split_lead,
)
from bot.nlu.parse.dates import dates_in
from bot.nlu.parse.slot_values import is_bare_value, is_free_text, only_value, parse_answer
from bot.nlu.router.router import LIKELY, SURE
from bot.store.messaging.messages import Message
from bot.text.normalize import normalize
from bot.tools.run import Run


@dataclass
class Reading:
    acts: list[Act]
    taken: list[Message]  # the rest wait for the next turn
    route: str
    button: str = ""  # that the last message stands for, though it was typed


def interpret(context: Context, burst: list[Message], before: Sequence[Act] = ()) -> Reading:
    """`burst` is one tap, or the messages that came in a row. `before` are acts on its files."""
    first = burst[0]
    if first.kind == "tap":
        acts = buttons.tapped(context, first, first.content.button_id)
        if acts is not None:
            return Reading(acts, burst, "button")
    written = [message for message in burst if message.text.strip()]
    if not written or first.kind in ("own_phone", "order", "form"):
        is_answered = before and not any(message.content.read_at for message in burst)
        return Reading(
            [*before, *([] if is_answered else _wordless(context, burst))], burst, "command"
        )
    reading = _of_words(context, written)
    for act in reading.acts if any(one.content.transcript for one in written) else ():
        if isinstance(act, Start):
            intents.distrust(context, act, written)
    end = len(burst) if reading.taken == written else burst.index(reading.taken[-1]) + 1
    return Reading([*before, *reading.acts], burst[:end], reading.route, reading.button)


def _wordless(context: Context, burst: list[Message]) -> list[Act]:
    kinds, steps = {message.kind for message in burst}, context.release.steps
    if kinds & {"order", "form"}:
        return [shared.submitted(context, burst[0])]
    if "own_phone" in kinds:
        asking = [
            one for one in context.state.requests if one.question and one.question.kind == "phone"
        ]
        return [Answer(asking[-1], [None]) if asking else ShowMenu()]
    if any(message.content.read_at for message in burst):
        return [Unclear("[Sent a file, and no words.]")]
    if context.has_model and kinds & {"location", "contacts"}:
        return [Unclear("")]
    builtins = filter(None, (steps[name].builtin for name in context.bot.tools))
    if kinds & {"document", "image"} and any(builtin.takes_file for builtin in builtins):
        return [SmallTalk("file_received")]
    takers = [
        Start(Run(step.name))
        for step in context.offered(context.bot.tools)
        if any(
            one.type in shared.SHARED and shared.offers_value(one, burst[-1])
            for one in step.parameters.values()
        )
    ]
    if takers and not context.question:
        return [Suggest(takers[: intents.MAX_GUESSES])]
    return [SmallTalk("text_only")] if kinds != {"sticker"} else []


def _of_words(context: Context, burst: list[Message]) -> Reading:
    commands = [_command(context, message.text) for message in burst]
    for place, command in enumerate(commands):
        if command in URGENT:
            taken = burst if command == "person" else burst[: place + 1]
            return Reading([_obey(context, command, burst[place])], taken, "command")
    meant = [one for one, said in zip(burst, commands, strict=True) if said not in COURTESIES]
    meant = meant or burst[-1:]
    # A figure is for the question that waits, and not the place of a button.
    request, text = context.open, meant[0].text
    is_answer = request and text.strip().isdecimal() and answers.readings(context, request, text)
    offers = buttons.unanswered(context, meant[0]) if len(meant) == 1 and not is_answer else []
    if offers and (pressed := buttons.for_offers(context, offers, meant[0].text)):
        return Reading([pressed[0]], burst, "button", pressed[1])
    lines = _first_thought(context, meant)
    acts, route = _read(context, lines)
    return Reading(acts, burst if lines == meant else burst[: burst.index(lines[-1]) + 1], route)


def _command(context: Context, text: str) -> Command | None:
    """The command that the words are here, where the same words may be an answer or an example."""
    command, request = command_in(text), context.open
    question = request.question if request else None
    if not command:
        return None
    if request and question and question.kind != "approval":
        asked = context.asked(request)
        if normalize(text) in map(normalize, question.labels) and not (
            asked and is_free_text(asked)
        ):
            return None
        is_current = not question.interrupted
        if is_current and is_ordinary(text) and answers.readings(context, request, text):
            is_repeated = question.labels and command == "person"  # we have asked which it is
            return command if is_repeated or command == "repeat" else None
    if command == "other" and not mentions("talk.account", text):
        identity = context.state.identity
        has_other_lists = request and request.lists.keys() - identity.accounts.keys()
        return command if identity.accounts and not has_other_lists else None
    if command == "opt_in" and not context.opted_out:
        return "greeting" if says("talk.start", text) else None
    is_example = command not in URGENT and context.router.exact(text)
    return None if is_example and not (question and command == "cancel") else command


def _first_thought(context: Context, lines: list[Message]) -> list[Message]:
    """The lines to read together. Those after an answer or a request may be for later."""
    if len(lines) == 1:
        return lines
    request, (first, *rest) = context.open, (line.text for line in lines)
    if _command(context, first) in ("cancel", "switch", "other"):
        return lines[:1]
    if request and request.question and request.question.kind != "approval":
        asked = context.asked(request)
        if asked and is_free_text(asked) and not context.router.exact(first):
            ends = (
                n for n, line in enumerate(rest, 1) if _is_for_later(context, request.runs[0], line)
            )
            return lines[: next(ends, len(lines))]
        ours = [len(answers.readings(context, request, line)) == 1 for line in (first, rest[0])]
        if ours[0]:
            is_next = not ours[1] and _is_for_later(context, request.runs[0], rest[0], request)
            is_whole = answers.readings(context, request, "\n".join([first, *rest]))
            is_apart = is_next or not is_whole or mentions("talk.sorry", rest[0])
            return lines[:1] if is_apart else lines
    elif request and command_in(first) in ("yes", "no") and context.router.route(rest[0]):
        return lines[:1]
    start = intents.recognised(context, first)
    if not start or all(intents.recognised(context, line) for line in rest):
        return lines
    step = context.release.steps[start.run.tool]
    # A write that asks nothing would be done before the rest could say "wait".
    goes_on = not context.has_model and (not step.may_write or step.lacks(start.run.inputs))
    are_values = all(_is_value_for(context, start.run, line) for line in rest)
    return lines[:1] if goes_on or are_values else lines


def _is_for_later(context: Context, run: Run, line: str, request: Request | None = None) -> bool:
    """Whether a line is for another tool or a coming question, and so no part of this answer."""
    match = context.router.route(line)
    return bool(match and match.tool != run.tool) or _is_value_for(
        context, run, line, bool(request)
    )


def _is_value_for(context: Context, run: Run, line: str, loosely: bool = False) -> bool:
    steps, region = context.release.steps, context.region
    tools = [steps[name] for name in (run.tool, *context.bot.verify_with) if name in steps]
    request = context.open
    given = {
        *run.inputs,
        *run.sealed,
        request.question.parameter if request and request.question else "",
    }
    for name, one in (pair for step in tools for pair in step.parameters.items()):
        if one.required and name not in given:
            is_read = parse_answer(name, one, line, region) or labels.picked(one.enum, line, region)
            if (
                is_bare_value(name, one, line, region)
                or only_value(name, one, line, region)
                or (loosely and is_read and not is_free_text(one))
            ):
                return True
    return loosely and any(step.tool.choose for step in tools[0].chain)


def _read(context: Context, lines: list[Message]) -> tuple[list[Act], str]:
    texts = list(dict.fromkeys(line.text for line in lines))
    text, request = "\n".join(texts), context.open
    command = _command(context, texts[-1])
    if command != "cancel" and len(texts) > 1:
        command = _command(context, text)
    if request and (acts := open_question.read(context, request, lines, text, command)):
        is_new = isinstance(acts[-1], Start)
        return acts, "router" if is_new else "command" if command else "answer"
    if command and (act := _if_ours(context, command, lines[-1])):
        return [act], "command"
    starts = [start for line in texts if (start := intents.recognised(context, line))]
    if len(starts) == len(texts):
        return [*starts], "example" if all(map(context.router.exact, texts)) else "router"
    if acts := intents.new_request(context, text, SURE):
        return acts, "router"
    if act := _withdrawal(context, text) or _account(context, text):
        return [act], "command"
    if acts := buttons.typed(context, lines[-1], text) or buttons.carried_on(context, text):
        return acts, "button"
    if not request and (acts := corrections.follow_up(context, text)):
        return acts, "answer"
    return [Unclear(text)], "model"


def _withdrawal(context: Context, text: str) -> Cancel | None:
    """Words such as "ya no quiero el reembolso", while that very request is pending."""
    picks, rest = accounts.own_account(context, text)
    is_plain = split_lead(text)[0] == "cancel" or (
        "cancel" in commands_within(rest)
        and (bool(picks and command_in(rest)) or not context.router.route(rest, LIKELY))
    )
    if not is_plain and not mentions("talk.refusal", text):
        return None
    pending = [request.runs[0].tool for request in context.state.requests] + context.awaiting()
    likeliest = [context.release.steps[one].title for one in context.router.near(rest)[:1]]
    if (
        context.state.last
        and context.just_wrote
        and not mentions("talk.undoing", "".join(likeliest))
    ):
        pending.append(context.state.last.tool)
    tool = next((one for one in context.router.near(rest) if one in pending), "")
    return Cancel(True, tool, picks, rest) if tool or (is_plain and pending) else None


def _account(context: Context, text: str) -> SwitchAccount | None:
    """Words that name one of the customer's accounts, and nothing else."""
    words = answers.without_regret(text) if mentions("talk.sorry", text) else split_lead(text)[1]
    picks, rest = accounts.own_account(context, words)
    goes_on = context.state.identity.accounts and context.state.last and rest != text
    is_another = goes_on and not picks and says("talk.of_another", rest)
    if is_another and not (dates_in(rest, context.region) or context.router.route(rest, LIKELY)):
        return SwitchAccount()  # "¿y su hermano?", "¿y del negocio?"
    is_all = labels.FILLERS.issuperset(normalize(rest).split()) or command_in(rest) in COURTESIES
    return SwitchAccount(picks) if picks and is_all else None


def _if_ours(context: Context, command: Command, message: Message) -> Act | None:
    """The command's act, unless a tool or the model may know better what the words are for."""
    state, router, text = context.state, context.router, message.text
    stems = {word[:6] for word in context.known_words if len(word) > 4}
    is_tools_word = any(word[:6] in stems for word in normalize(text).split())
    if (
        command == "cancel"
        and not (state.requests or context.awaiting())
        and is_tools_word
        and router.near(text)
    ):
        # "We'll leave it there" could pass for a cancelled order.
        return None
    if command == "call" and router.route(text, LIKELY):
        return None
    if command in ("yes", "no") and (guesses := buttons.suggestions(context)):
        is_taken = command == "yes" and len(guesses) == 1
        act = buttons.bound(context, guesses[0]) if is_taken else ShowMenu()
        if isinstance(act, Start) and says("talk.okay", text):  # which may only mean "I see"
            act.doubts.add("value")
        return act
    has_account = state.identity.grants or state.identity.accounts or state.requests
    for_model = (
        command in ("yes", "no", "repeat")  # the model may have asked something
        or (command in COURTESIES and not context.bot.local_routing)
        or (command in ("switch", "other") and not has_account)
    )
    return None if for_model and context.has_model else _obey(context, command, message)


def _obey(context: Context, command: Command, message: Message) -> Act:
    state = context.state
    match command:
        case "person" | "call":
            return AskForPerson()
        case "opt_out" | "opt_in":
            return OptOut(command == "opt_out")
        case "cancel":
            return Cancel()
        case "switch" | "other":
            others = state.identity.other_accounts()
            return SwitchAccount(others[0] if command == "other" and len(others) == 1 else {})
        case "thanks" | "wait":
            return SmallTalk(command)
        case "no":
            return SmallTalk("noted")
        case "yes" if state.last and says("talk.okay", message.text):
            return SmallTalk("noted")
    return ShowMenu("greeting" if command == "greeting" else "menu")


def while_waiting(context: Context, reading: Reading, reason: str | None) -> Reading:
    """Until a person comes, the bot serves only what is surely meant for it."""
    serves_requests = reason != "asked" or context.opens_at(context.team)

    def is_served(act: Act) -> bool:
        if isinstance(act, Start | SwitchAccount):
            return bool(serves_requests and not (isinstance(act, Start) and act.doubts))
        if isinstance(act, Unclear):  # it may be for a question that the bot has put since
            return bool(context.question and not context.question.misses)
        if isinstance(act, Cancel):
            return bool(context.question or context.awaiting())
        is_menu = isinstance(act, ShowMenu) and says("talk.menu", reading.taken[-1].text)
        return is_menu or not isinstance(act, ShowMenu | SmallTalk | AskForPerson)

    if reading.route == "button" or (reading.acts and all(map(is_served, reading.acts))):
        return reading
    return Reading([SmallTalk("still_waiting")], reading.taken, "none")


def opt_outs(context: Context, texts: Iterable[str]) -> list[Act]:
    """While a person has the conversation. "Alta" may well answer their question."""
    acts: list[Act] = []
    is_out = context.opted_out
    for text in texts:
        if command_in(text) == ("opt_in" if is_out else "opt_out"):
            is_out = not is_out
            acts.append(OptOut(is_out))
    return acts
