"""Takes a turn: interprets the messages, applies their acts, and runs what those start."""

import functools
import itertools
from collections.abc import Callable

from msgspec.structs import replace

from bot import clock
from bot.conversation import assignment
from bot.conversation.state import REPEAT_SECONDS, Doubt, Request
from bot.conversation.turn import TakenOver, Turn
from bot.dialogue import acts as a
from bot.dialogue import pending, prompts, results, rules, sensitive_input
from bot.dialogue.context import Context
from bot.dialogue.machine import Machine
from bot.dialogue.machine.stack import AwaitAgent, HandOff, Withdraw
from bot.dialogue.understanding import intents, interpret, model, open_question, shared
from bot.runs import tool_runs
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.maintenance import restores
from bot.store.messaging import conversations, messages
from bot.store.messaging.leases import Lease
from bot.store.messaging.messages import Message
from bot.tools.outcomes import Done, Failed, NeedsApproval, Pending, name_of
from bot.tools.run import Run
from bot.tools.runner import advance

MAX_FRESH_STARTS = 3
MAX_BURST = 50
TIMELINE_MESSAGES = 60
DELAYED_SECONDS = 3600
ALONE = ("tap", "own_phone", "order", "form")  # kinds that are never part of a burst
FILES = ("audio", "image", "document", "video")


def take_turn(services: Services, lease: Lease, waiting: list[Message]) -> Turn:
    """Starts over, a few times at most, if more text comes while the model is thinking."""
    calls = tokens = 0
    for fresh_starts in itertools.count():
        turn = Turn(services, lease, sorted(waiting, key=lambda one: (one.sent_at, one.id)))
        turn.record.model_calls, turn.record.tokens = calls, tokens
        try:
            Engine(turn, may_start_over=fresh_starts < MAX_FRESH_STARTS).respond()
            break
        except model.NewMessageArrived:
            calls, tokens = turn.record.model_calls, turn.record.tokens
            work = services.database.read(messages.work, lease.id)
            waiting = [message for message in work if message.status == "new"] or waiting
    return turn


def hand_off(turn: Turn, reason: str, preface: str) -> None:
    """Passes the conversation to a person, from outside the dialogue."""
    engine = Engine(turn)
    engine.machine.hand_off(reason, preface)
    engine.settle()


def take_up(turn: Turn, row: Message) -> Callable[[Connection], None]:
    """Takes a tool run into the dialogue, where it may ask the customer for what it lacks."""
    engine = Engine(turn)
    engine.start(row, tool_runs.tool_run_of(row).run)

    def store(db: Connection) -> None:
        turn.finish(db)
        messages.change(db, row.id, status="dropped")

    return store


