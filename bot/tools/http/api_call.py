"""Calls one step's API."""

import time
from http import HTTPStatus
from typing import Any

from bot import jsontext
from bot.definition.models.tools import HttpRequest
from bot.definition.runtime.redaction import Redactor
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.sandbox import REGION, TemplateError, as_text
from bot.definition.templating.templates import template
from bot.outbound.client import Request, Response, TransportError
from bot.outbound.cookies import Cookies
from bot.outbound.retry import Attempts, with_retries
from bot.text.i18n import phrase, text_of
from bot.tools.context import RunContext
from bot.tools.http import bodies
from bot.tools.http.auth import Authorizer
from bot.tools.http.credentials import NoCredentials, NotConnected, route_of
from bot.tools.http.meaning import Answer as Answer
from bot.tools.http.meaning import Reading
from bot.tools.http.pagination import Pager
from bot.tools.http.request import build
from bot.tools.outcomes import Failed, Pending, Unknown
from bot.tools.run import Run, StepTrace
from bot.tools.template_context import reply_scope, request_scope, shown_scope, unsealed

TRANSPORT_ERRORS = {
    "network": phrase("the connection failed"),
    "timeout": phrase("there was no whole answer in time"),
    "private_address": phrase("the host is private; list it in TALCUAL_PRIVATE_HOSTS"),
    "certificate": phrase(
        "its certificate is not trusted; give the integration a tls.authority if it is private"
    ),
    "client_certificate": phrase(
        "it wants a client certificate that it knows; see the integration's tls"
    ),
    "proxy": phrase("the proxy refused the connection"),
    "too_large": phrase("the answer is over 5 MB"),
    "bad_redirect": phrase("it redirects in a way that is not safe to follow"),
    "unavailable": phrase("its monthly limit is spent"),
}
# The API did answer, and would answer the same again.
UNUSABLE = ("unreadable", "too_large", "bad_redirect")
# Unless the definition claims them, these are about the business's key, and not the customer.
OUR_CREDENTIALS = ("401", "403", "407", "unauthorized", "no_credentials")
# A 409 is also how an API says that the key's first request is still running.
MOST_CONFLICTS = 3


def call(
    context: RunContext, run: Run, step: ResolvedTool, request: Request, resumed: bool = False
) -> Answer | Failed | Unknown:
    """Sends the request. `resumed` means that an earlier attempt may have taken effect."""
    assert step.request
    started = time.monotonic()
    request.own_connection = step.tool.writes and not step.tool.idempotent
    if step.tool.writes:
        request.headers = {step.idempotency_header: run.keys[step.name], **request.headers}
    spec = step.request if context.may_retry else step.request.model_copy(update={"retries": 0})
    exchange = Exchange(context, run, step, spec, _redactor(context, run, step, request))
    answer: Answer | Failed | Unknown = exchange.answer(request)
    attempts, body = exchange.attempts, exchange.body
    trace = StepTrace(step.name, round(1000 * (time.monotonic() - started)), attempts.log)
    if isinstance(answer, Failed):
        trace.error = answer.reason
        if step.tool.writes and (resumed or attempts.in_doubt or answer.key == "unreadable"):
            may_pass = step.tool.idempotent and _may_pass(run, answer, attempts)
            answer = Pending(step.name, answer.reason) if may_pass else Unknown(step.name)
        else:
            answer.text = error_text(context, run, step, answer, body.data)
    elif step.tool.writes and body.why and body.why is not bodies.NOT_JSON:
        trace.error = body.why  # the write is done, and this is why its reply will fail
    if context.detailed:
        trace.detail = _detail(context, run, step, exchange, answer)
    context.trace.append(trace)
    return answer


def _may_pass(run: Run, failed: Failed, attempts: Attempts) -> bool:
    """Whether a later try may learn what came of a write in doubt. It counts a conflict."""
    if isinstance(attempts.last, Response) and attempts.last.status == HTTPStatus.CONFLICT:
        run.conflicts += 1
        return run.conflicts <= MOST_CONFLICTS
    return not failed.definite and failed.key not in UNUSABLE


