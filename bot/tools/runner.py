"""Runs a tool's chain as far as it can go."""

import functools
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from bot import clock
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.sandbox import TemplateError
from bot.definition.templating.templates import template
from bot.store.ops import incidents
from bot.text.i18n import phrase, text_of
from bot.tools import builtin_call, policy, replies, scheduling, write_once
from bot.tools.builtins import model_task
from bot.tools.context import RunContext
from bot.tools.http import api_call
from bot.tools.http.api_call import Answer
from bot.tools.http.request import build
from bot.tools.identity import guesses, lockout, otp, portal
from bot.tools.limits.limiter import BreakerOpen, LimitExceeded, Meter
from bot.tools.outcomes import (
    Declined,
    Failed,
    NeedsChoice,
    Outcome,
    Stopped,
    Unknown,
)
from bot.tools.run import Choosing, Run, StepTrace
from bot.tools.template_context import reply_scope, request_scope, shown_scope

# Two granting tools in one chain can keep unseating each other.
MAX_RESTARTS = 2
MAX_CHOICES = 200


def advance(context: RunContext, run: Run) -> Outcome:
    """Runs until done or stopped. Call it again once the need is supplied, or after a crash."""
    chain = _Chain(context, run)
    try:
        outcome = chain.run_to_end()
    except Stopped as stop:
        outcome = scheduling.dated(context, run, stop.outcome)
    except scheduling.RunReplaced:
        return advance(context, run)
    except model_task.CallWanted as wanted:
        model_task.delegate(run, wanted)
        return advance(context, run)
    return advance(context, run) if model_task.takes_back(context, run, outcome) else outcome


def has_alternatives(step: ResolvedTool, phone: str | None, verify_with: Collection[str]) -> bool:
    """Whether another `verify_with` look-up may find the customer instead of this step."""
    unusable = "phone" in step.needs and not phone
    finds_customer = step.tool.grants == "identified" and step.level == "none"
    return finds_customer and (unusable or step.name in verify_with)


