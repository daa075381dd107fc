"""Asks the model what words mean, or what to do next. It proposes acts; code decides."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bot import jsontext
from bot.channels.base import OutboundMessage
from bot.conversation.message_context import described
from bot.conversation.outcome_messages import with_account
from bot.conversation.state import Doubt, Proposal, Request, Result
from bot.conversation.turn import Turn
from bot.conversation.visitor_allowance import take_model_call
from bot.definition.runtime.coercion import MASK
from bot.dialogue import results, sensitive_input
from bot.dialogue.acts import Act, Answer, AskForPerson, Cancel, Correct, Repeat, Start
from bot.dialogue.context import Context
from bot.dialogue.prompts import still_awaiting
from bot.dialogue.understanding import accounts, answers, buttons, corrections, intents
from bot.llm import claims, prompt
from bot.llm.completion import Completion, Json, ToolCall
from bot.llm.errors import ModelFailed
from bot.llm.grounding import ungrounded
from bot.nlu.parse.masking import Placeholders
from bot.nlu.parse.numbers import numbers_in
from bot.nlu.parse.slot_values import extract_from_request, is_free_text
from bot.store.messaging.messages import Message
from bot.tools.scheduling import BOOK

MAX_ROUNDS = 5
MAX_WORDS_CHARACTERS = 16_000
FILES_KEPT, FILE_SECONDS = 5, 30 * 60
UNHEARD = ("new", "held", "failed", "deleted")


class NewMessageArrived(Exception):
    """The customer wrote again while the model was thinking; nothing has been done yet."""


@dataclass
class Advice:
    """Acts, or else a reply in the model's own words."""

    acts: list[Act] = field(default_factory=list)
    proposal: Proposal | None = None
    doubts: set[Doubt] = field(default_factory=set)
    reply: OutboundMessage | None = None
    text: str = ""  # the reply, less what the model must not see of it


def consult(turn: Turn, context: Context, request: Request, may_start_over: bool) -> Advice | None:
    """None if the model fails, misbehaves twice, or has had its rounds."""
    try:
        is_spent = len(request.proposals) >= MAX_ROUNDS
        return None if is_spent else _Consultation(turn, context, request).advice(may_start_over)
    except ModelFailed:
        return None


def words_of(turn: Turn, request: Request) -> str:
    sealed = request.sealed_words
    return turn.services.vault.unseal(sealed) if sealed else request.words


