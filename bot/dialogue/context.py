"""All that interpreting a message may look at."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from bot import clock
from bot.conversation.assignment import hours_of
from bot.conversation.state import FRESH_SECONDS, QUESTION_SECONDS, Question, Request, State
from bot.definition.models.bots import Bot
from bot.definition.models.tools import Parameter
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.runtime.texts import Texts
from bot.definition.templating.formats import Region
from bot.definition.versions.catalog import Release
from bot.dialogue.pending import PendingRequest
from bot.nlu.router.router import Router, router_of
from bot.store.messaging.messages import Message
from bot.text.normalize import normalize


@dataclass
class Context:
    """The callables read the database, and are called only when a message needs them."""

    state: State
    release: Release  # the live one
    bot_name: str
    has_model: bool = False
    phone: str | None = None
    can_share_phone: bool = True
    is_window_closed: bool = False
    opted_out: bool = False
    team: str | None = None  # that the customer waits for
    waiting_since: float = 0
    now: float = field(default_factory=clock.now)
    received_at: float = 0  # the last of the messages
    version: Callable[[int], Release] | None = None
    timeline: Callable[[], list[Message]] = list  # the latest messages, oldest first
    offer: Callable[[str], Message | None] = lambda _: None  # the message that has this button
    pending: Callable[[], list[PendingRequest]] = list
    restored_at: Callable[[], float] = float

    def __post_init__(self) -> None:
        self.bot: Bot = self.release.definition.bots[self.bot_name]
        self.texts = Texts(self.bot)
        self.region: Region = self.texts.region
        self.language: str = self.region.locale.language

    @property
    def router(self) -> Router:
        return router_of(self.release, self.bot_name)

    @property
    def known_words(self) -> frozenset[str]:
        """The words of the bot's examples and titles."""
        return _known_words(self.release, self.bot_name)

    @property
    def open(self) -> Request | None:
        """The latest request whose question can still be answered in words."""
        request = next((one for one in reversed(self.state.requests) if one.question), None)
        if not request or not (question := request.question):
            return None
        is_last_word = question.kind == "approval" and not question.interrupted
        return request if is_last_word or self.age(request) < QUESTION_SECONDS else None

    @property
    def question(self) -> Question | None:
        """The open request's question, if it was the bot's last word."""
        question = request.question if (request := self.open) else None
        return question if question and not question.interrupted else None

    @property
    def lookups(self) -> list[ResolvedTool]:
        """The `verify_with` tools that find an account by what is typed."""
        steps = map(self.release.steps.__getitem__, self.bot.verify_with)
        return [step for step in steps if step.level == "none" and step.parameters]

    @property
    def just_wrote(self) -> bool:
        """Whether the last request was a write, made a few minutes ago."""
        state = self.state
        return bool(state.last) and any(write.at == state.last_at for write in state.writes)

    def awaiting(self) -> list[str]:
        """The tools of the requests that await an agent or an API."""
        return [one.run.tool for one in self.pending()]

    def is_on_another_account(self, request: Request) -> bool:
        """Whether the request is for another of their accounts than the customer is on now."""
        identity, picks = self.state.identity, request.runs[0].picks
        wanted = {tool: picks[tool] for tool in identity.accounts if tool in picks}
        return bool(wanted and identity.grants and wanted != identity.account_picks)

    def may_run(self, tool: str) -> bool:
        """For a request or a button that is stored. Only the bot's own tools can be asked for."""
        return tool in self.bot.tools or tool in self.release.linked

    def offered(self, names: list[str]) -> list[ResolvedTool]:
        """Those that a button may offer. A read with no reply has only the model to show it."""
        steps = [self.release.steps[name] for name in dict.fromkeys(names)]
        level = self.state.identity.level
        return [
            one
            for one in steps
            if one.is_offered(level) and (one.tool.reply or one.tool.writes or one.tool.is_direct)
        ]

    def opens_at(self, team: str | None) -> datetime | None:
        """When people are back, if nobody is on duty now."""
        hours, now = hours_of(self.release.definition, self.bot, team), self.region.now()
        opens = hours.next_open(now) if hours else None
        return opens if opens and opens > now else None

    def age(self, request: Request) -> float:
        return self.now - request.question.asked_at if request.question else 0

    def is_stale(self, request: Request) -> bool:
        return self.age(request) > FRESH_SECONDS

    def steps(self, request: Request) -> dict[str, ResolvedTool]:
        """A request goes on with the version on which it began."""
        is_live = request.version == self.release.version
        return (
            self.release if is_live or not self.version else self.version(request.version)
        ).steps

    def asked(self, request: Request) -> Parameter | None:
        """The parameter that the request's question is for, if it is for one."""
        question = request.question
        if not question or question.kind != "value":
            return None
        return self.steps(request)[request.current.tool].parameters[question.parameter]

    def writes_unasked(self, step: ResolvedTool) -> bool:
        return any(one.tool.writes and one.name in self.bot.preapproved for one in step.chain)


@functools.lru_cache(maxsize=64)
def _known_words(release: Release, bot: str) -> frozenset[str]:
    tools = [release.steps[name].tool for name in release.definition.bots[bot].tools]
    phrases = [phrase for tool in tools for phrase in (tool.title, *tool.examples)]
    return frozenset(word for word in normalize(" ".join(phrases)).split() if word.isalpha())
