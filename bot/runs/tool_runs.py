"""Tool runs that no customer's message drives: an agent's, the API's, a test's, a schedule's.

Each is a row of its conversation's timeline, so workers claim it like any other work.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Unpack

import msgspec
from msgspec import Struct

from bot import clock, jsontext
from bot.channels.base import OutboundMessage
from bot.conversation import assignment, outbox
from bot.conversation.outcome_messages import (
    failure_text,
    result_messages,
    within_window,
    writes_made,
)
from bot.conversation.state import Reply, Write
from bot.conversation.turn import Turn
from bot.definition.runtime.coercion import coerce_all
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.runs import customer_lookup, pending_writes, recipients, workflows
from bot.store.content.vault import Vault
from bot.store.db.database import Connection
from bot.store.messaging import conversations, messages
from bot.store.messaging.conversations import Conversation
from bot.store.messaging.messages import Message
from bot.tools.identity.levels import Identity
from bot.tools.outcomes import (
    Done,
    Need,
    NeedsApproval,
    Outcome,
    Pending,
    Unknown,
    name_of,
)
from bot.tools.run import Run, StepTrace


class ToolRun(Struct, omit_defaults=True):
    """The payload of a row of the kind `run`."""

    version: int
    run: Run
    origin: Literal["customer", "schedule", "agent", "api", "campaign", "trigger", "test"]
    writes_approved: bool = False
    vouches: bool = False  # whoever started it answers for the customer's level
    in_dialogue: bool = False  # it starts as a request of the customer's, who may be asked things
    deliver: bool = False  # the customer gets the reply
    template: str | None = None  # carries a scheduled reply once the window has closed
    identity: Identity | None = None  # the customer's, as it was when this first ran
    outcome: Outcome | None = None
    ended_at: float = 0
    unknown_write_key: str | None = None  # None if an earlier unknown write kept it from starting
    writes: list[str] = []  # from `workflows.writes_begun`, once the run is forgotten
    steps: list[StepTrace] = []
    lookup: customer_lookup.Lookup = msgspec.field(default_factory=customer_lookup.Lookup)
    tries: int = 0  # that ended with a write pending
    workflow: workflows.Workflow | None = None  # whose wiring is the consent to its writes

    @property
    def current(self) -> Run:
        """The run that a value or a choice is for."""
        return self.lookup.run or self.run

    @property
    def for_customer(self) -> bool:
        """Whether the customer asked for it, and so hears of a failure too."""
        return self.origin in ("customer", "schedule")

    def forget(self) -> None:
        """Drops all but the tool and its inputs, once the run has ended."""
        self.writes += workflows.writes_begun(self.run)
        self.run = Run(self.run.tool, self.run.inputs, fingerprint=self.run.fingerprint)
        self.identity, self.ended_at = None, clock.now()
        self.lookup = customer_lookup.Lookup()


PENDING = ("awaiting", "ordered")
_read = jsontext.reader(ToolRun)


def tool_run_of(message: Message) -> ToolRun:
    return _read(jsontext.dumps(message.payload))


def new_run(vault: Vault, step: ResolvedTool, values: Mapping[str, Any]) -> Run:
    """Returns a run with these values. Raises `InvalidValues` if the parameters refuse them."""
    run = Run(step.name)
    for name, value in coerce_all(step.parameters, values).items():
        run.supply(name, value, vault if step.parameters[name].sensitive else None)
    return run


def enqueue(
    db: Connection, conversation: Conversation, tool_run: ToolRun, person: str | None
) -> int:
    """Queues the run and returns its row's id. Wake the workers after the commit."""
    now = clock.now()
    author: messages.Author = "agent" if person else "bot"
    run_id = _add(
        db, conversation, tool_run, author=author, person=person, status="ordered", due_at=now
    )
    conversations.make_due(db, conversation.id, now, now)
    return run_id


def resume(db: Connection, message: Message, tool_run: ToolRun) -> None:
    """Queues it again, to go on from where it stopped, once it has what it lacked."""
    now = clock.now()
    tool_run.outcome = None
    messages.change(db, message.id, payload=tool_run, status="ordered", due_at=now)
    conversations.make_due(db, message.conversation_id, now, now)


def await_approval(db: Connection, turn: Turn, version: int, run: Run, need: NeedsApproval) -> None:
    """Puts a customer's request before the agents, unless the same one is already there."""
    pending = [one for row, one in requests_of(db, turn.lease.id) if row.status in PENDING]
    if not run.fingerprint or all(one.run.fingerprint != run.fingerprint for one in pending):
        identity = turn.state.identity.frozen()
        tool_run = ToolRun(version, run, "customer", deliver=True, identity=identity, outcome=need)
        _add(db, turn.lease.conversation, tool_run, author="bot", status="awaiting")