class Engine:
    def __init__(self, turn: Turn, may_start_over: bool = False) -> None:
        self.turn, self._may_start_over = turn, may_start_over
        services, conversation = turn.services, turn.lease.conversation
        self._read = read = services.database.read
        self._is_waiting = conversation.status == "waiting"
        self.context = Context(
            turn.state,
            turn.live,
            turn.bot_name,
            has_model=bool(services.model and not services.model.is_resting)
            and not self._is_waiting,
            phone=conversation.phone,
            is_window_closed=clock.now() >= turn.channel.window_ends(conversation),
            can_share_phone=turn.channel.settings.type != "web",
            opted_out=conversation.opted_out,
            team=conversation.team,
            waiting_since=conversation.status_at if self._is_waiting else 0,
            version=services.catalog.version,
            timeline=functools.cache(
                lambda: read(messages.latest, conversation.id, TIMELINE_MESSAGES)
            ),
            offer=lambda button: read(messages.offering, conversation.id, button),
            pending=functools.cache(lambda: read(pending.requests, conversation.id)),
            restored_at=functools.cache(lambda: read(restores.latest)),
        )
        self.machine = Machine(self.context, services.vault)

    def respond(self) -> None:
        turn, conversation = self.turn, self.turn.lease.conversation
        is_stopped = turn.services.limiter.is_stopped("bot", turn.bot_name)
        is_unserved = self._is_waiting and (is_stopped or conversation.reason == "flood")
        if turn.bot.staff and not turn.person:
            self._stay_quiet()
            self._apply([a.SmallTalk("staff_only")])
        elif turn.state.taken and turn.state.requests:
            turn.record.route = "resumed"
        elif is_unserved or assignment.agent_has_it(conversation, turn.bot, clock.now()):
            self._stay_quiet()
        elif is_stopped:
            self._stay_quiet()
            self._apply([a.AskForPerson("stopped")])
        else:
            self._listen()
        self._work()
        self.machine.close(turn.taken, bool(turn.record.tool))
        self.settle()

    def start(self, row: Message, run: Run) -> None:
        turn, conversation = self.turn, self.turn.lease.conversation
        is_resumed = row.id in turn.state.taken and turn.state.requests
        turn.take([row])
        turn.record.route = "order"
        if (
            not is_resumed
            and run.tool in turn.live.steps
            and not assignment.agent_has_it(conversation, turn.bot, clock.now())
        ):
            self.context.received_at = clock.now()
            self._apply([a.Start(run)])
        self._work()
        self.settle()

    def settle(self) -> None:
        """Completes the trace, and leaves the effects to be stored with the turn."""
        record, question = self.turn.record, self.turn.state.question
        is_handed_off = any(isinstance(effect, HandOff) for effect in self.machine.effects)
        if is_handed_off and record.outcome in ("answered", "not_understood"):
            record.outcome = "handoff"
        if question and record.outcome.startswith("needs_"):
            record.acts.append(f"Ask({question.parameter or question.kind})")
        self.turn.effects.append(self._store)

    def _stay_quiet(self) -> None:
        """A person has the conversation, but an opt-out is still honoured."""
        turn = self.turn
        turn.take(turn.waiting)
        turn.record.outcome = "left_to_a_person"
        for message in turn.waiting:
            sensitive_input.show_to_a_person(turn, message)
        self.machine.drop_all()
        self._apply(interpret.opt_outs(self.context, map(turn.words_of, turn.waiting)))

    def _listen(self) -> None:
        turn, context, first = self.turn, self.context, self.turn.waiting[0]
        in_a_row = itertools.takewhile(lambda one: one.kind not in ALONE, turn.waiting[:MAX_BURST])
        burst = [first] if first.kind in ALONE else list(in_a_row)
        context.now, context.received_at = min(context.now, first.created_at), burst[-1].created_at
        reading = self._interpret(burst)
        context.now = clock.now()
        if self._is_waiting:
            reading = interpret.while_waiting(context, reading, turn.lease.conversation.reason)
            turn.record.outcome = "answered" if reading.route != "none" else "left_to_a_person"
        turn.take(reading.taken)
        turn.record.route = reading.route
        if reading.button:
            content = replace(turn.taken[-1].content, button_id=reading.button, sealed=None)
            turn.effects.append(
                lambda db: messages.change(db, turn.state.taken[-1], content=content)
            )
        self.machine.doubts |= self._doubts(reading.taken)
        self._apply(sensitive_input.protect(turn, context, reading))

    def _interpret(self, burst: list[Message]) -> interpret.Reading:
        turn, context = self.turn, self.context
        if act := shared.for_request(turn, context, burst):
            return interpret.Reading([act], burst, "answer")
        acts: list[a.Act] = []
        if any(message.kind in FILES for message in burst):
            from bot.dialogue.understanding import attachments

            burst, acts = attachments.read(turn, context, burst)
        burst = [
            replace(one, text=turn.words_of(one)) if one.content.sealed else one for one in burst
        ]
        return interpret.interpret(context, burst, acts)

    def _doubts(self, taken: list[Message]) -> set[Doubt]:
        doubts: set[Doubt] = set()
        if any(clock.now() - message.sent_at > DELAYED_SECONDS for message in taken):
            doubts.add("delayed")
        if any(message.content.read_at for message in taken):
            doubts.add("hearsay")
        return doubts

    def _apply(self, acts: list[a.Act], into: Request | None = None) -> None:
        self.turn.record.acts += map(a.describe, acts)
        if any(isinstance(act, a.Decline) for act in acts):
            self.turn.record.outcome = "cancelled"
        self.machine.apply(acts, into)

    def _work(self) -> None:
        """Until every request is done, has failed, or waits for the customer."""
        while request := self.machine.next_request():
            self.context.now = clock.now()
            if not request.runs:
                self._consult(request)
                continue
            try:
                self._run(request)
            except TakenOver:
                self.turn.record.outcome = "taken_over"
                self.machine.report_writes(request, request.current)
                self.machine.drop_all()

    def _run(self, request: Request) -> None:
        turn, context, run = self.turn, self.context, request.current
        turn.use(turn.services.catalog.version(request.version))
        turn.record.tool = request.runs[0].tool
        may_write = context.steps(request)[turn.record.tool].may_write
        if may_write and any(message.sent_at < context.restored_at() for message in turn.taken):
            self.machine.doubt(request, {"may_be_done"})
        has_more = any(
            one.kind == "text" and one.id not in turn.state.taken for one in turn.waiting
        )
        run_context = turn.run_context(
            turn.state.identity,
            turn.checkpoint,
            preapproved=rules.preapproved(context, request, turn.bot.preapproved, has_more),
            just_written=() if request.again else [one.fingerprint for one in turn.state.writes],
        )
        outcome = advance(run_context, run)
        context.now, turn.record.outcome = clock.now(), name_of(outcome)
        if isinstance(outcome, NeedsApproval) and outcome.by == "agent" and not request.again:
            since = context.now - REPEAT_SECONDS
            if done := self._read(pending.just_done, turn.lease.id, run.fingerprint, since):
                self.machine.repeat_reply(request, *done)
                return
        if context.steps(request)[outcome.tool].function == results.SEARCH:
            fits = isinstance(outcome, Done) and outcome.result["fits"]
            is_miss = isinstance(outcome, Done | Failed) and not fits
            turn.record.outcome = "unanswered" if is_miss else turn.record.outcome
            if isinstance(outcome, Done) and not fits and not context.has_model:
                outcome.reply = (
                    prompts.headings(context, outcome.result["headings"]) or outcome.reply
                )
        self.machine.take(request, outcome)
        if isinstance(outcome, Pending) and run.writing:
            # At once, since a later checkpoint and a crash would lose an effect.
            turn.lease.write(tool_runs.carry_on, turn, request.version, run)
        if act := shared.sent_earlier(turn, context, request):
            self.machine.unask()
            self._apply([act])

    def _consult(self, request: Request) -> None:
        """Asks the model. Without one, or if it fails: the open question, documents, or a guess."""
        turn, context = self.turn, self.context
        if advice := context.has_model and model.consult(
            turn, context, request, self._may_start_over
        ):
            self.machine.consulted(request, advice.proposal)
            self.machine.doubt(request, advice.doubts)
            if advice.reply:
                self.machine.answered(request, [advice.reply], advice.text)
            self._apply(advice.acts, request)
            return
        self.machine.consulted(request)
        if request.results:
            return
        context.has_model = False
        words = model.words_of(turn, request)
        acts = open_question.last_resort(context, words)
        turn.record.route = "answer" if acts else "menu"
        if acts or not self._search(request):
            acts = acts or [intents.guessed(context, request.words, "hearsay" in request.doubts)]
            turn.record.outcome = "not_understood" if turn.record.route == "menu" else "answered"
            self._apply(acts, request)

    def _search(self, request: Request) -> bool:
        """Sends the passage that fits, with likely tools under it, or the nearest headings."""
        turn, context = self.turn, self.context
        for step in map(turn.live.steps.__getitem__, turn.bot.tools):
            if (
                step.function != results.SEARCH
                or step.may_write
                or not any(map(str.isalpha, request.words))
            ):
                continue
            run_context = turn.run_context(turn.state.identity, turn.checkpoint)
            done = advance(run_context, Run(step.name, {"question": request.words}))
            if not isinstance(done, Done) or not (
                done.result["fits"] or done.result.get("headings")
            ):
                continue
            guesses = [
                one for one in intents.near(context, request.words) if one.run.tool != step.name
            ]
            if not done.result["fits"] and guesses:
                continue
            bubbles = (
                done.reply
                if done.result["fits"]
                else prompts.headings(context, done.result["headings"])
            )
            prompts.add_guesses(context, bubbles[-1], guesses)
            said = None if step.tool.is_direct else "\n".join(bubble.text for bubble in bubbles)
            self.machine.answered(request, bubbles, said)
            turn.record.route, turn.record.tool = "search", step.name
            turn.record.outcome = "done" if done.result["fits"] else "unanswered"
            return True
        return False

    def _store(self, db: Connection) -> None:
        """Carries out the machine's effects, in the transaction that stores the turn."""
        turn, now = self.turn, self.turn.ended_at
        for effect in self.machine.effects:
            match effect:
                case a.OptOut(out):
                    conversations.change(db, turn.lease.id, opted_out=out)
                case Withdraw(request):
                    is_withdrawn = bool(request and pending.withdraw(db, request))
                    since = turn.state.last_at if turn.state.last else now
                    approved = pending.approved(db, turn.lease.id, since)
                    self.machine.cancelled(effect, is_withdrawn, approved)
                case AwaitAgent(version, run, need):
                    tool_runs.await_approval(db, turn, version, run, need)
                case HandOff(reason, team, collected):
                    turn.handoff = True
                    if assignment.bot_may_answer(turn.lease.conversation, turn.bot, now):
                        assignment.hand_off(db, turn.lease.id, reason, now, team, collected)
        self.machine.sending(now, lambda: turn.has_more_text(db))
