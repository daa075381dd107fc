"""`generate_image`."""

import time
from typing import Any

import msgspec

from bot.channels import media
from bot.store import allowances
from bot.store.files import File
from bot.tools.functions import Job
from bot.tools.means import MediaFailed

NAME = "image.jpg"
DAILY_IMAGES = 10
SIZES = {"square": "1024x1024", "landscape": "1536x1024", "portrait": "1024x1536"}


def generate(job: Job) -> dict[str, Any]:
    painter, lease = job.caller.means.media, job.caller.journal.lease
    if not painter:
        raise job.failure("no_model", "OPENAI_API_KEY is not set")
    made = job.database.read(allowances.files_since, lease.id, NAME, time.time() - 24 * 3600)
    if made >= DAILY_IMAGES:
        raise job.failure("too_many", "the customer's images for a day", most=DAILY_IMAGES)
    try:
        data = painter.draw(job.arguments["prompt"], SIZES[job.arguments.get("shape", "square")])
    except MediaFailed as error:
        key = "refused" if error.refused else "model"
        raise job.failure(key, str(error), error.refused) from None
    attached = lease.write(media.attach, lease.id, File(NAME, "image/jpeg", data))
    return {"file": msgspec.to_builtins(attached)}