class _Chain:
    def __init__(self, context: RunContext, run: Run) -> None:
        self.context, self.run, self.identity = context, run, context.identity
        self.steps = context.release.steps
        self.target = self.steps[run.tool]
        self._restarts = 0

    def run_to_end(self) -> Outcome:
        run = self.run
        self.identity.expire()
        if run.writing:
            step = self.steps[run.writing]
            self._take(step, self._perform(step))
        write_once.stop_if_pending(self.context, run, self.target)
        while run.tool not in run.results:
            self._decline_if_untied()
            self._align()
            if run.choosing:
                self._take_choice(run.choosing)
            elif run.challenge and run.challenge.sent:
                otp.check(self.context, run)
                challenge, run.challenge = run.challenge, None
                self._succeed(self.steps[challenge.tool], challenge.result)
            else:
                self._run_next()
        outcome = replies.finish(self.context, run, self.target)
        self.context.limiter.observe_reply(self.target, self.context.journal.lease.id, outcome)
        return outcome

    def _decline_if_untied(self) -> None:
        """Before anything is asked or sent, since the chain could not end."""
        context = self.context
        for step in self.target.chain:
            if step.name in context.release.untied and not context.vouches:
                why = phrase("{name} could reach another's account", name=step.name)
                context.journal.lease.write(incidents.report, "untied_tool", step.name, why=why)
                raise Stopped(Failed(step.name, "unavailable", why))

    def _align(self) -> None:
        """Keeps the run on the account that the customer has proved, and on no other."""
        run, pinned = self.run, self.identity.pinned()
        clash = any(pinned.get(name, result) != result for name, result in run.results.items())
        moved = run.epoch != self.identity.epoch or run.phone != self.context.phone
        if (clash or moved) and (run.results or run.approved or run.choosing or run.challenge):
            self._restarts += 1
            if run.keys or self._restarts > MAX_RESTARTS:
                raise Stopped(Declined(run.tool, "not_verified"))
            run.results, run.approved, run.choosing, run.challenge = {}, [], None, None
            run.cookies = None
        if not run.approved:
            run.now = clock.now()
        run.epoch, run.phone, run.customer = (
            self.identity.epoch,
            self.context.phone,
            self.identity.customer,
        )
        for step in self.target.before:
            if step.name in pinned:
                run.results[step.name] = pinned[step.name]
            elif self._identity_stands_in_for(step):
                run.results[step.name] = run.customer
            else:
                continue
            known = {
                name: value
                for grant in self.identity.grants
                for name, value in grant.inputs.items()
            }
            for name in step.tool.parameters:
                run.other_account |= name in run.inputs and run.inputs[name] != known.get(name)
                if name in known:
                    run.inputs[name] = known[name]

    def _identity_stands_in_for(self, step: ResolvedTool) -> bool:
        account = self.identity.account
        return (
            account is not None
            and account.level == "identified"
            and account.tool in (*self.context.verify_with, portal.PORTAL)
            and has_alternatives(step, self.context.phone, self.context.verify_with)
        )

    def _run_next(self) -> None:
        results = self.run.results
        remaining = [step for step in self.target.chain if step.name not in results]
        ready = [step for step in remaining if all(name in results for name in step.tool.requires)]
        obstacles = {step: self._obstacle(step, remaining) for step in ready}
        cleared = [step for step in ready if obstacles[step] is None]
        reads = [step for step in cleared if not step.tool.writes]
        # A grant may change whose account this is, and a guess is counted first: each runs alone.
        granting = [step for step in reads if step.tool.grants != "none"]
        guessing = [step for step in reads if guesses.is_guess(self.context, self.run, step)]
        reads = (granting + guessing)[:1] or reads
        if len(reads) > 1:
            with ThreadPoolExecutor(len(reads)) as pool:
                answers = list(pool.map(self._perform, reads))
            for step, answer in zip(reads, answers, strict=True):
                self._take(step, answer)
        elif not reads and (blocked := next(filter(None, obstacles.values()), None)):
            raise Stopped(blocked)
        else:
            step = (reads or cleared)[0]
            scheduling.before_call(self.context, self.run, step)
            guesses.begin(self.context, self.run, step)
            self._take(step, self._perform(step))

    def _obstacle(self, step: ResolvedTool, remaining: list[ResolvedTool]) -> Outcome | None:
        if step.tool.sends_code and not self.run.challenge:
            self.run.challenge = otp.issue(self.context, step.name)
        try:
            return policy.check(self.context, self.run, step, remaining)
        except TemplateError as error:
            return self._broken(step, error)

    def _perform(self, step: ResolvedTool) -> Answer | Failed | Unknown:
        customer = self.context.journal.lease.id
        try:
            if step.tool.writes and step.name not in self.run.keys:
                # Or each try at a chain that cannot end would make its first write again.
                for later in self.target.chain:
                    if later.name not in self.run.results:
                        self.context.limiter.check_switch(later)
            call = functools.partial(self._call, step)
            return self.context.limiter.tool(step, self.run, customer, call)
        except LimitExceeded as why:
            self.context.trace.append(StepTrace(step.name, 0, [], text_of(why)))
            is_outage = isinstance(why, BreakerOpen)
            if is_outage and write_once.waits_unsent(self.context, self.run, step):
                unreached = Failed(step.name, "network", text_of(why))
                return self._write(self.context, step, lambda _: unreached)
            return Failed(step.name, "unavailable", text_of(why))

    def _call(self, step: ResolvedTool, meter: Meter | None) -> Answer | Failed | Unknown:
        if not step.request and not step.function:
            return Answer({})
        context, run = self.context, self.run
        # A resumed write is tried again as pending, so its customer's messages need not wait now.
        if (has_begun := step.name in run.keys) or meter:
            context = replace(context, meter=meter, may_retry=not has_begun)

        def call(resumed: bool = False) -> Answer | Failed | Unknown:
            try:
                if step.function:
                    return builtin_call.invoke(context, run, step, resumed)
                request = build(step, request_scope(context, run, step)).request
                return api_call.call(context, run, step, request, resumed)
            except TemplateError as error:
                failed = self._broken(step, error)
                return Unknown(step.name) if resumed else failed

        return self._write(context, step, call) if step.tool.writes else call()

    def _write(
        self, context: RunContext, step: ResolvedTool, call: write_once.Call
    ) -> Answer | Failed | Unknown:
        try:
            return write_once.write(context, self.run, step, call)
        except TemplateError as error:
            return self._broken(step, error)

    def _broken(self, step: ResolvedTool, error: TemplateError) -> Failed:
        self.context.trace.append(StepTrace(step.name, 0, [], text_of(error)))
        failed = Failed(step.name, "template", text_of(error))
        failed.text = api_call.error_text(self.context, self.run, step, failed, None)
        return failed

    def _take(self, step: ResolvedTool, answer: Answer | Failed | Unknown) -> None:
        run = self.run
        guesses.end(self.context, run, step, answer)
        if not isinstance(answer, Answer):
            raise Stopped(answer)
        result = answer.result
        if run.challenge and run.challenge.tool == step.name:
            run.challenge.sent, run.challenge.result = True, result
        elif step.tool.choose and isinstance(result, list) and result:
            run.choosing = run.choosing or self._choices(step, result[:MAX_CHOICES])
        elif answer.one_of_several or (isinstance(result, list) and len(result) > 1):
            run.results[step.name] = result
        else:
            self._succeed(step, result)

    def _choices(self, step: ResolvedTool, items: list[Any]) -> Choosing:
        assert step.tool.choose
        label = template(step.tool.choose.label)
        try:
            labels = [
                label.words(reply_scope(self.context, self.run, step, item)) for item in items
            ]
        except TemplateError as error:
            raise Stopped(self._broken(step, error)) from None
        if step.tool.grants != "none":
            self.identity.list_accounts(step.name, labels)
        is_remembered = step.tool.choose.remember and step is not self.target
        remembered = self.identity.choices.get(step.name) if is_remembered else None
        wanted = self.run.picks.get(step.name, remembered)
        if wanted and labels.count(wanted) == 1:
            return Choosing(step.name, items, labels, labels.index(wanted))
        # A lone item is no stand-in for one that was picked and is gone.
        is_only_one = len(items) == 1 and step.name not in self.run.picks
        return Choosing(step.name, items, labels, 0 if is_only_one else None)

    def _take_choice(self, choosing: Choosing) -> None:
        step = self.steps[choosing.tool]
        assert step.tool.choose
        if choosing.picked is None:
            ask, scope = step.tool.choose.ask, shown_scope(self.context, self.run, step)
            try:
                question = ask and template(ask).words(scope)
            except TemplateError as error:
                raise Stopped(self._broken(step, error)) from None
            raise Stopped(NeedsChoice(step.name, choosing.labels, question))
        label, self.run.choosing = choosing.labels[choosing.picked], None
        self._succeed(step, choosing.items[choosing.picked])
        is_pick = len(choosing.items) > 1
        if is_pick or step.tool.grants == "none":
            self.run.picks = self.run.picks | {step.name: label}
        if is_pick and (step.tool.grants != "none" or step.tool.choose.remember):
            self.identity.choices[step.name] = label

    def _succeed(self, step: ResolvedTool, result: Any) -> None:
        self.run.results[step.name] = result
        if step.tool.grants == "none":
            return
        lockout.forgive(self.context, self.run, step)
        self.identity.grant(step, self.run)
        if self.run.results.keys() <= {one.name for one in step.chain}:
            self.run.epoch = self.identity.epoch  # it holds nothing from before the change
