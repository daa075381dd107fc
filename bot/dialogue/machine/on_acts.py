"""How each act changes the state."""

from typing import Any

from bot.channels.base import OutboundMessage
from bot.conversation.state import (
    Doubt,
    Reply,
    Request,
    Verification,
)
from bot.dialogue import prompts, rules, verification
from bot.dialogue.acts import (
    Act,
    Answer,
    AskForPerson,
    Cancel,
    Confirm,
    Correct,
    Decline,
    Offer,
    OptOut,
    Repeat,
    ResendCode,
    ShowMenu,
    SmallTalk,
    Start,
    Suggest,
    SwitchAccount,
    Unclear,
)
from bot.dialogue.machine.stack import Stack, Withdraw
from bot.dialogue.understanding.intents import after_the_same
from bot.tools.run import Run

MAX_MISSES = 3  # at one question, or with none open within an hour
SAID_ONCE_IN = {"text_only": 60, "still_waiting": 3600}


class OnActs(Stack):
    def apply(self, acts: list[Act], into: Request | None = None) -> None:
        """`into` is the request that the model was asked about, which its acts then carry on."""
        for act in acts:
            may_withdraw = act is acts[0] and rules.may_mean_withdrawal(self.context, act)
            if may_withdraw and (reminder := prompts.still_awaiting(self.context)):
                self.say([reminder], reminder.text)
                if isinstance(act, Suggest) and not act.guesses:
                    continue
            if not isinstance(act, Unclear | Suggest | SmallTalk):
                self.state.failures = []
            if isinstance(act, Start | Unclear):
                into = self._start(act, into or self._open(act))
            else:
                self._apply(act)

    def _apply(self, act: Act) -> None:
        match act:
            case Answer(request, [value], doubts):
                request.shared += [act.shared] if act.shared else []
                self._answer(self._resume(request, doubts), value)
            case Answer(request, values):
                self._ask(request, prompts.which_of(self.context, request, values))
            case Correct():
                self._correct(act)
            case Confirm(request) | Repeat(request) if rules.has_lapsed(self.context, request):
                self._preface, request.replaces = (
                    ""
                    if "may_be_done" in request.doubts or not self.context.is_stale(request)
                    else self.texts("card_lapsed"),
                    None,
                )
                self._resume(request, {"late"}).question = None
            case Confirm(request) if request.question:
                step = self.context.steps(request)[request.question.parameter]
                if step.tool.approval == "agent":  # whose own approval is still to come
                    request.doubts -= rules.AGENT_DOUBTS
                else:
                    request.current.approved.append(step.name)
                request.question = None
            case Decline() | Cancel():
                self._cancel(act)
            case SwitchAccount():
                self._switch(act)
            case Repeat():
                self._repeat(act)
            case ResendCode(request) if challenge := request.current.challenge:
                request.current.keys.pop(challenge.tool, None)
                request.current.challenge = request.question = None
            case SmallTalk(key, values):
                if self.context.now - self.state.notices.get(key, 0) >= SAID_ONCE_IN.get(key, 0):
                    self.state.notices |= {key: self.context.now} if key in SAID_ONCE_IN else {}
                    text = prompts.small_talk(self.context, key, values)
                    self.state.replies.append(
                        Reply(OutboundMessage(text), None if values else text)
                    )
            case ShowMenu(key, page):
                self.say([prompts.menu(self.context, key, page)], self.texts(key))
            case Offer(key):
                self.say([prompts.offer_again(self.context, act)], self.texts(key))
            case Suggest(guesses) if guesses:
                self.say([prompts.suggestion(self.context, guesses)], self.texts("did_you_mean"))
            case Suggest():
                since = self.context.now - 3600
                self.state.failures = [
                    *(at for at in self.state.failures if at > since),
                    self.context.now,
                ]
                if len(self.state.failures) < MAX_MISSES or self.context.bot.staff:
                    self._apply(ShowMenu("not_understood"))
                else:
                    self.hand_off("failures", self.texts("trouble"))
            case AskForPerson(reason, team):
                self.hand_off(reason, team=team)
            case OptOut(out):
                self.effects.append(act)
                text = self.texts("opted_out" if out else "opted_in")
                self.say([OutboundMessage(text)], text, always=True)

    def _open(self, act: Start | Unclear) -> Request:
        version = self.context.release.version
        request = Request(version, act.words, hint=act.words, doubts=set(self.doubts))
        self.state.requests.append(request)
        return request

    def _start(self, act: Start | Unclear, request: Request) -> Request:
        if isinstance(act, Unclear):
            request.needs_model, request.sealed_words = True, act.sealed
            return request
        for old in [one for one in self.state.requests if one.question]:
            # Asked for again, there is only one. Two buttons of one tool are two requests.
            is_other = any(
                old.runs[0].inputs.get(name) != act.run.inputs[name] for name in act.run.bound
            )
            if old.runs[0].tool == act.run.tool and not is_other:
                self._drop(old)
                is_fresh = not self.context.is_stale(old) and old.version == request.version
                request.replaces = old.question if is_fresh else None
                request.doubts |= old.doubts & {"may_be_done"}
                if is_fresh and old.current.challenge and not (act.run.picks or act.account):
                    request.verification = old.verification  # its code is on its way
        if act.run not in request.runs:
            request.runs.append(act.run)
        if any(isinstance(one, Withdraw) and one.request for one in self.effects):
            act.doubts.discard("additional")
            act.preface = "" if act.preface == "additional" else act.preface
        request.doubts |= act.doubts
        request.account, request.again = act.account or request.account, act.again
        request.hint = act.hint or request.hint
        request.answered = next(reversed({**act.run.inputs}), "")
        if act.preface:
            self._preface = self.texts(act.preface)
        elif "guessed" in act.doubts:
            step = self.context.release.steps[act.run.tool]
            is_asked = step.lacks(act.run.inputs)
            self._preface = prompts.heading(self.context, step.title) if is_asked else ""
        return request

    def _resume(self, request: Request, doubts: set[Doubt]) -> Request:
        """Takes up a request at its question. After a while, its results are read afresh."""
        request.doubts |= doubts | self.doubts
        if self.context.is_stale(request) and not request.runs[0].keys:
            request.doubts.add("late")
            request.runs[0] = request.runs[0].afresh()
        return request

    def _answer(self, request: Request, value: Any) -> None:
        question, run = request.question, request.current
        assert question
        request.question, request.answered, request.refused_day = None, question.parameter, ""
        match question.kind:
            case "value":
                run.supply(question.parameter, value, self._vault if question.sensitive else None)
            case "choice" if not run.choose(value):
                label = question.labels[question.values.index(value)]
                run.picks = run.picks | {question.parameter: label}
            case "code":
                run.enter_code(value, self._vault)
            case "phone":
                request.verification = Verification()

    def _correct(self, act: Correct) -> None:
        request = self._resume(act.request, {"value"})
        act.values = {
            name: one for name, one in act.values.items() if name not in request.runs[0].bound
        }
        checks = request.verification.checks
        self._preface = prompts.corrected(
            self.context, request.current, act.values, [*filter(None, act.picks.values())]
        )
        if checks and act.values.keys() & checks[-1].run.inputs.keys():
            checks[-1].run = checks[-1].run.afresh(act.values)
        else:
            request.runs[0] = request.runs[0].afresh(act.values, act.picks)
        request.replaces, request.question, request.hint = request.question, None, act.words
        request.answered = next(iter({**act.values, **act.picks}), "")

    def _cancel(self, act: Cancel | Decline) -> None:
        """With no question in front of the customer, it reaches all that is pending."""
        request = act.request if isinstance(act, Decline) else self.context.open
        is_declined = isinstance(act, Decline)
        act = act if isinstance(act, Cancel) else Cancel()
        is_asking = request and self.context.question and not act.request_id
        if request and (is_declined or (is_asking and act.tool in ("", request.runs[0].tool))):
            self._drop(request)
            if is_declined:  # what was wrong with it may come next
                self.remember(request.runs[0])
            if act.is_answered:
                self.say([OutboundMessage(text := self.texts("cancelled"))], text)
            return
        self.state.requests = [
            one
            for one in self.state.requests
            if not one.question or act.request_id or act.tool not in ("", one.runs[0].tool)
        ]
        meant = rules.to_withdraw(self.context, act)
        # Words that fit none of them must not pass for a withdrawal.
        standing = [one for one in self.context.pending() if one.may_withdraw]
        if len(meant) > 1 or (standing and not meant and not (request or act.request_id)):
            asking = prompts.which_to_withdraw(self.context, meant or standing)
            self.say([asking], asking.text)
        else:
            self.effects.append(Withdraw(next(iter(meant), None), act.is_answered))

    def cancelled(self, effect: Withdraw, is_withdrawn: bool, approved: list[str]) -> None:
        """Says what a cancellation came to, once it is known whether an agent was quicker."""
        if effect.request or effect.is_answered:
            withdrawn = effect.request.run if effect.request and is_withdrawn else None
            text = prompts.cancelled(self.context, withdrawn, approved)
            for_model = "[Withdrew their request.]" if withdrawn else text  # it may show a label
            self.state.replies.insert(0, Reply(OutboundMessage(text), for_model))

    def _switch(self, act: SwitchAccount) -> None:
        run, lookup = rules.after_switch(self.context, act)
        account = self.state.identity.account
        self.state.identity.forget()
        self.state.requests = [one for one in self.state.requests if not one.question]
        if not run:
            self._apply(ShowMenu("switched"))
            return
        start = after_the_same(self.context, Start(run, doubts={"value"}))
        start.doubts |= {"additional"} if run.tool in self.context.awaiting() else set()
        request = self._start(start, self._open(start))
        if lookup:
            request.verification = verification.only_by(self.context, lookup)
            before = Run(lookup.tool, account.inputs if account else {})
            self._preface = prompts.corrected(self.context, before, lookup.inputs)

    def _repeat(self, act: Repeat) -> None:
        question = act.request.question
        assert question
        question.misses += act.is_miss and bool(question.shown_at)
        run = act.request.runs[0]
        # What could not be read may have been meant to correct an earlier answer.
        has_answers = run.picks or run.inputs.keys() - run.bound
        if act.is_doubt or (act.is_miss and has_answers and not question.sensitive):
            act.request.doubts.add("value")
        if question.misses >= MAX_MISSES:
            self.hand_off("failures", self.texts("trouble"))
            return
        if act.page is not None:
            question.page = act.page if act.page * prompts.PAGE < len(question.labels) else 0
        self._preface = self.texts(act.preface) if act.preface and question.shown_at else ""
        self._ask(act.request, question)
