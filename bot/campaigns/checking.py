"""Checks every row of a list, and stores them as a draft. Nothing is sent."""

import hmac
import itertools
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec import json

from bot import clock
from bot.campaigns import single_run, standing
from bot.campaigns.audience import Audience
from bot.campaigns.plan import CampaignError, Plan, can_be_sent
from bot.campaigns.preview import Preview
from bot.campaigns.sheets import PHONE_NAMES, Entry, Sheet, given_entries
from bot.definition.runtime.bounds import is_within
from bot.definition.runtime.coercion import InvalidValues
from bot.definition.templating.sandbox import TemplateError
from bot.documents import extract, tables
from bot.documents.text import UnreadableFile
from bot.services import Services
from bot.store.campaigns import campaigns, rows
from bot.store.db.database import Connection
from bot.text import phones
from bot.text.i18n import Text, phrase
from bot.tools.run import Run

BATCH = 250
BREATH_SECONDS = 0.001  # for the process's other work
MAX_NAME_CHARACTERS = 120


def check_file(
    services: Services,
    plan: Plan,
    name: str,
    data: bytes,
    person: str,
    day_first: bool | None = None,
    at: float | None = None,
) -> int:
    """Returns the number of the draft made from a CSV or Excel file. Raises `CampaignError`.

    `at` is when it is to start, if that is known to be later.
    """
    _refuse_unfit(plan)
    try:
        with extract.long_table_in(data, ["phone", *PHONE_NAMES]) as (columns, table):
            sheet = Sheet(plan, columns, day_first)
            for batch in _batches(table):
                sheet.learn(batch)
            entries = map(sheet.entry, table)
            return _store(services, plan, name, person, columns, entries, sheet.notes(), at)
    except UnreadableFile as error:
        raise CampaignError(phrase("{name} {why}.", name=name, why=error)) from None


def check_values(
    services: Services, plan: Plan, name: str, given: Sequence[Mapping[str, Any]], person: str
) -> int:
    """Like `check_file`, for rows that each map `phone` and the parameters to their values."""
    _refuse_unfit(plan)
    columns = list(dict.fromkeys(itertools.chain(["phone"], *given)))
    if len(given) > tables.MAX_ROWS or len(columns) > tables.MAX_COLUMNS:
        raise CampaignError(
            phrase(
                "A campaign may have {rows} rows and {columns} columns.",
                rows=f"{tables.MAX_ROWS:,}",
                columns=tables.MAX_COLUMNS,
            )
        )
    return _store(services, plan, name, person, columns, given_entries(plan, columns, given), [])


def discard(services: Services, campaign_id: int) -> None:
    """Deletes a campaign that is not sending, a little at a time."""
    while services.database.write(rows.remove_some, campaign_id, 4 * BATCH):
        time.sleep(BREATH_SECONDS)
    services.database.write(campaigns.remove, campaign_id)


def _refuse_unfit(plan: Plan) -> None:
    if not can_be_sent(plan.step):
        raise CampaignError(
            phrase(
                "{name} cannot be a campaign: it must have a reply, and need no verified customer.",
                name=plan.step.name,
            )
        )


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, BATCH)):
        yield batch
        time.sleep(BREATH_SECONDS)


def _store(
    services: Services,
    plan: Plan,
    name: str,
    person: str,
    columns: list[str],
    entries: Iterable[Entry],
    notes: list[Text],
    at: float | None = None,
) -> int:
    database, preview = services.database, Preview(services, plan)
    audience = Audience(services, plan, at or clock.now())
    number = database.write(
        campaigns.add,
        tool=plan.step.name,
        channel=plan.channel.name,
        version=plan.release.version,
        name=name.replace("\0", "")[:MAX_NAME_CHARACTERS],
        person=person,
        details=campaigns.Details(),
    )
    for batch in _batches(entries):
        checked = [_checked(services, plan, preview, entry) for entry in batch]
        fit = [row for row in checked if row["state"] == "waiting"]
        for row, why in zip(fit, audience.obstacles([row["phone"] for row in fit]), strict=True):
            row.update(_skipped(why) if why else {})
        database.write_unsynced(_add, number, checked)
    database.write_unsynced(standing.update_twins, number)
    if shared := database.read(rows.shared_phones, number):
        note = phrase(
            "Rows with an earlier row's phone and other values: {count}. Each is sent.",
            count=shared,
        )
        notes = [*notes, note]
    samples = preview.samples(database.read(rows.first_to_send, number, BATCH), audience)
    details = campaigns.Details(columns, samples, [*notes, *preview.notes()])
    database.write(campaigns.change, number, status="draft", details=details)
    return number


def _checked(services: Services, plan: Plan, preview: Preview, entry: Entry) -> dict[str, Any]:
    row = {"line": entry.line, "cells": entry.cells, "phone": entry.phone}
    why = entry.trouble
    try:
        if entry.phone and not why:
            run = single_run.run_of(services.vault, plan.step, entry.values)
            _refuse_out_of_bounds(plan, run)
            preview.check(entry.phone, run)
            digest = _digest(services, run, entry)
            return row | {"digest": digest, "run": run, "state": "waiting", "why": None}
    except InvalidValues as error:
        why = entry.blame(*next(iter(error.reasons.items())))
    except TemplateError as error:
        why = phrase("the message cannot be written: {why}", why=error)
    return row | _skipped(why)


def _skipped(why: Text | None) -> dict[str, Any]:
    return {"digest": None, "run": None, "state": "skipped", "why": why}


def _refuse_out_of_bounds(plan: Plan, run: Run) -> None:
    for name, value in run.inputs.items():
        parameter = plan.step.parameters[name]
        if (parameter.min or parameter.max) and not is_within(parameter, value, plan.region):
            raise InvalidValues({name: phrase("is outside the parameter's min and max")})


def _digest(services: Services, run: Run, entry: Entry) -> int:
    """The same for the same message to the same customer, however the file was saved."""
    values = run.inputs | {name: entry.values[name] for name in run.sealed}
    plain = {
        name: f"{value.normalize():f}" if isinstance(value, Decimal) else value
        for name, value in values.items()
    }
    data = json.encode([run.tool, phones.canonical(entry.phone), plain], order="sorted")
    key = services.vault.keys[0] if run.sealed else ""
    return int.from_bytes(hmac.digest(key.encode(), data, "sha256")[:8], signed=True)


def _add(db: Connection, campaign_id: int, checked: list[dict[str, Any]]) -> None:
    lines = rows.lines_of(db, campaign_id, [row["digest"] for row in checked if row["digest"]])
    new = []
    for row in checked:
        first = row["digest"] and lines.setdefault(row["digest"], row["line"])
        if first and first != row["line"]:
            row = row | _skipped(phrase("it repeats line {line}", line=first))
        new.append(row | {"campaign_id": campaign_id})
    rows.add(db, new)
