"""Reads words that change a value or a pick, of the open request or of the last one."""

import re
from typing import Any

from bot.conversation.state import FRESH_SECONDS, Request
from bot.definition.models.tools import Parameter
from bot.dialogue.acts import Act, Cancel, Correct, Repeat, Start, SwitchAccount
from bot.dialogue.context import Context
from bot.dialogue.understanding import accounts, intents
from bot.dialogue.understanding.answers import readings, without_regret
from bot.nlu.parse import labels
from bot.nlu.parse.commands import (
    LONGEST,
    mentions,
    says,
    split_lead,
    without_then,
)
from bot.nlu.parse.dates import days_around, read_dates
from bot.nlu.parse.options import substance
from bot.nlu.parse.slot_values import (
    extract_from_request,
    is_free_text,
    is_named_in,
    only_value,
    parse_answer,
)
from bot.text import vocabulary
from bot.text.normalize import fold, normalize
from bot.tools.run import Run

# Nobody denies a figure that they never gave, so after "2" a "no 3" puts it right.
_NO_BEFORE_A_FIGURE = re.compile(vocabulary.expand(r"^<talk.no> (?=\d[\d.,]*$)"))
_ADDRESS = re.compile(r"([a-z]+ ){0,3}[a-z]{4,} \d+")
_WITH = re.compile(
    vocabulary.expand(r"(?:(?P<with><answer.with>)|<answer.without>) (?:<talk.the> )?(?P<what>\w+)")
)
_BUT = re.compile(vocabulary.expand(r"(?i)(?<=\w),? <answer.but> "))
_FOR = re.compile(vocabulary.expand(r"(<talk.for>|<talk.the>) "))


def day_and_hour(context: Context, request: Request, text: str) -> Correct | None:
    """Words that give both, at the question for either: "el sábado a las 16"."""
    run, asked = request.runs[0], context.asked(request)
    if not asked or asked.type not in ("date", "time") or request.current is not run or run.keys:
        return None
    if len(text.split()) < 2:
        return None
    parameters = context.steps(request)[run.tool].parameters
    names = [
        [name for name, one in parameters.items() if one.type == kind] for kind in ("date", "time")
    ]
    if any(len(some) != 1 for some in names):
        return None
    found = {
        name: extract_from_request(name, parameters[name], text, context.region)
        for (name,) in names
    }
    values = {name: read[0] for name, read in found.items() if len(read) == 1}
    is_more = values.keys() - {request.question.parameter if request.question else ""}
    return Correct(request, values) if is_more else None


def correction(context: Context, request: Request, text: str) -> Act | None:
    """Words that change an earlier answer, as "perdón, es 4418" or "mejor el viernes" do."""
    question, run = request.question, request.runs[0]
    assert question
    if len(text) > LONGEST or run.keys:
        return None
    if question.kind == "approval" and mentions("talk.as_well", text):  # it replaces nothing
        return Repeat(request, "one_at_a_time", is_doubt=True)
    for read in (_on_another_pick, day_and_hour, _beside_an_answer):
        if act := read(context, request, text):
            return act
    rest, is_sorry = without_regret(text), _is_sorry(text)
    asked = context.asked(request)
    is_open_ended = bool(asked and is_free_text(asked))
    is_yes_or_no = asked and asked.type == "boolean" and not mentions("talk.sorry", text)
    own_words = text if is_yes_or_no and not is_sorry else rest
    answers_too = not is_open_ended and bool(readings(context, request, own_words))
    if question.sensitive and (answers_too or is_open_ended):
        return None
    is_number = is_open_ended and re.search(r"\d{3}", text)  # "es para la 4486"
    if is_number and (picks := _new_picks(context, request, rest)).items() - run.picks.items():
        return Correct(request, picks={**picks})
    # With no word of regret, only what cannot answer the question is a correction.
    if not is_sorry and (answers_too or is_open_ended or len(text.strip()) < 2):
        return None
    days = [
        name
        for name, one in context.steps(request)[run.tool].parameters.items()
        if one.type == "date"
    ]
    if days and days[-1] in run.inputs.keys() - run.bound and says("talk.other_day", text):
        return Correct(request, {days[-1]: None})
    picks = {} if answers_too else _new_picks(context, request, rest)
    for owner in (request.current, run):
        step = context.steps(request)[owner.tool]
        own = step.parameters.keys() - context.state.identity.proofs - {*owner.bound}
        # The latest first, but "de 30" is an option before it is any figure.
        names = [name for name in reversed(owner.inputs) if name in own]
        names.sort(key=lambda name: _specificity(step.parameters[name], text))
        for name in [one for one in names if not answers_too or one == request.answered]:
            value = _new_value(context, name, step.parameters[name], text, owner.inputs[name])
            if value is not None and intents.is_foreign(context, step, name, text):
                return Repeat(request, "other_currency")
            if value is not None and (value != owner.inputs[name] or not answers_too):
                # The hour is looked for in the new day's list.
                hours = [
                    tool
                    for tool, listed in request.lists.items()
                    if labels.gives_hour(listed, text)
                ]
                return Correct(request, {name: value}, dict.fromkeys(hours), text)
    if picks:
        return Correct(request, picks={**picks})
    is_for_account = is_sorry and request.answered in context.state.identity.proofs
    return _other_account(context, text) if is_for_account else None


