"""What a run has of its own when a trigger led to it: its consent, its audit and its failure."""

from msgspec import Struct
from msgspec.structs import replace

from bot import clock
from bot.conversation import assignment
from bot.conversation.turn import Turn
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.versions.catalog import Release
from bot.store.db.database import Connection
from bot.store.ops import audit, incidents
from bot.store.triggers import firings
from bot.text.i18n import Text, phrase
from bot.tools import outcomes
from bot.tools.outcomes import Outcome
from bot.tools.run import Run

MAX_STEPS = 100
ACTOR = "trigger:"  # before a trigger's name, where a person's would be


class Workflow(Struct, omit_defaults=True):
    trigger: str
    firing: int = 0  # none for a row of the trigger's campaign
    path: list[str] = []  # the tools whose `next` led here

    def after(self, tool: str) -> "Workflow":
        return replace(self, path=[*self.path, tool])

    @property
    def is_campaign_row(self) -> bool:
        """Whether a campaign's report tells how this step went."""
        return not self.firing and not self.path


def workflow_of(actor: str) -> Workflow | None:
    """Returns the workflow of a campaign's rows, if a trigger started the campaign."""
    return Workflow(actor.removeprefix(ACTOR)) if actor.startswith(ACTOR) else None


def consented(release: Release, run: Run) -> set[str]:
    """Returns the tools that need no card: the chain, and all that its tasks are wired to."""
    found: set[str] = set()
    waiting = [callers(run)[0].tool]
    while waiting:
        for step in release.steps[waiting.pop()].chain:
            waiting += [] if step.name in found else step.tool.wired
            found.add(step.name)
    return found


def audit_write(db: Connection, turn: Turn, workflow: Workflow, run: Run) -> None:
    """Records which wiring allowed the write, in the transaction that journals its start."""
    if not run.writing:
        return
    wiring = [f"triggers.{workflow.trigger}", *(f"{tool}.next" for tool in workflow.path)]
    for one in callers(run):
        step = one.calling or one.writing
        wiring += [f"{one.tool}.requires"] if step != one.tool else []
        wiring += [f"{step}.tools"] if one.calling else []
    audit.record(
        db,
        ACTOR + workflow.trigger,
        "workflow.write",
        run.writing,
        version=turn.release.version,
        conversation_id=turn.lease.id,
        wiring=" > ".join(wiring),
        key=run.keys[run.writing],
        **({"firing": workflow.firing} if workflow.firing else {}),
    )


def may_ask(turn: Turn) -> bool:
    """Whether the customer would get a question now, and the bot their answer."""
    conversation, now = turn.lease.conversation, clock.now()
    is_open = now < turn.channel.window_ends(conversation) and not conversation.opted_out
    return is_open and assignment.bot_may_answer(conversation, turn.bot, now)


def needs_proof(step: ResolvedTool) -> bool:
    return step.level == "verified" or any(one.tool.sends_code for one in step.chain)


def is_for_the_customer(workflow: Workflow, run: Run, outcome: Outcome) -> bool:
    """Whether the run stopped for something that the dialogue could ask, and can start again."""
    is_wrong_value = isinstance(outcome, outcomes.NeedsValue) and outcome.why
    is_question = isinstance(outcome, outcomes.Need) and not is_wrong_value
    is_card = isinstance(outcome, outcomes.NeedsApproval)
    has_written = any(one.keys for one in callers(run))
    return is_question and not (is_card or has_written or workflow.is_campaign_row)


def trouble(outcome: Outcome | None) -> Text | None:
    """Why a step that nothing follows needs a person. A `refuse` rule is no failure."""
    match outcome:
        case None | outcomes.Refused() | outcomes.NeedsApproval(by="agent"):
            return None
        case outcomes.Done(next=Run()):
            return phrase("it took more than {most} steps", most=MAX_STEPS)
        case outcomes.Done():
            return None if outcome.reply else outcome.reply_error
        case outcomes.Failed():
            return phrase("{tool}: {why}", tool=outcome.tool, why=outcome.reason)
        case outcomes.Unknown():
            return phrase(
                "{tool} may or may not have been done: settle that, then replay this",
                tool=outcome.tool,
            )
        case outcomes.NeedsValue():
            why = outcome.why or phrase("is empty")
            what = f"{outcome.tool}: {outcome.name}"
            return phrase("{what} {why}", what=what, why=why)
        case outcomes.NeedsChoice():
            return phrase("{tool} found several, and nobody can pick one", tool=outcome.tool)
    return phrase("{tool} needs the customer to answer or prove who they are", tool=outcome.tool)


def record(
    db: Connection, workflow: Workflow, conversation_id: int, run_id: int, why: Text | None
) -> None:
    """Notes the workflow's latest step, and opens a dead letter if there is a `why`."""
    firing: int | None = workflow.firing
    if firing:
        firings.change(db, firing, run_id=run_id)
    elif why:
        firing = firings.add(db, workflow.trigger, None, "started", run_id=run_id)
    if firing and why:
        report(db, workflow.trigger, firing, why, conversation_id)


def report(
    db: Connection, trigger: str, firing: int, why: Text, conversation_id: int | None = None
) -> None:
    why = phrase("{tool}: {why}", tool=trigger, why=why)
    incidents.report(db, "failed_trigger", str(firing), conversation_id, why=why)


def writes_begun(run: Run) -> list[str]:
    """The key of each write that the run has begun, and the name of each task that has written."""
    runs = callers(run)
    tasks = [name for one in runs for name, task in one.tasks.items() if task.written]
    return [*(key for one in runs for key in one.keys.values()), *tasks]


def callers(run: Run) -> list[Run]:
    """The run, after each one whose task called for it."""
    return [*callers(run.caller), run] if run.caller else [run]
