"""What runs next, and how its outcome changes the state."""

import re
from decimal import Decimal

from msgspec.structs import replace

from bot.channels.base import OutboundMessage
from bot.conversation import outcome_messages
from bot.conversation.state import (
    Proposal,
    Request,
    Verification,
    Write,
)
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.dialogue import cards, prompts, results, rules, verification
from bot.dialogue.acts import ASK
from bot.dialogue.machine.stack import AwaitAgent, Stack
from bot.dialogue.understanding.accounts import named_in
from bot.nlu.parse import labels
from bot.tools.outcomes import (
    Declined,
    Done,
    Failed,
    NeedsApproval,
    NeedsChoice,
    NeedsCode,
    NeedsLevel,
    NeedsValue,
    Outcome,
    Pending,
    Unknown,
)
from bot.tools.run import Run

MAX_STEPS = 100  # of one journey


class OnOutcomes(Stack):
    def next_request(self) -> Request | None:
        """The first request that waits for nothing, with the customer on its account."""
        for request in [one for one in self.state.requests if not one.question]:
            if request.runs:
                self._follow_account(request)
            if request.runs or request.needs_model:
                return request
            self._release(request)
            self._drop(request)
            # Of two buttons of one tool that were tapped in a row, the first is still unanswered.
            other, last = self.context.open, self.state.last
            is_twin = other and last and last.bound and other.runs[0].tool == last.tool
            if other and other.question and is_twin and not self.context.is_stale(other):
                self._ask(other, other.question)
        return None

    def _follow_account(self, request: Request) -> None:
        identity, run, now = self.state.identity, request.runs[0], request.verification
        if run.keys:
            return
        if self.context.is_on_another_account(request):
            identity.forget()
            request.runs[0] = run.afresh()
            request.verification = now = Verification()
        request.runs[0] = run = rules.with_shared_writes(self.context, request)
        for check in now.checks:
            check.run.picks = run.picks | check.run.picks
        if not request.account or now.checks:
            return
        if identity.account:
            lookup, request.account = request.account, None
            if not verification.finds(lookup, identity.account):
                request.runs[0] = rules.for_another_account(self.context, run)
                identity.forget()
                request.verification = verification.only_by(self.context, lookup)
                request.doubts.add("value")
        elif not now.tried:  # or a look-up by phone within the chain would answer for another
            first = verification.with_check(self.context, request, now, "identified", exactly=True)
            request.verification = first or now

    def take(self, request: Request, outcome: Outcome) -> None:
        """Takes in how the request's current run stopped."""
        run, checks = request.current, request.verification.checks
        if checks:
            request.runs[0].picks = request.runs[0].picks | run.picks
        if (identity := self.state.identity).grants:  # the account is settled, by a list or not
            own = {
                tool: one
                for tool, one in request.runs[0].picks.items()
                if tool not in identity.accounts
            }
            request.runs[0].picks = own | identity.account_picks
        if isinstance(outcome, Done) and checks:
            request.verification = replace(request.verification, checks=checks[:-1])
        elif isinstance(outcome, Done):
            self._deliver(request, outcome)
        elif isinstance(outcome, NeedsChoice) and self._infer_pick(request, outcome):
            pass
        elif isinstance(outcome, NeedsValue | NeedsChoice | NeedsCode) or (
            isinstance(outcome, NeedsApproval) and rules.needs_card(request, outcome)
        ):
            if isinstance(outcome, NeedsValue) and outcome.why:
                self._preface = outcome.why
            self._ask(request, prompts.question_for(self.context, request, outcome))
        elif (changed := verification.after(self.context, request, outcome)) is None:
            self._stop(request, run, outcome)
        else:
            request.verification = changed
            if checks and isinstance(outcome, Failed) and outcome.key != "expired":
                if run.inputs or run.sealed:
                    self._preface = outcome.text or self.texts("wrong_details")
                outcome = NeedsLevel(outcome.tool, "identified")
            if changed.checks:
                return
            may_ask = changed.lacks_phone and self.context.can_share_phone
            if may_ask and not self._preface and not isinstance(outcome, Failed):
                self._ask(request, prompts.question(self.context, "phone", self.texts("ask_phone")))
            else:
                self._stop(request, run, outcome)

    def _infer_pick(self, request: Request, need: NeedsChoice) -> bool:
        context, run = self.context, request.current
        request.lists[need.tool] = need.labels
        found = named_in(context, need.labels, request.hint)
        if len(request.runs) > 1 and len(labels.touched_by(need.labels, request.words, ())) > 1:
            request.doubts.add("value")
            for later in request.runs[1:]:  # "100 a Sofía y 200 a Santiago"
                later.picks.setdefault(need.tool, ASK)
        if not found or need.tool in run.picks or "hearsay" in request.doubts:
            return False
        # The 40218 of "lectura del medidor 40218" is the meter's, and no reading.
        figures = set(re.findall(r"\d{3,}", need.labels[found[0]])) - set(found[1].split())
        for name, value in [*request.runs[0].inputs.items()]:
            if isinstance(value, int | Decimal) and str(value) in figures:
                del request.runs[0].inputs[name]
        request.answered = request.answered or need.tool
        request.doubts.add("value")
        if context.steps(request)[need.tool].tool.grants == "none":
            self._preface = prompts.heading(context, need.labels[found[0]])
        return run.choose(found[0])

    def _deliver(self, request: Request, done: Done) -> None:
        run, state = request.runs.pop(0), self.state
        step = self.context.steps(request)[run.tool]
        self._end(request, run)
        if not step.may_write and step.tool.grants == "none":
            state.last_read = run.tool
        if run.other_account:
            self.say([OutboundMessage(text := self.texts("other_account"))], text)
        bubbles = outcome_messages.result_messages(self.texts, step, done, state.identity)
        bubbles = outcome_messages.words_or_templates(bubbles, self.context.is_window_closed)
        is_a_guess = "guessed" in request.doubts and not step.may_write
        if is_a_guess and bubbles and not bubbles[-1].options:
            prompts.add_menu_button(self.context, bubbles[-1])
        if run.keys and run.fingerprint:
            account = [*state.identity.account_picks.values()]
            state.writes.append(
                Write(run.fingerprint, step.title, account, self.context.now, bubbles)
            )
        result = results.of_done(self.texts, step, run, done, bubbles)
        request.results.append(result)
        if step.tool.is_direct or done.reply_error:
            self.say(bubbles, result.text, always=bool(run.keys or step.tool.handoff))
        else:
            request.needs_model = True
        if step.tool.handoff:
            request.runs.insert(0, run)  # for its values to be collected
            team = step.tool.handoff if isinstance(step.tool.handoff, str) else None
            self.hand_off("tool", team=team, is_told=bool(bubbles))
        elif done.next and len(request.results) < MAX_STEPS:
            request.runs.insert(0, done.next)
            request.answered, request.retries, request.again = "", 0, False
            request.lists, request.written = {}, [] if not request.proposals else request.written

    def _stop(self, request: Request, run: Run, outcome: Outcome) -> None:
        context, step = self.context, self.context.steps(request)[request.runs[0].tool]
        self.report_writes(request, run)
        text = f"{self._preface} {outcome_messages.failure_text(self.texts, outcome)}".strip()
        if isinstance(outcome, Pending):
            text = self.texts("pending" if run.writing else "still_pending", action=step.title)
            self.say([OutboundMessage(text)], text, always=True)
            self._end(request, request.runs.pop(0))
        elif isinstance(outcome, Unknown):
            self.hand_off("unknown_write", text)
        elif isinstance(outcome, Declined) and outcome.why == "repeated":
            if write := rules.repeated_write(context, run):
                self.repeat_reply(request, write.reply, write.at)
            else:  # another write has come since, which may have undone it
                request.again, request.doubts = True, request.doubts | {"may_be_done"}
        elif isinstance(outcome, NeedsApproval):
            if "may_be_done" in request.doubts:
                outcome_messages.add_restore_warning(outcome, self.texts)
            self.effects.append(AwaitAgent(request.version, run, outcome))
            values = cards.collected(context, request, without=self.state.identity.accounts)
            lines = [
                self.texts("awaiting_agent"),
                *(f"{name}: {value}" for name, value in values.items()),
            ]
            self._end(request, request.runs.pop(0))
            self._tell(step, "\n".join(lines), lines[0])
        elif cause := rules.cause_of(context, request, outcome):
            is_day = cause in step.parameters and step.parameters[cause].type == "date"
            request.refused_day = run.inputs[cause] if is_day else ""
            request.runs[0], request.hint = run.afresh(without=cause), ""
            request.retries, self._preface = request.retries + 1, text + "\n"
            request.written = [one for one in request.written if one is not run]
        else:
            result = results.of_failure(context, request, outcome, text)
            request.results.append(result)
            request.needs_model |= bool(result.fallback)
            if not result.fallback:
                self._tell(step, text, result.text)
            self._end(request, request.runs[0])
            request.runs = rules.still_wanted(context, request, outcome)

    def repeat_reply(self, request: Request, reply: list[OutboundMessage], at: float) -> None:
        """Answers with what a write replied before, unless this was asked before it could."""
        run = request.runs.pop(0)
        if self.context.received_at > at:
            stub = f"[{run.tool} had just been done. Its result was sent again.]"
            self.say([*reply, prompts.not_repeated(self.context, run)], stub)

    def _end(self, request: Request, run: Run) -> None:
        request.verification, self._preface = Verification(), ""
        request.written += [run] if run.keys and run not in request.written else []
        self.remember(run)

    def report_writes(self, request: Request, run: Run) -> None:
        """Tells of each write that a stopped chain did make, so that none is asked for again."""
        reported = {key for earlier in request.written for key in earlier.keys.values()}
        for text in outcome_messages.writes_made(
            self.texts, self.context.steps(request), run, reported
        ):
            self.say([OutboundMessage(text)], text, always=True)
        request.written += [run] if run.keys else []

    def consulted(self, request: Request, proposal: Proposal | None = None) -> None:
        """The model has been asked about the request, and may have proposed something."""
        request.needs_model = False
        if proposal:
            request.proposals.append(proposal)
            failed = [OutboundMessage(self.texts("failed"))]
            for result in request.results:  # a look-up with no reply has served its purpose
                result.fallback = [] if result.fallback == failed else result.fallback

    def answered(
        self, request: Request, bubbles: list[OutboundMessage], for_model: str | None
    ) -> None:
        """The model's own words, or a passage of the documents, end the request."""
        self.say(bubbles, for_model, always=request.wrote)
        request.results, self.state.failures = [], []

    def _tell(self, step: ResolvedTool, text: str, for_model: str) -> None:
        bubbles = [OutboundMessage(text)]
        self.say(
            outcome_messages.with_account(self.texts, step, self.state.identity, bubbles), for_model
        )
