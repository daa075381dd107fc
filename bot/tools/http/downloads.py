"""Fetches a reply's file. The tool's credentials go only to the tool's own origin."""

import mimetypes
import time
from urllib.parse import unquote, urljoin, urlsplit

from bot.channels import media
from bot.definition.models.tools import HttpRequest, ReplyPart
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.sandbox import Placed, TemplateError
from bot.definition.templating.templates import printed, template
from bot.outbound.addresses import is_same_origin
from bot.outbound.client import Request, Response, TransportError
from bot.store.db.message_content import Attachment
from bot.store.messaging.files import MAX_FILE_BYTES, File
from bot.text.i18n import phrase, text_of
from bot.tools.context import RunContext
from bot.tools.http import escaping
from bot.tools.http.api_call import TRANSPORT_ERRORS, Exchange
from bot.tools.http.credentials import NoCredentials
from bot.tools.run import Run, StepTrace
from bot.tools.template_context import Scope, request_scope

# What a login page or an API's complaint comes as, with HTTP 200.
NOT_FILES = ("text/html", "application/json")


class NoFile(Exception):
    """The file could not be fetched. The message names the cause and never the address."""

    name = ""  # what the customer would have seen it called, if that is known


def attachment(
    context: RunContext, run: Run, step: ResolvedTool, part: ReplyPart, scope: Scope
) -> Attachment:
    """Raises `NoFile` for whatever keeps the file from going."""
    name, integration = "", step.integration
    spec = step.request or HttpRequest(url=integration.base_url or "", headers=integration.headers)
    try:
        name = template(part.name).words(scope) if part.name else ""
        pieces = template(part.file or "").pieces(scope)
        lone = pieces[0].value if len(pieces) == 1 and isinstance(pieces[0], Placed) else None
        if step.function and isinstance(lone, dict):
            return Attachment(lone["id"], lone["name"], lone["mime_type"])  # it stored it itself
        if lone is not None and not template(part.file or "").inputs:
            # An API's own link is escaped already, and is relative as a browser would take it.
            url = urljoin(spec.url, escaping.url([printed(lone)]))
        elif not (url := escaping.url(pieces)).startswith(("http://", "https://")):
            base = integration.base_url or urljoin(spec.url, "/")
            url = f"{base.rstrip('/')}/{url.lstrip('/')}"
        name = name or unquote(urlsplit(url).path)
        if context.is_preview:
            return Attachment("", name, media.UNKNOWN_TYPE)
        return _stored(context, name, _fetch(context, run, step, spec, url))
    except (NoFile, TemplateError) as error:
        missing = NoFile(text_of(error))
        # The end of an address such as /slips/8f3a is no name to a customer.
        if name and (part.name or mimetypes.guess_type(name)[0]):
            missing.name = media.described(name, None, b"").name
        raise missing from None


def _stored(context: RunContext, name: str, response: Response) -> Attachment:
    file = media.described(name, response.headers.get("Content-Type"), response.body)
    if file.data.startswith(b"%PDF"):
        file.mime_type = "application/pdf"
    _check(file)
    if not mimetypes.guess_type(file.name)[0] and file.mime_type != media.UNKNOWN_TYPE:
        file.name += mimetypes.guess_extension(file.mime_type) or ""  # or a phone may not open it
    lease = context.journal.lease
    channel = context.services.channels(lease.conversation.version).get(lease.conversation.channel)
    if channel and not channel.takes(file.mime_type):
        raise NoFile(phrase("the channel takes no {type}", type=file.mime_type))
    return lease.write(media.attach, lease.id, file)


def _fetch(
    context: RunContext, run: Run, step: ResolvedTool, spec: HttpRequest, url: str
) -> Response:
    headers = {}
    if own := is_same_origin(url, spec.url):
        scope = request_scope(context, run, step)
        for name, source in spec.headers.items():
            value = escaping.header(template(source).pieces(scope))
            if value is not None and name.lower() not in ("accept", "content-type"):
                headers[name] = value
    headers["Accept"] = "*/*"
    request = Request("GET", url, headers, None, spec.timeout_ms / 1000, MAX_FILE_BYTES)
    exchange = Exchange(context, run, step, spec, context.release.tool_redactor, is_own=own)
    started = time.monotonic()
    try:
        exchange.fetch(request)
    except NoCredentials as error:
        raise NoFile(text_of(error)) from None
    attempts = exchange.attempts
    milliseconds = round(1000 * (time.monotonic() - started))
    context.trace.append(StepTrace(f"{step.name} (file)", milliseconds, attempts.log))
    response = attempts.last
    if isinstance(response, TransportError):
        too_large = phrase("the file is over {most} MB", most=MAX_FILE_BYTES // 10**6)
        raise NoFile(too_large if response.kind == "too_large" else TRANSPORT_ERRORS[response.kind])
    if response.status != 200:
        raise NoFile(f"HTTP {response.status}")
    return response


def _check(file: File) -> None:
    named = mimetypes.guess_type(file.name)[0]
    is_no_pdf = named == "application/pdf" and b"%PDF" not in file.data[:1024]
    if not file.data:
        raise NoFile(phrase("the file is empty"))
    if is_no_pdf or (
        file.mime_type in NOT_FILES and named not in (file.mime_type, "application/pdf")
    ):
        raise NoFile(
            phrase("the answer is {mime_type}, and not the file", mime_type=file.mime_type)
        )
    if named == "application/pdf":
        file.mime_type = named
