"""The stack of requests, and what the bot says of them in one turn."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.channels.base import OutboundMessage
from bot.conversation.state import (
    Doubt,
    Question,
    Reply,
    Request,
    Verification,
)
from bot.dialogue import cards, prompts, rules
from bot.dialogue.acts import OptOut
from bot.dialogue.context import Context
from bot.dialogue.pending import PendingRequest
from bot.store.content.vault import Vault
from bot.store.messaging.messages import Message
from bot.tools.outcomes import (
    NeedsApproval,
)
from bot.tools.run import Run

MAX_REQUESTS = 3


@dataclass
class HandOff:
    reason: str
    team: str | None
    collected: dict[str, str]


@dataclass
class AwaitAgent:
    version: int
    run: Run
    need: NeedsApproval


@dataclass
class Withdraw:
    request: PendingRequest | None
    is_answered: bool  # even if there is nothing to withdraw


class Stack:
    def __init__(self, context: Context, vault: Vault) -> None:
        self.context, self.state, self.texts = context, context.state, context.texts
        self._vault = vault
        self.doubts: set[Doubt] = set()  # of every request that this turn's messages open or answer
        self.effects: list[HandOff | AwaitAgent | OptOut | Withdraw] = []
        self._preface = ""  # for the next question
        self._asked: Question | None = None  # if it is the last reply
        self.state.requests = [one for one in self.state.requests if rules.lasts(context, one)]

    def _ask(self, request: Request, question: Question) -> None:
        old, request.replaces = request.replaces, None
        if old and (old.kind, old.text, old.labels) == (
            question.kind,
            question.text,
            question.labels,
        ):
            question.token = old.token  # so that either message's buttons work
        request.question = question
        if not request.verification.checks:  # the level may have to be earned again by then
            request.verification = Verification()
        # It is taken up for the account that it was asked about, whichever is current by then.
        request.runs[0].picks = self.state.identity.account_picks | request.runs[0].picks
        if (account := self.state.identity.account) and not request.account:
            is_typed = any(step.name == account.tool for step in self.context.lookups)
            request.account = Run(account.tool, dict(account.inputs)) if is_typed else None
        self._release(request, only_writes=True)
        bubble = prompts.bubble_of(self.context, request, self._preface)
        self.say([bubble], prompts.for_model(request))
        self._drop(request)
        waiting = [one for one in self.state.requests if one.question]
        if len(waiting) >= MAX_REQUESTS:
            self._drop(waiting[0])
        self.state.requests.append(request)
        self._asked, self._preface, question.interrupted = question, "", False
        self.state.last = None

    def unask(self) -> None:
        """Takes back the question that was just put, since its answer is already here."""
        self.state.replies.pop()
        self._asked = None

    def doubt(self, request: Request, doubts: set[Doubt]) -> None:
        request.doubts |= doubts

    def _release(self, request: Request, only_writes: bool = False) -> None:
        """What the model did not get to put into its own words still reaches the customer."""
        if request.wrote or not only_writes:
            for result in {one.text: one for one in request.results}.values():
                for bubble in result.fallback:
                    self.say([bubble], bubble.text, always=request.wrote)
            for result in request.results:
                result.fallback = []

    def hand_off(
        self, reason: str, preface: str = "", team: str | None = None, is_told: bool = False
    ) -> None:
        """The notice is stored with the handoff, so it is never sent without it."""
        running = [one for one in self.state.requests if one.runs]
        running.sort(key=lambda one: not one.question)
        collected = cards.collected(self.context, running[-1]) if running else {}
        self.drop_all()
        if self.context.bot.staff:  # what they may see is not for whoever is in the inbox
            self.say(
                [OutboundMessage(preface or self.texts("staff_stuck"))], "[It did not work.]", True
            )
            return
        notice = f"{preface} {prompts.handoff_notice(self.context, team)}".strip()
        if not is_told or self.context.opens_at(team):
            self.say([OutboundMessage(notice)], "[Passed to a person.]", always=True)
        self.effects.append(HandOff(reason, team, collected))
        self.state.failures, self.state.flood = [], rules.NO_FLOOD
        if reason != "unknown_write":  # after which "did it go through?" deserves a word
            self.state.notices["still_waiting"] = self.context.now

    def remember(self, run: Run) -> None:
        """Keeps the request that has just ended, for words that ask for it with a change."""
        accounts = self.state.identity.accounts
        picks = {tool: label for tool, label in run.picks.items() if tool not in accounts}
        self.state.last = Run(run.tool, run.inputs, bound=run.bound, picks=picks)
        self.state.last_at = self.context.now

    def drop_all(self) -> None:
        for request in self.state.requests:
            self._release(request)
        self.state.requests = []

    def _drop(self, request: Request) -> None:
        self.state.requests = [one for one in self.state.requests if one is not request]

    def say(
        self, bubbles: list[OutboundMessage], for_model: str | None, always: bool = False
    ) -> None:
        """Whatever was being asked is no longer the bot's last word."""
        for number, bubble in enumerate(bubbles):
            self.state.replies.append(Reply(bubble, "" if number else for_model, always))
        self._asked = None
        for question in filter(None, (request.question for request in self.state.requests)):
            question.interrupted = True

    def close(self, said: list[Message], ran_a_tool: bool) -> None:
        """Ends the turn. A flood, or a loop with another bot, goes to a person."""
        state = self.state
        state.spent = next(
            (one.content.button_id for one in said if one.kind == "tap"), state.spent
        )
        if state.replies and not self.context.bot.staff:
            state.flood = rules.counted(state.flood, said, ran_a_tool, self.context.now)
            if rules.is_flood(state.flood):
                state.replies = state.replies[: -1 if self._asked or not ran_a_tool else None]
                self.hand_off("flood")

    def sending(self, now: float, has_more_text: Callable[[], bool]) -> None:
        """The replies are being stored. A question that the next message may answer is left out."""
        if not (question := self._asked):
            return
        if question.kind == "value" and not question.misses and has_more_text():
            self.state.replies.pop()
        else:
            question.shown_at = now
