"""Campaigns: a list is checked first, and sent by a second call. A key sees only its own."""

import base64
import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, cast

from flask import Response, abort, g
from msgspec import Meta, Struct

from bot.campaigns import checking, control, report
from bot.campaigns.plan import CampaignError, plan_for
from bot.documents.text import MAX_FILE_BYTES
from bot.store.accounts import api_keys
from bot.store.campaigns import campaigns, rows
from bot.store.db.database import Connection
from bot.store.ops import audit
from bot.web.api.base import ApiError, invalid, next_page, once, operation, services
from bot.web.api.schemas import MAX_PAGE, Given, Id, Limit, Name, moment

ONE = "/campaigns/<int:campaign_id>"
MAX_LIST_BYTES = MAX_FILE_BYTES * 4 // 3 + 100_000  # a file, in Base64
Status = Literal["draft", "scheduled", "sending", "paused", "cancelled", "finished"]


class NewCampaign(Given):
    """Give `rows` or `file`."""

    tool: Name
    rows: Annotated[list[dict[str, Any]], Meta(description="`phone` and the values.")] | None = None
    file: Annotated[str, Meta(description="A CSV or Excel file, in Base64.")] | None = None
    name: Annotated[str, Meta(max_length=checking.MAX_NAME_CHARACTERS)] = "API"
    channel: Name | None = None
    dates: Literal["dmy", "mdy"] | None = None


class Starting(Given):
    at: Annotated[datetime, Meta(tz=True, description="By default, now.")] | None = None
    repeats: control.Repeats | None = None


class Nothing(Given):
    pass


class CampaignFilter(Given):
    before: Id | None = None
    limit: Limit = 50


class RowFilter(Given):
    state: rows.State | None = None
    after: Id = 0
    limit: Limit = 50


class CampaignRow(Struct):
    id: int
    line: int
    cells: dict[str, str]
    state: rows.State
    why: str | None
    answered: bool
    button: str | None
    conversation_id: int | None


class CampaignRows(Struct):
    data: list[CampaignRow]
    next: str | None


class Campaign(Struct):
    id: int
    tool: str
    name: str
    channel: str
    status: Status
    why_paused: str | None
    start_at: datetime | None
    states: dict[str, int]
    answered: int
    buttons: dict[str, int]
    notes: list[str]
    samples: list[campaigns.Sample]


class CheckedCampaign(Campaign):
    to_send: Annotated[int, Meta(description="Rows that will be sent, besides `sent_before`.")]
    sent_before: Annotated[int, Meta(description="Rows that another campaign has.")]
    written_only: Annotated[int, Meta(description="Of those, written but with no message sent.")]
    skipped: Annotated[list[CampaignRow], Meta(description=f"The first {MAX_PAGE}.")]


class Campaigns(Struct):
    data: list[Campaign]
    next: str | None


@operation("POST", "/campaigns", "tools", MAX_LIST_BYTES)
def check_campaign(body: NewCampaign) -> CheckedCampaign:
    """Check a list and keep it as a draft. Nothing is sent."""
    own, person = services(), api_keys.actor(g.key)
    _allow(body.tool)
    if (body.rows is None) == (body.file is None):
        raise invalid("rows", "Give either rows or a file.")
    try:
        plan = plan_for(own, body.tool, body.channel)
        if body.rows is not None:
            draft = checking.check_values(own, plan, body.name, body.rows, person)
        else:
            data = _decoded(body.file or "")
            day_first = body.dates == "dmy" if body.dates else None
            draft = checking.check_file(own, plan, body.name, data, person, day_first)
    except CampaignError as error:
        raise invalid(None, str(error)) from None
    number = None
    try:
        (number,) = once(lambda db: [draft])
    finally:
        if number != draft:
            checking.discard(own, draft)
    found, read = _found(number), own.database.read
    skipped = [_row_of(found, row) for row in read(rows.page, number, MAX_PAGE, 0, "skipped")]
    forecast = report.forecast(own.database, number)
    counts = (forecast.to_send, forecast.sent_before, forecast.written_only)
    fields: list[Any] = [*_fields(found), *counts, skipped]
    return CheckedCampaign(*fields)


@operation("GET", "/campaigns", "tools")
def list_campaigns(query: CampaignFilter) -> Campaigns:
    """This key's campaigns, newest first."""
    person = api_keys.actor(g.key)
    found = services().database.read(campaigns.page, query.limit + 1, query.before, person)
    data = [Campaign(*_fields(one)) for one in found[: query.limit]]
    return Campaigns(data, next_page(found, query.limit, "before"))


