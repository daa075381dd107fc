"""Raises the alarm for a tool whose API answers, but says no to customer after customer."""

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.tools.limits.health import Health
from bot.tools.outcomes import Failed

# Customers in a row. One's own mistake may be refused, and finding nothing is commoner still.
REFUSED_TO_ALARM, MISSED_TO_ALARM = 5, 20
# An empty result is an answer. The others are an answer only as a wrong PIN, or as the end of a
# member of staff's own connection.
ORDINARY = ("not_found", "401", "403", "unauthorized")


def observe(health: Health, step: ResolvedTool, customer: int, answer: object) -> None:
    """Takes note of a result or a definite no. Each kind of no has its own count."""
    refused, missed = f"{step.name}:refused", f"{step.name}:missed"
    if not isinstance(answer, Failed) or _is_expected(step, answer):
        health.succeeded("tool", refused)
        health.succeeded("tool", missed)
    elif answer.key.isdigit() and (answer.key != "404" or step.tool.writes):
        health.failed("tool", refused, answer.reason, customer, REFUSED_TO_ALARM)
    else:
        health.succeeded("tool", refused)
        health.failed("tool", missed, answer.reason, customer, MISSED_TO_ALARM)


def _is_expected(step: ResolvedTool, failed: Failed) -> bool:
    return failed.key in ORDINARY or any(key in step.tool.on_error for key in failed.text_keys)
