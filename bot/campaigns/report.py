"""A campaign's rows with what came of each, for a page or a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot import clock
from bot.campaigns import standing
from bot.store.campaigns import rows
from bot.store.campaigns.campaigns import Campaign
from bot.store.campaigns.rows import Row, State
from bot.store.db.database import Database
from bot.text.spreadsheets import as_text

BATCH = 1000
ADDED = ("line", "state", "why", "answered", "button")


class Forecast(NamedTuple):
    """A draft's rows, by what starting it would do with them."""

    to_send: int
    skipped: int
    sent_before: int  # by another campaign, so they are among the skipped unless sent again
    latest: int  # the number of the latest such campaign
    written_only: int  # of those, the ones that may have written, and whose message did not arrive
    written_in: int  # the latest campaign with such a row


def forecast(database: Database, campaign_id: int, sends_repeats: bool = False) -> Forecast:
    states = database.read(rows.states, campaign_id)
    repeats, latest = database.read(rows.sent_before, campaign_id)
    left_out = 0 if sends_repeats else repeats
    written = database.read(rows.written_only, campaign_id) if repeats else (0, 0)
    to_send, skipped = states["waiting"] - left_out, states["skipped"] + left_out
    return Forecast(to_send, skipped, repeats, latest, *written)


def status_of(campaign: Campaign) -> str:
    """Its status, where one that has yet to begin is `scheduled`."""
    is_ahead = campaign.status == "sending" and campaign.start_at > clock.now()
    return "scheduled" if is_ahead else campaign.status


def refresh(database: Database, campaign: Campaign) -> None:
    if campaign.start_at and campaign.start_at <= clock.now():
        standing.refresh(database, campaign.id)


def each_row(database: Database, campaign_id: int, state: State | None = None) -> Iterator[Row]:
    after = 0
    while page := database.read(rows.page, campaign_id, BATCH, after, state):
        yield from page
        after = page[-1].id


def as_csv(
    database: Database,
    campaign: Campaign,
    translate: Callable[[object], str] = str,
    separator: str = ",",
) -> Iterator[str]:
    """The list's own columns and then `ADDED`, a piece at a time. Only `why` is translated."""
    refresh(database, campaign)
    file, own = io.StringIO(), campaign.details.columns
    writer, taken = csv.writer(file, delimiter=separator), {name.casefold() for name in own}
    added = [f"campaign {name}" if name in taken else name for name in ADDED]
    writer.writerow([*map(as_text, own), *added])
    for count, row in enumerate(each_row(database, campaign.id), 1):
        why = translate(reason) if (reason := row.reason) else ""
        said = (row.state, why, "yes" if row.answered else "no", row.button or "")
        texts = [cell and as_text(cell) for cell in (*row.cells, *said)]
        writer.writerow([*texts[: len(own)], row.line, *texts[len(own) :]])
        if count % BATCH == 0:
            yield file.getvalue()
            file.seek(0)
            file.truncate()
    yield file.getvalue()