def carry_on(db: Connection, turn: Turn, version: int, run: Run) -> None:
    """Moves a customer's pending write out of the turn, so that a crash leaves it in one place."""
    tool_run = ToolRun(version, run, "customer", vouches=bool(turn.person), deliver=True, tries=1)
    tool_run.identity, due_at = turn.state.identity.frozen(), clock.now() + pending_writes.pause(0)
    _add(db, turn.lease.conversation, tool_run, author="bot", status="ordered", due_at=due_at)
    _save_state(db, turn)


def requests_of(db: Connection, conversation_id: int) -> list[tuple[Message, ToolRun]]:
    rows = [(row, tool_run_of(row)) for row in messages.latest_runs(db, conversation_id)]
    return [(row, one) for row, one in rows if one.origin == "customer"]


def execute(turn: Turn, message: Message) -> Callable[[Connection], None]:
    """Runs the tool. Returns the change that stores the outcome."""
    tool_run = tool_run_of(message)
    turn.use(turn.services.catalog.version(tool_run.version))
    # What a run on somebody's behalf proves is not the customer's to keep.
    tool_run.identity = tool_run.identity or turn.state.identity.frozen()
    workflow, preapproved = tool_run.workflow, turn.bot.preapproved if tool_run.for_customer else ()

    def checkpoint(db: Connection) -> None:
        messages.change(db, message.id, payload=tool_run)
        if workflow:
            workflows.audit_write(db, turn, workflow, tool_run.current)

    context = turn.run_context(
        tool_run.identity,
        checkpoint,
        preapproved=workflows.consented(turn.release, tool_run.run) if workflow else preapproved,
        writes_approved=tool_run.writes_approved,
        vouches=tool_run.vouches,
        person=message.person or turn.person,
        detailed=tool_run.origin == "test",
        fails_fast=tool_run.origin in ("agent", "api", "campaign"),
    )
    # A customer's own request, or a scheduled one, is for whoever they were when it was made.
    is_bound = tool_run.for_customer
    blocked: Outcome | None = None
    if tool_run.deliver and tool_run.origin in ("campaign", "trigger"):
        blocked = recipients.stop_before_writes(turn, tool_run.run, bool(workflow))
    if not blocked and not is_bound:
        blocked = customer_lookup.find_customer(context, tool_run.run, tool_run.lookup)
    outcome = blocked or pending_writes.attempt(context, tool_run.run, queues=is_bound)
    is_pending = isinstance(outcome, Pending)
    tool_run.outcome = None if is_pending else outcome
    tool_run.unknown_write_key = (
        tool_run.current.keys.get(outcome.tool) if isinstance(outcome, Unknown) else None
    )
    tool_run.steps += context.trace
    record = turn.record
    record.route, record.tool, record.outcome = "order", tool_run.run.tool, name_of(outcome)
    record.steps = [msgspec.structs.replace(step, detail=None) for step in context.trace]
    if is_pending:
        return _postponed(turn, message, tool_run)
    awaits = isinstance(outcome, NeedsApproval) and (
        outcome.by == "agent" if workflow else tool_run.for_customer
    )
    bubbles = _bubbles(turn, tool_run, outcome) if tool_run.tries or not awaits else []
    is_remembered = tool_run.tries and tool_run.origin == "customer" and tool_run.run.fingerprint
    if is_remembered and isinstance(outcome, Done):  # they may be asking again at this moment
        title, account = turn.release.steps[outcome.tool].title, tool_run.identity.account_picks
        turn.state.writes.append(
            Write(tool_run.run.fingerprint, title, [*account.values()], clock.now(), bubbles)
        )
    following = _following(turn, tool_run, outcome)
    is_judged = workflow and not workflow.is_campaign_row and not following
    trouble = workflows.trouble(outcome) if is_judged else None
    tool = turn.release.steps[tool_run.run.tool].tool
    hands_off = tool_run.deliver and isinstance(outcome, Done) and tool.handoff
    # The model may know which tool wrote, and nothing of what it said.
    for_model = f"[The business sent the customer the result of {tool_run.run.tool}.]"
    if not isinstance(outcome, Need) and not trouble:  # a replay goes on from where it stopped
        tool_run.forget()

    def store(db: Connection) -> None:
        now, conversation = clock.now(), turn.lease.conversation
        turn_id = turn.store_record(db, now)
        if is_remembered:
            _save_state(db, turn)
        status: messages.Status = "awaiting" if awaits else "finished"
        messages.change(
            db, message.id, payload=tool_run, status=status, due_at=None, turn_id=turn_id
        )
        is_bots = assignment.bot_may_answer(conversation, turn.bot, now)
        reason = pending_writes.handoff_reason(outcome) if is_bots and is_bound else None
        # The text of an unknown write says itself that somebody will look into it.
        is_announced = reason and not isinstance(outcome, Unknown)
        notice = [OutboundMessage(turn.texts("handoff"))] if is_announced else []
        for bubble in within_window(turn, bubbles + notice, tool_run.template):
            reply = Reply(bubble, for_model, always=True, unprompted=tool_run.origin != "customer")
            outbox.queue(db, conversation, turn.channel, reply, turn_id)
        if reason:
            assignment.hand_off(db, conversation.id, reason, now)
        latest = message.id
        if hands_off and is_bots:
            team = hands_off if isinstance(hands_off, str) else None
            assignment.hand_off(db, conversation.id, "tool", now, team)
        elif following:
            latest = enqueue(db, conversation, following, message.person)
        if workflow:
            workflows.record(db, workflow, conversation.id, latest, trouble)

    return store