def _beside_an_answer(context: Context, request: Request, text: str) -> Correct | None:
    """An answer and then a change to an earlier one: "yape, pero que sean 70"."""
    asked, turn = context.asked(request), _BUT.search(text)
    if not asked or not turn or not request.question or asked.sensitive or is_free_text(asked):
        return None
    values = readings(context, request, text[: turn.start()])
    act = (
        correction(context, request, text[turn.start() :].lstrip(", "))
        if len(values) == 1
        else None
    )
    if not isinstance(act, Correct) or request.current is not request.runs[0]:
        return None
    act.values.setdefault(request.question.parameter, values[0])
    return act


def _specificity(parameter: Parameter, text: str) -> int:
    """Which value the words are first tried for. A mere figure is seldom an hour."""
    if parameter.type == "time":
        return -1 if mentions("talk.clock", text) else 2
    return 0 if parameter.enum else 1


def _new_picks(context: Context, request: Request, text: str) -> dict[str, str]:
    """Another item of a list that was answered earlier. It is out of sight, so not by position."""
    for tool, listed in reversed(request.lists.items()):
        found = labels.picked(listed, text, context.region, first=None)
        if len(found) == 1 and tool in request.runs[0].picks:
            return {tool: listed[found[0]]}
    return {}


def _on_another_pick(context: Context, request: Request, text: str) -> Correct | None:
    """Words that move the request to another account or pick, and may answer its question too."""
    question, asked, run = request.question, context.asked(request), request.runs[0]
    assert question
    picks, rest = accounts.own_account(context, without_regret(text))
    for tool, listed in () if picks else request.lists.items():
        if (
            tool in run.picks
            and (found := accounts.named_in(context, listed, rest))
            and found[1] != rest
        ):
            picks, rest = {tool: listed[found[0]]}, found[1]
    if not picks or picks.items() <= run.picks.items() or question.parameter in picks:
        return None
    if labels.FILLERS.issuperset(normalize(rest).split()):
        is_an_address = asked and is_free_text(asked) and not _is_sorry(text)
        is_pointed = _is_sorry(text) or _FOR.match(normalize(text))  # "a la 207" is no amount
        return (
            None
            if is_an_address or (readings(context, request, text) and not is_pointed)
            else Correct(request, picks={**picks})
        )
    is_own = (
        asked
        and not question.sensitive
        and not is_free_text(asked)
        and not request.verification.checks
    )
    values = readings(context, request, rest) if is_own and question.kind == "value" else []
    return (
        Correct(request, {question.parameter: values[0]}, {**picks}) if len(values) == 1 else None
    )


def follow_up(context: Context, text: str) -> list[Act]:
    """Words that ask for the last request again with one thing changed: "¿y el martes?"."""
    last = context.state.last
    if not last or last.bound or last.tool not in context.bot.tools or len(text) > LONGEST:
        return []
    step = context.release.steps[last.tool]
    if says("talk.again", text) and context.now - context.state.last_at < FRESH_SECONDS * 4:
        return [Start(last.afresh(), text, {"guessed"})]
    for name in reversed(last.inputs):
        parameter = step.parameters.get(name)
        if parameter and name not in context.state.identity.proofs:
            value = _new_value(context, name, parameter, text, last.inputs[name])
            # A bare figure is too little to go on.
            is_done = step.may_write and context.just_wrote
            is_meant = _is_sorry(text) or not (is_done or text.strip().isdecimal())
            if parameter.type == "string" and not parameter.enum:  # any word may fit its pattern
                is_meant = is_meant and bool(re.search(r"\d", text))
            is_meant = is_meant and not (step.may_write and mentions("talk.refusal", text))
            if value is not None and is_meant and not intents.is_foreign(context, step, name, text):
                start = Start(last.afresh({name: value}), text, {"value"})
                if last.tool in context.awaiting():
                    return [Cancel(tool=last.tool), start]
                start.preface = "in_addition" if context.just_wrote else ""
                return [start]
    # "Y la de mi hija": the list is read again, and these words may name the pick.
    goes_on = _is_sorry(text) or without_then(text) != text
    is_named = mentions("answer.the_one_of", text) or (
        _FOR.match(normalize(without_then(text))) and not context.router.near(text)
    )
    if last.picks and goes_on and len(text.split()) <= 7 and is_named:
        inputs = last.inputs | intents.guess(context, step, text).run.inputs
        return [Start(Run(last.tool, inputs), text, {"guessed"})]
    act = _other_account(context, text) if context.state.identity.account else None
    return [act] if act else []


