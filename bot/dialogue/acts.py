"""What a message can mean. Buttons, the local readers and the model all yield these."""

from dataclasses import dataclass, field
from typing import Any

from bot.conversation.state import Doubt, Request
from bot.store.db.message_content import Binding
from bot.tools.run import Run

ASK = ""  # a pick that no label matches, so that its list is shown


@dataclass
class Start:
    """Asks for a tool. Those of one message make one request."""

    run: Run
    words: str = ""
    doubts: set[Doubt] = field(default_factory=set)
    account: Run | None = None  # the look-up of an account that the words name
    hint: str = ""  # the model's extract of the words that name a pick
    again: bool = False
    preface: str = ""  # the key of a text to put before its first question


@dataclass
class Answer:
    """Answers a request's question. Several values are what the words may equally mean."""

    request: Request
    values: list[Any]
    doubts: set[Doubt] = field(default_factory=set)
    shared: int = 0  # the message whose file or place is the value


@dataclass
class Correct:
    """Changes values or picks that a request already has."""

    request: Request
    values: dict[str, Any] = field(default_factory=dict)  # None has it asked for again
    picks: dict[str, str | None] = field(default_factory=dict)  # None drops a pick
    words: str = ""  # which may name a further pick


@dataclass
class Confirm:
    request: Request


@dataclass
class Decline:
    request: Request


@dataclass
class Cancel:
    """Withdraws whatever is pending."""

    is_answered: bool = True  # or else another request follows, whose reply is enough
    tool: str = ""  # which request, if the words say
    picks: dict[str, str] = field(default_factory=dict)
    words: str = ""
    request_id: int = 0  # or if a button does


@dataclass
class SwitchAccount:
    """Repeats the open or the last request for another account. With none named, asks which."""

    picks: dict[str, str] = field(default_factory=dict)
    lookup: Run | None = None


@dataclass
class Repeat:
    """Shows a request's question again."""

    request: Request
    preface: str = ""
    page: int | None = None
    is_miss: bool = False  # the message could not be read as an answer
    is_doubt: bool = False


@dataclass
class ResendCode:
    request: Request


@dataclass
class SmallTalk:
    """Is answered by one of the bot's texts, and changes nothing."""

    text: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass
class ShowMenu:
    text: str = "menu"
    page: int = 0


@dataclass
class Offer:
    """Asks which of the business's own buttons the words meant."""

    text: str
    buttons: list[tuple[str, Binding]]


@dataclass
class AskForPerson:
    reason: str = "asked"
    team: str | None = None


@dataclass
class OptOut:
    out: bool = True


@dataclass
class Unclear:
    """The local readers abstain: it is for the model, the documents or a guess."""

    words: str
    sealed: str = ""  # the words, if a possible secret in them has been masked


@dataclass
class Suggest:
    """Offers the tools that an unclear message may be about, or else the menu."""

    guesses: list[Start]


Act = (
    Start | Answer | Correct | Confirm | Decline | Cancel | SwitchAccount | Repeat | ResendCode
    | SmallTalk | ShowMenu | Offer | AskForPerson | OptOut | Unclear | Suggest
)  # fmt: skip


def describe(act: Act) -> str:
    """For the turn's trace. It names tools and parameters, and never a value."""
    about: list[str] = []
    match act:
        case Start(run=run):
            about = [run.tool, *run.inputs, *run.picks]
        case Answer(request=request) if request.question:
            about = [request.question.parameter or request.question.kind]
        case Correct():
            about = [*act.values, *act.picks]
        case Confirm(request=request) | Decline(request=request) | Repeat(request=request):
            about = [request.runs[0].tool]
        case SmallTalk(text=text) | AskForPerson(reason=text):
            about = [text]
        case Suggest():
            about = [guess.run.tool for guess in act.guesses]
    return type(act).__name__ + (f"({', '.join(about)})" if about else "")
