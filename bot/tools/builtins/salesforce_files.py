"""`salesforce.link_file_to_record`: a file that is in Salesforce, or the chat's last one."""

import base64
from dataclasses import replace
from typing import Any

from bot.tools import brought, gate
from bot.tools.functions import Job


def card(job: Job) -> dict[str, str]:
    values = gate.shown_values(job.caller, job.run, job.step)
    if "file_id" in job.arguments:
        return values
    pinned = job.step.tool.pinned.get("file_id")
    name = brought.name_of(brought.last_message(job)) or "📎"
    return {pinned.description if pinned else "file_id": name} | values


def link(job: Job) -> Any:
    if "file_id" in job.arguments:
        return job.use("salesforce._link", **job.arguments)
    file = brought.last_file(job)
    untraced = replace(job, caller=replace(job.caller, detailed=False))  # a trace holds the body
    data = base64.b64encode(file.data).decode()
    return untraced.use("salesforce._upload", id=job.arguments["id"], name=file.name, data=data)
