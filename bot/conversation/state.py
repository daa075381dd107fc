"""What the bot remembers of a conversation between turns, and across a crash within one."""

from typing import Any, Literal

from msgspec import Struct, field

from bot import clock, jsontext
from bot.channels.base import OutboundMessage
from bot.definition.models.fields import Level
from bot.store.messaging.conversations import Conversation
from bot.tools.identity import portal
from bot.tools.identity.levels import Identity
from bot.tools.run import Run

FRESH_SECONDS = 15 * 60  # a card lasts this long, and so do the results behind any question
QUESTION_SECONDS = 24 * 3600
OFFER_SECONDS = 7 * 86400
REPEAT_SECONDS = 10 * 60
ORIGINAL_SECONDS = 30 * 60
QuestionKind = Literal["value", "choice", "code", "phone", "approval"]
# Why a request's writes show their card, even if they are preapproved.
Doubt = Literal[
    "guessed",  # the tool may not be the one that was meant
    "value",  # a value, a pick or the account may have been misread
    "late",  # it was taken up again after a while
    "planted",  # the model asked for it after reading a result
    "hearsay",  # a voice note, a file or a page had a part in it
    "delayed",  # its message was long in reaching us
    "additional",  # one like it awaits an agent
    "may_be_done",  # before a restore, or a moment ago
]


class Reply(Struct, omit_defaults=True):
    bubble: OutboundMessage
    model_text: str | None = None  # what the model may know of it; by default, nothing
    always: bool = False  # goes out even if a person has taken over
    unprompted: bool = False  # answers no message, so an opt-out stops it


class Question(Struct, omit_defaults=True):
    kind: QuestionKind
    text: str
    token: str  # in its buttons' ids
    asked_at: float
    parameter: str = ""  # or the step that awaits a pick or approval
    sensitive: bool = False
    labels: list[str] = []
    values: list[Any] = []  # what each label stands for
    page: int = 0
    shown_at: float = 0
    interrupted: bool = False  # the talk has moved on since
    misses: int = 0


class Check(Struct, omit_defaults=True):
    """A `verify_with` tool, run to reach a level."""

    run: Run
    level: Level
    misses: int = 0


class Verification(Struct, omit_defaults=True, frozen=True):
    checks: tuple[Check, ...] = ()  # the last one is running
    tried: tuple[str, ...] = ()
    lacks_phone: bool = False


class Result(Struct):
    """A finished run, as the model hears of it."""

    tool: str
    arguments: str
    text: str
    fallback: list[OutboundMessage]  # for the customer, should the model fail
    cites: bool = False  # `text` is a list of passages


class Proposal(Struct):
    """A message of the model's that called tools, kept to be sent back to it as it came."""

    message: dict[str, Any]
    calls: list[tuple[str, str]]  # ids and tools
    first_result: int


class Request(Struct, omit_defaults=True):
    """What the customer asked for, until it is done or dropped."""

    version: int
    words: str
    runs: list[Run] = []
    sealed_words: str = ""  # `words` before a possible secret in them was masked
    hint: str = ""  # words that may name a pick
    account: Run | None = None  # the look-up of an account that the words named
    doubts: set[Doubt] = set()
    again: bool = False  # the customer wants a write that they know was just made
    verification: Verification = Verification()
    question: Question | None = None
    replaces: Question | None = None  # the card of the same request, asked for before
    lists: dict[str, list[str]] = {}  # the labels that each pick was made from
    answered: str = ""  # the parameter or the pick that was given last
    retries: int = 0
    refused_day: str = ""  # which its question is being asked again for
    shared: list[int] = []  # the messages whose file or place it has taken
    written: list[Run] = []  # finished runs whose writes a later run may stand on
    needs_model: bool = False
    proposals: list[Proposal] = []
    results: list[Result] = []

    @property
    def current(self) -> Run:
        checks = self.verification.checks
        return checks[-1].run if checks else self.runs[0]

    @property
    def wrote(self) -> bool:
        return any(run.keys for run in self.written)


class Write(Struct):
    """A write of the last few minutes, with the reply that it got."""

    fingerprint: str
    title: str
    account: list[str]
    at: float
    reply: list[OutboundMessage]


class Original(Struct):
    """A message's words before a possible secret in them was masked."""

    message: int
    sealed: str
    at: float


class Flood(Struct, omit_defaults=True, frozen=True):
    since: float = 0
    turns: int = 0
    echoes: int = 0
    digest: int = 0


class State(Struct, omit_defaults=True):
    identity: Identity = field(default_factory=Identity)
    identity_version: int = 0  # the conversation's, when `identity` was earned
    requests: list[Request] = []  # a stack: the last is the latest
    last: Run | None = None  # the tool and values of the request that ended last
    last_at: float = 0
    last_read: str = ""
    writes: list[Write] = []
    spent: str = ""  # the last button that was tapped
    originals: list[Original] = []
    failures: list[float] = []  # when each of the messages in a row came that had no guess
    notices: dict[str, float] = {}  # when a text that is not said twice running was last said
    flood: Flood = Flood()
    # Only while a turn is under way: the messages that it answers, and what it has to say.
    taken: list[int] = []
    replies: list[Reply] = []

    @property
    def question(self) -> Question | None:
        """The question that was the bot's last word."""
        question = self.requests[-1].question if self.requests else None
        return question if question and not question.interrupted else None


read_state = jsontext.reader(State)


def state_of(conversation: Conversation) -> State:
    """Reads the stored state, without what has run out."""
    state, now = read_state(conversation.state), clock.now()
    if state.identity_version != conversation.identity_version:
        state.identity_version, state.writes, state.last = conversation.identity_version, [], None
        state.identity.forget()
        state.identity.accounts = {}
    state.identity.expire()
    portal.admit(state.identity, conversation)
    state.originals = [one for one in state.originals if now - one.at < ORIGINAL_SECONDS]
    state.writes = [one for one in state.writes if now - one.at < REPEAT_SECONDS]
    if now - state.last_at > QUESTION_SECONDS:
        state.last = None
    return state
