"""How often a site's visitors may have the model called, and the alarms about their limits."""

from bot.definition.models.channels import WebSettings
from bot.services import Services
from bot.store.accounts import attempts
from bot.store.db.database import Connection
from bot.store.messaging.conversations import Conversation
from bot.store.ops import incidents
from bot.text.i18n import phrase
from bot.tools.identity import networks

DAY_SECONDS = 24 * 3600
VISITORS_PER_ADDRESS = 5  # who can make all their calls
SPENT, PROXY = "anonymous_model_calls", "proxy"  # the alarms, and the counts behind them


def take_model_call(services: Services, conversation: Conversation) -> bool:
    """Counts one call, and returns whether it may be made. Other channels' always may."""
    channel = services.channels(conversation.version).get(conversation.channel)
    if not channel or not isinstance(channel.settings, WebSettings):
        return True
    return services.database.write(_take, conversation, channel.settings)


def report_proxy(db: Connection, channel: str, address: str) -> None:
    """Raises the alarm that all visitors seem to be counted as `address`."""
    attempts.forget(db, f"{PROXY}\n{channel}")
    attempts.count(db, f"{PROXY}\n{channel}", DAY_SECONDS)
    why = phrase(
        "visitors share the limits of {address}: if it is your proxy, name it in "
        "TALCUAL_TRUSTED_PROXIES and have it set X-Forwarded-For",
        address=address,
    )
    incidents.report(db, "channel_alarm", f"{channel}:{PROXY}", why=why)


def alarm_stands(db: Connection, channel: str, alarm: str, settings: WebSettings) -> bool:
    """Whether the cause of one of the channel's alarms is still there."""
    most = settings.anonymous_model_calls if alarm == SPENT else 1
    return 0 < most <= attempts.made(db, f"{alarm}\n{channel}")


def _take(db: Connection, conversation: Conversation, settings: WebSettings) -> bool:
    channel, own = conversation.channel, settings.model_calls_per_visitor
    limits = {f"model\n{channel}\n{conversation.address}": own}
    if conversation.portal:  # strangers must not use up what customers need
        return attempts.take(db, limits, DAY_SECONDS)
    near = networks.limits(conversation.networks, f"model\n{channel}", own * VISITORS_PER_ADDRESS)
    most = settings.anonymous_model_calls
    if attempts.take(db, limits | near | {f"{SPENT}\n{channel}": most}, DAY_SECONDS):
        return True
    if alarm_stands(db, channel, SPENT, settings):
        why = phrase(
            "anonymous visitors have used the day's {most} model calls ({setting})",
            most=most,
            setting=SPENT,
        )
        incidents.report(db, "channel_alarm", f"{channel}:{SPENT}", why=why)
    return False