def _postponed(turn: Turn, message: Message, tool_run: ToolRun) -> Callable[[Connection], None]:
    """Returns the change that makes the run due again. Its customer is told the first time."""
    text = turn.texts("pending", action=turn.release.steps[tool_run.run.tool].title)
    is_news = tool_run.origin == "customer" and not tool_run.tries
    due_at = clock.now() + pending_writes.pause(tool_run.tries)
    tool_run.tries += 1

    def store(db: Connection) -> None:
        now, conversation = clock.now(), turn.lease.conversation
        turn_id = turn.store_record(db, now)
        messages.change(db, message.id, payload=tool_run, due_at=due_at)
        if is_news and now < turn.channel.window_ends(conversation):
            reply = Reply(OutboundMessage(text), text, always=True)
            outbox.queue(db, conversation, turn.channel, reply, turn_id)

    return store


def _save_state(db: Connection, turn: Turn) -> None:
    turn.lease.save(db, jsontext.dumps(turn.state), turn.lease.conversation.expects_secret)


def _next_step(
    turn: Turn, tool_run: ToolRun, workflow: workflows.Workflow, outcome: Outcome
) -> ToolRun | None:
    """A workflow goes on unattended, until it comes to something that the customer must answer."""
    run, may_ask = tool_run.run, tool_run.deliver and workflows.may_ask(turn)
    if may_ask and workflows.is_for_the_customer(workflow, run, outcome):
        return ToolRun(tool_run.version, run.afresh(), "trigger", in_dialogue=True)
    following = outcome.next if isinstance(outcome, Done) else None
    if not following or len(workflow.path) >= workflows.MAX_STEPS:
        return None
    if may_ask and workflows.needs_proof(turn.release.steps[following.tool]):
        return ToolRun(tool_run.version, following, "trigger", in_dialogue=True)
    step = ToolRun(tool_run.version, following, "trigger", workflow=workflow.after(run.tool))
    step.deliver, step.identity = tool_run.deliver, tool_run.identity
    return step


def _following(turn: Turn, tool_run: ToolRun, outcome: Outcome) -> ToolRun | None:
    """What the tool's `next` starts. Outside a workflow, an unseen run leads to nothing."""
    if tool_run.workflow:
        return _next_step(turn, tool_run, tool_run.workflow, outcome)
    if not isinstance(outcome, Done) or not outcome.next or not tool_run.deliver:
        return None
    return ToolRun(tool_run.version, outcome.next, tool_run.origin, in_dialogue=True)


def _bubbles(turn: Turn, tool_run: ToolRun, outcome: Outcome) -> list[OutboundMessage]:
    steps, identity = turn.release.steps, tool_run.identity or Identity()
    if tool_run.workflow and isinstance(outcome, Done) and not outcome.reply:
        return []
    if tool_run.deliver and isinstance(outcome, Done):
        return result_messages(turn.texts, steps[outcome.tool], outcome, identity)
    made = writes_made(turn.texts, steps, tool_run.run)
    awaits = isinstance(outcome, NeedsApproval)
    ending = turn.texts("awaiting_agent") if awaits else failure_text(turn.texts, outcome)
    text = " ".join([*made, ending])
    if tool_run.origin == "schedule":
        title = turn.release.steps[tool_run.run.tool].title
        text = f"{turn.texts('about_scheduled', what=title)} {text}"
    return [OutboundMessage(text)] if tool_run.for_customer else []


def _add(
    db: Connection,
    conversation: Conversation,
    tool_run: ToolRun,
    **values: Unpack[messages.Columns],
) -> int:
    row: messages.Columns = {
        "kind": "run",
        "text": tool_run.run.tool,
        "payload": tool_run,
        **values,
    }
    run_id = messages.add(db, conversation, clock.now(), **row)
    assert run_id
    return run_id
