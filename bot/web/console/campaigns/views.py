"""The list of campaigns, and one campaign's check, controls and report."""

import itertools
from typing import Any

from flask import (
    Response,
    abort,
    flash,
    g,
    redirect,
    render_template,
    request,
    stream_with_context,
    url_for,
)
from flask.typing import ResponseReturnValue

from bot import clock
from bot.campaigns import checking, control, report
from bot.campaigns.plan import CampaignError, can_be_sent, channels_for, plan_for
from bot.documents.text import MAX_FILE_BYTES
from bot.store.campaigns import campaigns, rows
from bot.store.campaigns.campaigns import Campaign
from bot.store.ops import audit
from bot.web.console.base import allow, number_in, services, t
from bot.web.console.campaigns import section
from bot.web.console.i18n import translate

SHOWN_CAMPAIGNS, SHOWN_ROWS = 20, 100


@section.get("/")
@allow("admin")
def index(error: str = "") -> str:
    read = services.database.read
    found = read(campaigns.page, SHOWN_CAMPAIGNS + 1, number_in(request.args, "before"))
    shown = found[:SHOWN_CAMPAIGNS]
    steps = [one for one in services.catalog.live().steps.values() if can_be_sent(one)]
    return render_template(
        "campaigns/index.html",
        error=error,
        campaigns=[(one, report.status_of(one), read(rows.states, one.id)) for one in shown],
        older=shown[-1].id if len(found) > SHOWN_CAMPAIGNS else None,
        # Those that can reach anybody, at any time, come first.
        tools=sorted(steps, key=lambda one: not any(part.template for part in one.tool.reply)),
        channels=list(channels_for(services)),
        megabytes=MAX_FILE_BYTES // 10**6,
    )


@section.post("/")
@allow("admin")
def check() -> ResponseReturnValue:
    form, file = request.form, request.files.get("file") or abort(400)
    day_first = {"dmy": True, "mdy": False}.get(form.get("dates", ""))
    try:
        plan = plan_for(services, form.get("tool", ""), form.get("channel"))
        name, data = file.filename or "", file.read()
        number = checking.check_file(services, plan, name, data, g.person.name, day_first)
    except CampaignError as error:
        return index(translate(error)), 422
    return redirect(url_for(".show", number=number))


@section.get("/<int:number>")
@allow("admin")
def show(number: int) -> str:
    campaign, database = _found(number), services.database
    report.refresh(database, campaign)
    is_draft = campaign.status == "draft"
    state: Any = request.args.get("state", "skipped" if is_draft else "") or None
    if state and state not in rows.STATES:
        abort(400)
    after = number_in(request.args, "after") or 0
    page = database.read(rows.page, number, SHOWN_ROWS + 1, after, state)
    status, zone = report.status_of(campaign), _zone(campaign)
    begins = max(campaign.start_at, clock.now())
    wakes = control.next_daytime(begins, zone) if campaign.daytime and zone else begins
    return render_template(
        "campaigns/draft.html" if is_draft else "campaigns/report.html",
        campaign=campaign,
        status=status,
        goes_on_at=wakes if campaign.status == "sending" and wakes > clock.now() + 1 else None,
        counts=database.read(rows.counts, number),
        unsent=database.read(rows.number_with_unsent_message, number),
        states=rows.STATES,
        state=state,
        rows=page[:SHOWN_ROWS],
        more=page[SHOWN_ROWS - 1].id if len(page) > SHOWN_ROWS else None,
        forecast=report.forecast(database, number) if is_draft else None,
        zone=zone,
        hours=(f"{control.DAY_STARTS:%H:%M}", f"{control.DAY_ENDS:%H:%M}"),
    )


@section.get("/<int:number>/report.csv")
@allow("admin")
def download(number: int) -> Response:
    """In Portuguese it has semicolons, as spreadsheets there expect."""
    campaign, separator = _found(number), ";" if g.language == "pt" else ","
    services.database.write(audit.record, g.person.name, "campaign.export", str(number))
    pieces = report.as_csv(services.database, campaign, translate, separator)
    saved_as = {"Content-Disposition": f"attachment; filename=talcual-campaign-{number}.csv"}
    body = stream_with_context(itertools.chain(["\ufeff"], pieces))
    return Response(body, 200, saved_as, "text/csv")


@section.post("/<int:number>/<any(start, pause, resume, resend, cancel):action>")
@allow("admin")
def act(number: int, action: str) -> ResponseReturnValue:
    campaign, write, person = _found(number), services.database.write, g.person.name
    try:
        if action == "start":
            write(control.start, number, person, *_start_options(campaign))
        elif action == "resume":
            write(control.resume, number, person, control.prepare_resume(services, campaign))
        elif action == "resend":
            report.refresh(services.database, campaign)
            write(control.resend, number, person)
        else:
            write(control.pause if action == "pause" else control.cancel, number, person)
    except CampaignError as error:
        flash(translate(error), "danger")
    return redirect(url_for(".show", number=number))


def _start_options(campaign: Campaign) -> tuple[float | None, control.Repeats | None]:
    zone = plan_for(services, campaign.tool, campaign.channel).region.zone
    typed = request.form.get("at", "")
    choices: dict[str, control.Repeats] = {"skip": "skip", "send": "send"}
    repeats = choices.get(request.form.get("repeats", ""))
    return control.moment_of(typed, zone) if typed else None, repeats


def _zone(campaign: Campaign) -> Any:
    try:
        return plan_for(services, campaign.tool, campaign.channel).region.zone
    except CampaignError:
        return None


def _found(number: int) -> Campaign:
    found = services.database.read(campaigns.get, number)
    return found if found and found.status != "checking" else abort(404, t("gone"))