class Exchange:
    """All the requests of one call: its retries, a repeat with a new token, and its pages."""

    def __init__(
        self,
        context: RunContext,
        run: Run,
        step: ResolvedTool,
        spec: HttpRequest,
        redact: Redactor,
        is_own: bool = True,
    ) -> None:
        """Credentials are sent only if `is_own`: the address is on the tool's own origin."""
        self._context, self._run, self._step, self._spec = context, run, step, spec
        self.redact, self._is_own = redact, is_own
        self._authorize = Authorizer(context, step, step.auth) if step.auth and is_own else None
        self._cookies = Cookies(self._kept_cookies())
        self._account: dict[str, Any] = {REGION: context.region}  # what `error_when` sees of ours
        self._reading: Reading | None = None  # of the last response, once it is needed
        self.attempts = Attempts(TransportError("network", may_have_been_sent=False))

    @property
    def body(self) -> bodies.Body:
        last = self.attempts.last
        return self._read(last).body if isinstance(last, Response) else bodies.Body()

    def answer(self, request: Request) -> Answer | Failed:
        context, run, step = self._context, self._run, self._step
        known: dict[str, Any] = {REGION: context.region}
        if "input." in (step.tool.response_path or ""):
            known["input"] = request_scope(context, run, step, masked=True)["input"]
        if names := step.compared_to_answer:
            ours = shown_scope(context, run, step)
            self._account |= {name: ours.get(name) for name in names}
        request.effect = "write" if step.tool.writes else "read"
        earlier = dict(self._cookies.lines)
        try:
            self.fetch(request)
            if self._spec.pages:
                scope = request_scope(context, run, step)
                self._read_on(Pager(self._spec.pages, request, scope))
        except NotConnected as error:
            key = "not_connected" if context.person else "no_credentials"
            return Failed(step.name, key, text_of(error), definite=bool(context.person))
        except NoCredentials as error:
            return Failed(step.name, "no_credentials", text_of(error))
        if isinstance(last := self.attempts.last, TransportError):
            return Failed(step.name, last.kind, TRANSPORT_ERRORS[last.kind])
        reading = self._read(last)
        if self._cookies.lines != earlier:
            self._keep_cookies(earlier)
            if self._is_login(reading):
                return Answer({})
        return reading.meaning(known, bool(context.person and step.auth and step.auth.per_person))

    def fetch(self, request: Request) -> None:
        route = route_of(self._context.release, self._step.integration)
        request.route = route.elsewhere() if route and not self._is_own else route
        request.cookies = self._cookies
        if not (authorize := self._authorize):
            return self._try(request)
        self._try(authorize(request))
        last = self.attempts.last
        # The API refused the request, so even a write may be sent again.
        may_renew = authorize.auth.is_oauth
        if may_renew and isinstance(last, Response) and self._read(last).is_unauthorized:
            self._try(authorize(request, renew=True))
        return None

    def _read_on(self, pager: Pager) -> None:
        while isinstance(last := self.attempts.last, Response):
            reading = self._read(last)
            body = reading.body
            if not reading.is_success or reading.error_key():
                return
            if body.kind != "json" and bodies.misfit(body, last, self._step):
                return
            if not (request := pager.after(body.data)):
                body.data = pager.joined(body.data)
                return
            self.fetch(request)

    def _try(self, request: Request) -> None:
        def attempt() -> Response:
            if self._context.meter and not self._context.meter():
                raise TransportError("unavailable", may_have_been_sent=False)
            self._context.before_attempt()
            return self._context.client.send(request)

        if self._authorize:
            self.redact = self.redact.including(self._authorize.used)
        spec, earlier = self._spec, self.attempts
        latest = with_retries(
            attempt,
            spec.retries,
            spec.retry_timeout_s,
            not request.own_connection,
            self._context.client.pause,
            lambda response: self._read(response).is_soap_refusal,
        )
        self.attempts = Attempts(
            latest.last, earlier.log + latest.log, earlier.in_doubt or latest.in_doubt
        )

    def _read(self, response: Response) -> Reading:
        if not self._reading or self._reading.response is not response:
            body = bodies.read(response, self._step, self.redact)
            self._reading = Reading(self._step, response, body, self._account)
        return self._reading

    def _is_login(self, reading: Reading) -> bool:
        """Whether the cookie was all that a prerequisite had to give, with a page or no body."""
        step, body = self._step, reading.body
        if step.name == self._run.tool or self._spec.method == "GET" or step.tool.writes:
            return False
        is_judged = step.tool.grants != "none" or step.tool.response_path or step.tool.error_when
        shape = step.answer_shape
        is_read = is_judged or shape.fields or shape.is_list
        return reading.is_success and body.data is None and not is_read

    def _kept_cookies(self) -> dict[str, list[str]]:
        sealed = self._run.cookies
        return jsontext.loads(self._context.vault.unseal(sealed)) if sealed else {}

    def _keep_cookies(self, earlier: dict[str, list[str]]) -> None:
        """Stores this call's changes, beside those of any read that ran at the same time."""
        run, step = self._run, self._step
        if step.name != run.tool or any(part.file for part in step.tool.reply):
            changed = {k: line for k, line in self._cookies.lines.items() if earlier.get(k) != line}
            run.cookies = self._context.vault.seal(jsontext.dumps(self._kept_cookies() | changed))


def error_text(
    context: RunContext, run: Run, step: ResolvedTool, failed: Failed, body: Any
) -> str | None:
    texts = step.tool.on_error
    is_ours = failed.key in OUR_CREDENTIALS and not failed.definite
    keys = failed.text_keys if is_ours else (*failed.text_keys, "default")
    for text in (texts[key] for key in keys if key in texts):
        try:
            return template(text).words(reply_scope(context, run, step, body)) or None
        except TemplateError:
            continue
    return None


def _redactor(context: RunContext, run: Run, step: ResolvedTool, request: Request) -> Redactor:
    assert step.request
    hidden = [as_text(value) for value in unsealed(context, run).values()]
    if run.challenge:
        hidden.append(context.vault.unseal(run.challenge.code))
    for name, text in step.request.headers.items():
        if "base64" in text and request.headers.get(name):
            hidden.append(request.headers[name].split()[-1])
    return context.release.tool_redactor.including(hidden)


def _detail(
    context: RunContext,
    run: Run,
    step: ResolvedTool,
    exchange: Exchange,
    answer: Any,
) -> dict[str, Any]:
    shown = build(step, request_scope(context, run, step, masked=True))
    body, last = exchange.body.data, exchange.attempts.last
    if exchange.body.kind == "unreadable" and isinstance(last, Response):
        body = exchange.redact(last.body.decode(errors="replace").replace("\0", ""))[:10_000]
    headers = {
        name: text.encode("latin-1").decode() for name, text in shown.request.headers.items()
    }
    return {
        "method": shown.request.method,
        "url": shown.request.url.replace("%E2%80%A2", "•"),
        "headers": headers,
        "body": shown.payload,
        "response": body,
        "result": answer.result if isinstance(answer, Answer) else None,
    }
