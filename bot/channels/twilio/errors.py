"""What Twilio's error codes call for, in an answer or a receipt."""

from bot.channels.base import SendFailed

THROTTLED = {"20429", "21611", "30001", "30022", "63017", "63018"}
OUTAGE = {"30021", "30500", "63012"}
DAILY_LIMIT = "63038"  # of a rolling 24 hours, so room comes back by itself
# The account is suspended, the sender is not its own or not registered, or the region is not
# enabled: every reply will fail alike.
ACCOUNT_TROUBLE = {"10001", "21212", "21408", "21606", "21659", "21660", "30002", "30034"}
ACCOUNT_TROUBLE |= {"63001", "63007", "63020", "63051", "63112"}
# No such number, a landline, a phone that is off or not on WhatsApp, or one that sent STOP.
UNREACHABLE = {"21211", "21610", "21614", "30003", "30005", "30006", "63003", "63024"}


def failure(status: int, code: object, message: object) -> SendFailed:
    reason = f"{code}: {str(message or '')[:300]}".rstrip(": ") if code else f"HTTP {status}"
    code = str(code)
    if code == DAILY_LIMIT:
        return SendFailed(reason, "retry", alarm=True)
    if status in (429, 503) or code in THROTTLED | OUTAGE:
        return SendFailed(reason, "retry")
    if status == 401:
        return SendFailed(reason, "hold", alarm=True)
    if code in UNREACHABLE:
        return SendFailed(reason, "unreachable")
    return SendFailed(reason, "doubt" if status >= 500 else "none", alarm=code in ACCOUNT_TROUBLE)
