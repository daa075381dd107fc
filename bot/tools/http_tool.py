"""One step's call to its API, and what the answer means."""

import time
from dataclasses import dataclass
from typing import Any

from bot import jsontext
from bot.definition.redaction import Redactor
from bot.definition.sandbox import as_text
from bot.definition.steps import Step
from bot.definition.templates import TemplateError, evaluate, printed, template
from bot.outbound.client import NoAnswer, Request, Response
from bot.outbound.retry import Attempts, with_retries
from bot.tools.building import build
from bot.tools.caller import Caller
from bot.tools.extraction import body_scope, extract, is_one_of_several
from bot.tools.outcomes import Failed, Unknown
from bot.tools.run import Run, StepTrace
from bot.tools.scopes import reply_scope, request_scope, unsealed

TROUBLES = {
    "network": "the connection failed",
    "timeout": "there was no whole answer in time",
    "private_address": "the host is private; list it in TALCUAL_PRIVATE_HOSTS",
    "too_large": "the answer is over 5 MB",
    "bad_redirect": "it redirects in a way that is not safe to follow",
}
# Statuses that tell of our own credentials or pace, and nothing about the customer's request.
NOT_AN_ANSWER = (408, 429)
NOT_JSON = object()


@dataclass(slots=True)
class Answer:
    result: Any
    one_of_several: bool = False


def call(
    caller: Caller, run: Run, step: Step, request: Request, resumed: bool = False
) -> Answer | Failed | Unknown:
    """`resumed`: an attempt before a crash may already have taken effect."""
    assert step.request
    started = time.monotonic()
    repeatable = step.tool.idempotent or not step.tool.writes
    request.own_connection = not repeatable
    if step.tool.writes:
        request.headers = {"Idempotency-Key": run.keys[step.name], **request.headers}

    def attempt() -> Response:
        caller.before_attempt()
        return caller.client.send(request)

    attempts = with_retries(attempt, step.request.retries, step.request.retry_timeout_s, repeatable)
    redact = _redactor(caller, run, step, request)
    body = _body(attempts, redact)
    answer: Answer | Failed | Unknown = _meaning(step, attempts.last, body)
    trace = StepTrace(step.name, round(1000 * (time.monotonic() - started)), attempts.log)
    if isinstance(answer, Failed):
        trace.error = answer.reason
        if step.tool.writes and (resumed or attempts.in_doubt or answer.key == "unreadable"):
            answer = Unknown(step.name)
        else:
            answer.text = error_text(caller, run, step, answer, body)
    if caller.detailed:
        trace.detail = _detail(caller, run, step, attempts, body, answer, redact)
    caller.trace.append(trace)
    return answer


def error_text(caller: Caller, run: Run, step: Step, failed: Failed, body: Any) -> str | None:
    texts = step.tool.on_error
    keys = (failed.key, "not_found" if failed.key == "404" else None, "default")
    for text in (texts[key] for key in keys if key in texts):
        try:
            return template(text).words(reply_scope(caller, run, step, body)) or None
        except TemplateError:
            continue
    return None


def _body(attempts: Attempts, redact: Redactor) -> Any:
    response = attempts.last
    if isinstance(response, NoAnswer) or not response.body.strip():
        return None
    try:
        return redact(response.json())
    except (jsontext.NotJson, RecursionError):
        return NOT_JSON


def _meaning(step: Step, response: Response | NoAnswer, body: Any) -> Answer | Failed:
    if isinstance(response, NoAnswer):
        return Failed(step.name, response.trouble, TROUBLES[response.trouble])
    status, writes = response.status, step.tool.writes
    if not 200 <= status < 300:
        definite = 400 <= status < 500 and status not in NOT_AN_ANSWER
        key = _error_key(step, body) if definite else None
        if not key or key not in step.tool.on_error:
            key = str(status)
        return Failed(step.name, key, f"HTTP {status}", definite)
    if body is NOT_JSON:
        # A bare "OK" confirms a write. A page may be a proxy's, and says nothing of it.
        if not writes or step.error_when or response.body.lstrip().startswith(b"<"):
            return Failed(step.name, "unreadable", "the answer is not JSON")
        body = None
    if key := _error_key(step, body):
        if key == "unreadable":
            return Failed(step.name, key, "error_when does not fit the answer")
        return Failed(step.name, key, "error_when holds", definite=True)
    try:
        result = extract(step.tool.response_path, body)
        grants = step.tool.grants != "none"
        several = grants and is_one_of_several(step.tool.response_path, body, result)
    except TemplateError as error:
        if writes:
            return Answer(None)
        return Failed(step.name, "unreadable", f"response_path: {error}")
    # An empty list can be an answer ("no invoices"), but it identifies and offers nothing.
    empty = result in ([], {}, "") and (grants or bool(step.tool.choose))
    if not writes and (result is None or empty or (grants and result is False)):
        return Failed(step.name, "not_found", "there is nothing at response_path", definite=True)
    return Answer(result, several)


def _error_key(step: Step, body: Any) -> str | None:
    if not step.error_when:
        return None
    try:
        verdict = evaluate(step.error_when, body_scope(body))
        if not verdict:
            return None
        return "error" if isinstance(verdict, bool | dict | list) else printed(verdict)
    except TemplateError:
        return "unreadable"


def _redactor(caller: Caller, run: Run, step: Step, request: Request) -> Redactor:
    assert step.request
    hidden = [as_text(value) for value in unsealed(caller, run).values()]
    if run.challenge:
        hidden.append(caller.vault.unseal(run.challenge.code))
    for name, text in step.request.headers.items():
        if "base64" in text and request.headers.get(name):
            hidden.append(request.headers[name].split()[-1])
    return caller.release.redactor.including(hidden)


def _detail(
    caller: Caller,
    run: Run,
    step: Step,
    attempts: Attempts,
    body: Any,
    answer: Any,
    redact: Redactor,
) -> dict[str, Any]:
    shown = build(step, request_scope(caller, run, step, masked=True))
    if body is NOT_JSON and isinstance(attempts.last, Response):
        body = redact(attempts.last.body.decode(errors="replace").replace("\0", ""))[:10_000]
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