@operation("GET", ONE, "tools")
def get_campaign(campaign_id: int) -> Campaign:
    """How far a campaign has got."""
    report.refresh(services().database, found := _found(campaign_id))
    return Campaign(*_fields(found))


@operation("POST", f"{ONE}/start", "tools")
def start_campaign(campaign_id: int, body: Starting) -> Campaign:
    """Send a draft. The call is the consent to its writes, and a second one does nothing."""
    _allow(_found(campaign_id).tool)
    at = body.at.timestamp() if body.at else None
    return _change(campaign_id, control.start, at, body.repeats)


@operation("POST", f"{ONE}/pause", "tools")
def pause_campaign(campaign_id: int, body: Nothing) -> Campaign:
    """Start no more rows."""
    return _change(campaign_id, control.pause)


@operation("POST", f"{ONE}/resume", "tools")
def resume_campaign(campaign_id: int, body: Nothing) -> Campaign:
    """Go on from where it was paused."""
    _allow((found := _found(campaign_id)).tool)
    with _refusals():
        plan = control.prepare_resume(services(), found)
    return _change(campaign_id, control.resume, plan)


@operation("POST", f"{ONE}/resend", "tools")
def resend_campaign(campaign_id: int, body: Nothing) -> Campaign:
    """Send again the messages that failed, without running the tool."""
    _allow((found := _found(campaign_id)).tool)
    report.refresh(services().database, found)
    return _change(campaign_id, control.resend)


@operation("POST", f"{ONE}/cancel", "tools")
def cancel_campaign(campaign_id: int, body: Nothing) -> Campaign:
    """Skip all that has not been sent."""
    return _change(campaign_id, control.cancel)


@operation("GET", f"{ONE}/rows", "tools")
def list_campaign_rows(campaign_id: int, query: RowFilter) -> CampaignRows:
    """A campaign's rows in their order, each with what came of it."""
    found, database = _found(campaign_id), services().database
    if not query.after:
        report.refresh(database, found)
    page = database.read(rows.page, campaign_id, query.limit + 1, query.after, query.state)
    data = [_row_of(found, row) for row in page[: query.limit]]
    return CampaignRows(data, next_page(page, query.limit, "after"))


@operation("GET", f"{ONE}/report", "tools")
def get_campaign_report(campaign_id: int) -> Response:
    """All of a campaign's rows, as CSV."""
    found, database = _found(campaign_id), services().database
    database.write(audit.record, found.person, "campaign.export", str(campaign_id))
    return Response(report.as_csv(database, found), mimetype="text/csv")


def _decoded(file: str) -> bytes:
    try:
        return base64.b64decode("".join(file.split()), validate=True)
    except ValueError:
        raise invalid("file", "It must be in Base64.") from None


def _allow(tool: str) -> None:
    if tool not in g.key.tools:
        abort(403, "This key does not name that tool.")


def _found(campaign_id: int) -> campaigns.Campaign:
    found = services().database.read(campaigns.get, campaign_id)
    if not found or found.person != api_keys.actor(g.key) or found.status == "checking":
        abort(404, "There is no such campaign.")
    return found


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except control.SentBefore as error:
        why = f"{error} Set `repeats` to skip or send."
        raise ApiError(409, "sent_before", why, "repeats") from None
    except CampaignError as error:
        raise ApiError(409, "not_now", str(error)) from None


def _change(campaign_id: int, action: Callable[..., None], *values: Any) -> Campaign:
    person = _found(campaign_id).person

    def effect(db: Connection) -> list[int]:
        action(db, campaign_id, person, *values)
        return [campaign_id]

    with _refusals():
        once(effect)
    return Campaign(*_fields(_found(campaign_id)))


def _fields(one: campaigns.Campaign) -> tuple[Any, ...]:
    counts, details = services().database.read(rows.counts, one.id), one.details
    return (
        *(one.id, one.tool, one.name, one.channel, cast(Status, report.status_of(one))),
        str(details.why_paused) if details.why_paused else None,
        moment(one.start_at) if one.start_at else None,
        {state: counts.states[state] for state in rows.STATES},
        *(counts.answered, dict(counts.buttons), [*map(str, details.notes)], details.samples),
    )


def _row_of(campaign: campaigns.Campaign, row: rows.Row) -> CampaignRow:
    cells = dict(zip(campaign.details.columns, row.cells, strict=True))
    why = str(row.reason) if row.why else None
    return CampaignRow(
        row.id, row.line, cells, row.state, why, row.answered, row.button, row.conversation_id
    )