def _other_account(context: Context, text: str) -> SwitchAccount | None:
    account = context.state.identity.account
    for step in context.lookups:
        for name, parameter in step.parameters.items():
            before = account.inputs.get(name) if account else None
            is_meant = (before and _is_sorry(text)) or is_named_in(name, parameter, text)
            value = _new_value(context, name, parameter, text, "") if is_meant else None
            if value not in (None, before) and not parameter.sensitive:
                inputs = account.inputs if account and account.tool == step.name else {}
                return SwitchAccount(lookup=Run(step.name, inputs | {name: value}))
    return None


def _is_sorry(text: str) -> bool:
    """A bare "no" must stand apart: "no es 4418" says the opposite of "no, es 4418"."""
    return mentions("talk.sorry", text) or split_lead(text)[0] in ("no", "cancel")


def _new_value(context: Context, name: str, parameter: Parameter, text: str, old: Any) -> Any:
    """None unless the words hold one value for it, and nothing else."""
    rest, region = without_regret(text), context.region
    rest = _NO_BEFORE_A_FIGURE.sub("", rest) if str(old) not in rest else rest
    if parameter.type in intents.FIGURES and not parameter.enum and mentions("time.at", text):
        return None  # "mejor a las 5" is an hour
    if parameter.type == "boolean":  # "sí, pero sin traslado"
        said = _WITH.fullmatch(normalize(rest))
        about = normalize(f"{name} {parameter.description}").split()
        return bool(said["with"]) if said and said["what"] in about else None
    if vocabulary.NEGATIONS.intersection(normalize(rest).split()):
        return None
    # "No, es Olmo 18" puts right Olmo 8: a short text, with a word of the old one.
    before = normalize(old["address"] if parameter.type == "location" and old else str(old)).split()
    kept = {word for word in before if len(word) > 3} & set(normalize(rest).split())
    are_addresses = all(_ADDRESS.fullmatch(one) for one in (" ".join(before), normalize(rest)))
    if (
        is_free_text(parameter)
        and not parameter.is_structured
        and (kept or are_addresses)
        and len(before) <= 6
        and _is_sorry(text)
    ):
        first = next((word for word in rest.split()[:2] if word in kept), rest.split()[0])
        opening = fold(text).find(first) if len(fold(text)) == len(text) else -1
        # "Es apto 21" replaces only the end of "Av. Paulista 1500 apto 12".
        start = fold(str(old)).find(f" {first} ") + 1 if isinstance(old, str) else 0
        whole = f"{str(old)[:start]}{text[opening:]}"
        values = parse_answer(name, parameter, whole, region) if opening >= 0 else []
        return values[0] if values else None
    values = [] if parameter.type == "location" else parse_answer(name, parameter, rest, region)
    if is_free_text(parameter):  # an identifier can be put right, but 12 is no whole address
        is_one_word = len(values) == 1 and " " not in f"{old}{values[0]}"
        is_whole = is_one_word and not (rest.isalpha() or str(old).isalpha())
    elif parameter.type == "date":  # an hour may come with it
        # Which "el 13" or "el jueves": the one nearest to the day that it replaces.
        near = days_around(old, rest, region) if old and values else []
        today = str(region.now().date())
        values = [one for one in near if one >= min(today, *values)][:1] or values
        more = substance(read_dates(rest, region)[1], region.locale.language)
        most = 3 if _is_sorry(text) and "?" not in text else 1
        is_whole = len(values) == 1 and len(more) <= most
    else:
        is_whole = only_value(name, parameter, rest, region)
    if not is_whole or not values:
        return None
    if parameter.type != "string" or parameter.enum:
        return values[0]
    as_typed = re.search(re.escape(values[0]), text, re.IGNORECASE)  # `rest` has no capitals
    found = parse_answer(name, parameter, as_typed[0], region) if as_typed else values
    return found[0] if found else None
