"""A reply's file, fetched with the tool's credentials, which stay on the tool's own origin."""

import mimetypes
import time
from urllib.parse import unquote, urljoin, urlsplit

from bot.channels import media
from bot.channels.base import Attachment
from bot.definition.sandbox import Placed
from bot.definition.steps import Step
from bot.definition.templates import printed, template
from bot.definition.tools import Bubble, HttpRequest, Integration
from bot.outbound.client import NoAnswer, Request, Response, is_same_origin
from bot.store.files import MAX_FILE_BYTES, File
from bot.tools import escaping
from bot.tools.authorizing import NoCredentials
from bot.tools.caller import Caller
from bot.tools.http_tool import TROUBLES, Exchange
from bot.tools.run import Run, StepTrace
from bot.tools.scopes import Scope, request_scope

# What a login page or an API's complaint comes as, with HTTP 200.
NOT_FILES = ("text/html", "application/json")


class NoFile(Exception):
    """The message names the cause, and never the address."""


def attachment(caller: Caller, run: Run, step: Step, part: Bubble, scope: Scope) -> Attachment:
    pieces = template(part.file or "").pieces(scope)
    lone = pieces[0].value if len(pieces) == 1 and isinstance(pieces[0], Placed) else None
    if step.function and isinstance(lone, dict):
        return Attachment(lone["id"], lone["name"], lone["mime_type"])  # it stored the file itself
    integration = step.definition.integrations.get(step.tool.integration or "", Integration())
    spec = step.request or HttpRequest(url=integration.base_url or "", headers=integration.headers)
    if lone is not None and not template(part.file or "").inputs:
        # An API's own link is escaped already, and is relative as a browser would take it.
        url = urljoin(spec.url, escaping.url([printed(lone)]))
    elif not (url := escaping.url(pieces)).startswith(("http://", "https://")):
        base = integration.base_url or urljoin(spec.url, "/")
        url = f"{base.rstrip('/')}/{url.lstrip('/')}"
    response = _fetch(caller, run, step, spec, url)
    name = template(part.name).words(scope) if part.name else unquote(urlsplit(url).path)
    file = media.described(name, response.headers.get("Content-Type"), response.body)
    if file.data.startswith(b"%PDF"):
        file.mime_type = "application/pdf"
    _check(file)
    if not mimetypes.guess_type(file.name)[0] and file.mime_type != media.UNKNOWN_TYPE:
        file.name += mimetypes.guess_extension(file.mime_type) or ""  # or a phone may not open it
    lease = caller.journal.lease
    return lease.write(media.attach, lease.id, file)


def _fetch(caller: Caller, run: Run, step: Step, spec: HttpRequest, url: str) -> Response:
    headers = {}
    if own := is_same_origin(url, spec.url):
        scope = request_scope(caller, run, step)
        for name, source in spec.headers.items():
            value = escaping.header(template(source).pieces(scope))
            if value is not None and name.lower() not in ("accept", "content-type"):
                headers[name] = value
    headers["Accept"] = "*/*"
    request = Request("GET", url, headers, None, spec.timeout_ms / 1000, MAX_FILE_BYTES)
    exchange = Exchange(caller, step, spec, step.auth if own else None, caller.release.redactor)
    started = time.monotonic()
    try:
        exchange.send(request)
    except NoCredentials as error:
        raise NoFile(str(error)) from None
    attempts = exchange.attempts
    milliseconds = round(1000 * (time.monotonic() - started))
    caller.trace.append(StepTrace(f"{step.name} (file)", milliseconds, attempts.log))
    response = attempts.last
    if isinstance(response, NoAnswer):
        too_large = f"the file is over {MAX_FILE_BYTES // 10**6} MB"
        raise NoFile(too_large if response.trouble == "too_large" else TROUBLES[response.trouble])
    if response.status != 200:
        raise NoFile(f"HTTP {response.status}")
    return response


def _check(file: File) -> None:
    named = mimetypes.guess_type(file.name)[0]
    is_no_pdf = named == "application/pdf" and b"%PDF" not in file.data[:1024]
    if not file.data:
        raise NoFile("the file is empty")
    if is_no_pdf or (
        file.mime_type in NOT_FILES and named not in (file.mime_type, "application/pdf")
    ):
        raise NoFile(f"the answer is {file.mime_type}, and not the file")
    if named == "application/pdf":
        file.mime_type = named