class _Consultation:
    def __init__(self, turn: Turn, context: Context, request: Request) -> None:
        self.turn, self.context, self.request = turn, context, request
        self.words, past = words_of(turn, request), context.timeline()
        self.open = None if request.results else context.open
        steps, own = context.release.steps, context.bot.tools
        needs_agent = any(steps[name].tool.approval == "agent" for name in own)
        self.awaiting = context.awaiting() if needs_agent and not request.results else []
        last = context.state.last
        self.done = last.tool if last and context.just_wrote and not request.results else ""
        self.offers = (
            buttons.unanswered(context, turn.taken[-1])
            if turn.taken and not request.results
            else []
        )
        self.hidden = Placeholders(sensitive_input.secrets_of(turn))
        opening = prompt.system_message(context.bot, context.region)
        asked = {"role": "user", "content": _with_quote(turn, past, self.words)}
        spoken = [*prompt.history(_lines(turn, past)), asked]
        read = [one for one in past if one.content.read_at > context.now - FILE_SECONDS]
        # A file reaches the model as a tool's result, and not as the customer's words.
        texts = [
            text for one in read if (text := one.content.file_text) and one.status != "deleted"
        ]
        files = [Result("read_file", "{}", text, []) for text in texts[-FILES_KEPT:]]
        has_pages = any(
            one.cites or steps[one.tool].tool.uses == "web_search" for one in request.results
        )
        self.is_hearsay = bool(read) or has_pages or "hearsay" in request.doubts
        self.talk = [opening, *self._without_secrets(spoken, files)]
        self.trusted = [context.bot.instructions, *(one.text for one in (*files, *request.results))]
        self.said = [line["content"] for line in (*spoken, opening)]

    def advice(self, may_start_over: bool) -> Advice:
        turn, request, talk = self.turn, self.request, self.talk
        model = turn.services.model
        assert model
        for _ in ("proposal", "correction"):
            if not take_model_call(turn.services, turn.lease.conversation):
                break
            turn.record.model_calls += 1
            completion = model.ask(talk, self._tools(model.max_tools))
            turn.record.tokens += completion.tokens
            is_first = may_start_over and not request.results and not turn.record.tool
            if is_first and turn.services.database.read(turn.has_more_text):
                raise NewMessageArrived
            try:
                if completion.calls:
                    return self._proposed(completion)
            except prompt.InvalidToolCall as error:
                talk = [*talk, _note(f"Your tool call was not run. {error}")]
                continue
            answer = self.hidden.shown(completion.text)
            loose = ungrounded(answer, self.trusted, self.said) + self._unfounded(answer)
            if not (loose := self.hidden.hide_known(loose)):
                return self._reply(results.cited(turn.texts, request, answer))
            note = f"That was not sent: no source gives {', '.join(loose)}. Use a tool, or omit it."
            talk = [*talk, {"role": "assistant", "content": completion.text}, _note(note)]
        raise ModelFailed("it gave no answer that could be used")

    def _unfounded(self, answer: str) -> list[str]:
        """What it says of the customer's account, with no tool's word for it."""
        context, request = self.context, self.request
        if request.wrote or any(one.fallback and not one.cites for one in request.results):
            return []
        tools = [context.release.steps[name] for name in context.bot.tools]
        actions = [
            words for one in tools if one.may_write for words in (one.title, *one.tool.examples)
        ]
        found = claims.says_standing(answer) + claims.says_done(answer, actions)
        return [one for one in found if not any(one in source for source in self.trusted)]

    def _tools(self, most: int) -> list[Json]:
        context = self.context
        tools = prompt.tools_of(context.release, context.bot_name, context.state.identity.level)
        is_open = self.open or self.offers or self.awaiting or self.done
        tools = [*tools, *prompt.question_tools()] if is_open else tools
        if len(tools) <= most:
            return tools
        ranks = {name: rank for rank, name in enumerate(context.router.ranking(self.words))}
        own = set(context.bot.tools)
        names = [tool["function"]["name"] for tool in tools]
        kept = sorted(names, key=lambda name: ranks.get(name, len(ranks)) if name in own else -1)
        return [tool for tool in tools if tool["function"]["name"] in kept[:most]]

    def _reply(self, text: str) -> Advice:
        """Whatever the model said of it, a request that it has interrupted is still open."""
        context, bubbles = self.context, [OutboundMessage(text, markdown=True)]
        last = context.state.last
        if self.open and context.question:
            title = context.steps(self.open)[self.open.runs[0].tool].title
            bubbles[0].text += "\n\n" + context.texts("still_open", action=title)
        elif last and last.tool in self.awaiting and (reminder := still_awaiting(context)):
            bubbles[0].text += f"\n\n{reminder.text}"
            bubbles[0].options = reminder.options
        for result in self.request.results:
            step = context.release.steps[result.tool]
            bubbles = with_account(context.texts, step, context.state.identity, bubbles)
        return Advice(reply=bubbles[0], text=text)

    def _proposed(self, completion: Completion) -> Advice:
        acts = [self._act(call) for call in completion.calls]
        if person := [act for act in acts if isinstance(act, AskForPerson)]:
            return Advice([person[0]])
        at_question = [act for act in acts if not isinstance(act, Start)]
        calls = [(call.id, call.name) for call in completion.calls]
        doubts: set[Doubt] = {"hearsay"} if self.is_hearsay else set()
        # Text planted in a result may have asked for this.
        doubts |= {"planted"} if self.request.results else set()
        proposal = Proposal(completion.message, calls, len(self.request.results))
        return Advice(
            [*at_question[:1], *(act for act in acts if isinstance(act, Start))], proposal, doubts
        )

    def _act(self, call: ToolCall) -> Act:
        context, waiting = self.context, self.open
        arguments = prompt.arguments_of(call, self.hidden.fill)
        if call.name == prompt.TALK_TO_A_PERSON:
            team = arguments.get("team")
            return AskForPerson(
                "model", team if team in list(context.release.definition.teams) else None
            )
        if self.offers and call.name == prompt.ANSWER_QUESTION:
            pressed = buttons.for_offers(context, self.offers, str(arguments.get("answer", "")))
            if pressed and isinstance(pressed[0], Start):
                pressed[0].doubts.add("guessed")
            if pressed:
                return pressed[0]
        if (waiting or self.awaiting or self.done) and call.name == prompt.CANCEL_REQUEST:
            return Cancel(picks=accounts.own_account(context, self.words)[0], words=self.words)
        if waiting and call.name == prompt.ANSWER_QUESTION:
            return self._answer(waiting, str(arguments.get("answer", "")))
        hint = str(arguments.pop(prompt.CHOICE, ""))
        inputs = prompt.inputs_of(call.name, arguments, context.release, context.bot)
        step = context.release.steps[call.name]
        if step.may_write and any(
            # Staff may create an account and then its contact, with the one tool.
            one.tool == call.name
            and (not context.bot.staff or jsontext.loads(one.arguments) == inputs)
            for one in self.request.results
        ):
            raise prompt.InvalidToolCall(f"{call.name} has already been done.")
        if step.function == BOOK and ungrounded(
            inputs.get("message", ""), [*self.trusted, *self.said], []
        ):
            raise prompt.InvalidToolCall("No source gives the figures or links in that message.")
        act = intents.start(context, step, inputs, self.words)
        act.hint = hint
        if self.is_hearsay:
            intents.distrust(context, act, self.turn.taken)
        # The model cannot tell the customer's accounts apart, so the card says which it is.
        if self._has_unwritten_value(act) or (
            context.state.identity.accounts and step.level != "none"
        ):
            act.doubts.add("value")
        is_open = waiting and waiting.runs[0].tool == call.name and not waiting.runs[0].keys
        is_elsewhere = any(act.run.picks.values()) or accounts.other_accounts_in(
            context, self.words
        )
        if not waiting or not is_open or is_elsewhere or act.account:
            return act
        if act.preface:
            return Repeat(waiting, act.preface)
        return Correct(waiting, act.run.inputs, words=hint or self.request.words)

    def _answer(self, request: Request, text: str) -> Act:
        """The model only restates the words. It never approves, and never gives a secret."""
        context, question = self.context, request.question
        assert question
        if self.is_hearsay and answers.proves_identity(context, request):
            return Repeat(request, "type_it")
        act: Act | None = None if question.sensitive else answers.answer(context, request, text)
        if isinstance(act, Answer):
            act.doubts.add("value")
            step = context.steps(request)[request.current.tool]
            if context.asked(request) and intents.is_foreign(
                context, step, question.parameter, self.words
            ):
                return Repeat(request, "other_currency")
        is_card = question.kind == "approval"
        act = act or corrections.correction(context, request, text)
        return act or Repeat(request, "not_confirmed" if is_card else "not_readable", is_miss=True)

    def _has_unwritten_value(self, act: Start) -> bool:
        """Whether the model gave a preapproved write a value that the words do not plainly hold."""
        step, region = self.context.release.steps[act.run.tool], self.context.region
        if not self.context.writes_unasked(step):
            return False
        each = [numbers_in(numeral, region) for numeral in re.findall(r"\d[\d.,']*", self.words)]
        figures = set(numbers_in(self.words, region))
        figures -= {value for values in each if len(values) > 1 for value in values}

        def is_written(name: str, value: Any) -> bool:
            parameter = step.parameters[name]
            if parameter.type in intents.FIGURES and not parameter.enum:
                return value in figures
            if self.context.bot.staff:  # whose values come from records as much as from words
                return True
            read = extract_from_request(name, parameter, self.words, region)
            return (
                is_free_text(parameter)
                or read == [value]
                or (bool(parameter.pattern) and str(value) in self.words)
            )

        return not all(itertools.starmap(is_written, act.run.inputs.items()))

    def _without_secrets(self, spoken: list[Json], files: list[Result]) -> list[Json]:
        """The talk as the model gets it. The customer's words go first, to say what is hidden."""
        hidden = self.hidden
        theirs = {
            n: hidden.hide(one["content"]) for n, one in enumerate(spoken) if one["role"] == "user"
        }
        talk = [
            line
            | {
                "content": (theirs.get(n) or hidden.hide_known(line["content"]))[
                    -MAX_WORDS_CHARACTERS:
                ]
            }
            for n, line in enumerate(spoken)
        ]
        notes = [_note(prompt.PLACEHOLDER_RULE)] if hidden else []
        notes += [_note(hidden.hide_known(self._open_question(self.open)))] if self.open else []
        notes += [_note(prompt.AWAITING.format(tool=tool)) for tool in self.awaiting[-1:]]
        notes += [_note(prompt.JUST_DONE.format(tool=self.done))] if self.done else []
        # A title with a placeholder may hold part of a direct result.
        written = {
            one.title
            for tool in self.context.release.definition.tools.values()
            for bubble in tool.reply
            for one in bubble.buttons
        }
        if titles := [
            one.title
            for offer in self.offers
            for one in offer.content.options
            if one.id and one.title in written
        ]:
            notes.append(_note(prompt.OPEN_OFFER.format(titles=", ".join(dict.fromkeys(titles)))))
        return [*notes, *talk, *self._exchanges(files)]

    def _open_question(self, request: Request) -> str:
        """Never the question's own text or a list's labels, which may hold a direct result."""
        question, parameter, run = request.question, self.context.asked(request), request.runs[0]
        assert question
        asked = {"choice": "to pick from a list", "approval": "to confirm"}.get(
            question.kind, "to prove who they are"
        )
        if parameter and not question.sensitive:
            asked = f"for {question.parameter}: {jsontext.dumps(prompt.schema_of(parameter))}"
        return prompt.OPEN_QUESTION.format(asked=asked, tool=run.tool)

    def _exchanges(self, files: list[Result]) -> Iterator[Json]:
        """Each proposal as it came, with its results. Other results get a made-up call."""
        proposals, hide = self.request.proposals, self.hidden.hide_known
        starts = [one.first_result for one in proposals] + [len(self.request.results)]
        for number, result in enumerate([*files, *self.request.results[: starts[0]]]):
            arguments = jsontext.dumps(hide(jsontext.loads(result.arguments)))
            yield from prompt.exchange(
                ToolCall(f"call{number:05}", result.tool, arguments), hide(result.text)
            )
        for proposal, start, end in zip(proposals, starts, starts[1:], strict=False):
            yield proposal.message
            own = self.request.results[start:end]
            for call_id, tool in proposal.calls:
                index = next((n for n, one in enumerate(own) if one.tool == tool), None)
                text = "[Not run.]" if index is None else hide(own.pop(index).text)
                yield {"role": "tool", "tool_call_id": call_id, "content": text}


def _note(text: str) -> Json:
    return {"role": "system", "content": text}


def _with_quote(turn: Turn, past: list[Message], words: str) -> str:
    quotes = {one.content.quotes for one in turn.taken} - {None}
    quoted = [text for _, text in _lines(turn, [one for one in past if one.provider_id in quotes])]
    extras = filter(None, map(described, turn.taken))
    return "\n".join([*(f"[In reply to: {text}]" for text in quoted), *extras, words]).strip()


def _lines(turn: Turn, past: list[Message]) -> Iterator[tuple[str, str]]:
    for message in past:
        if message.status in UNHEARD or message.kind in ("run", "note"):
            continue
        if message.author == "customer":
            text = sensitive_input.original_of(turn, message) or f"[Sent a {message.kind}.]"
            if message.kind == "tap" or text == MASK:
                text = "[Tapped a button.]" if message.kind == "tap" else "[Gave a secret value.]"
            yield "user", message.model_text or f"{described(message)} {text}".strip()
        elif message.model_text is None:
            yield "assistant", "[A message from the business.]"
        elif message.model_text:
            yield "assistant", message.model_text
