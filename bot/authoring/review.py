"""What would go wrong for customers if the draft were published, although it is valid."""

from collections.abc import Iterator
from typing import Any

from bot.authoring import test_runs
from bot.definition.importing import cautions
from bot.definition.versions import credentials, links
from bot.definition.versions.drafts import Draft, Key, chain_of, listed
from bot.services import Services
from bot.text.i18n import Text, phrase


def warnings(services: Services, draft: Draft) -> Iterator[tuple[str, Text]]:
    """Each with its tool, among those that a bot or trigger reaches, if changed or new to it."""
    offered, had = _offered(draft.entries), _offered(draft.live)
    verdicts = services.database.read(test_runs.last_verdicts)
    reached = links.reached(draft.entries, sorted(offered) + links.triggered(draft.entries))
    reached_before = links.reached(draft.live, [*had, *links.triggered(draft.live)])
    for key, tool in reached.items():
        name = key[1]
        if key in reached_before and key not in draft.changes and name not in offered - had:
            continue
        goes_on = any(map(tool.get, ("reply", "next", "handoff")))
        is_mute = name in offered and tool.get("request") and not goes_on
        if is_mute and not services.settings.openai_api_key and not tool.get("grants"):
            yield (
                name,
                phrase("It has no reply, and this server has no model to write one. Add one."),
            )
        if verdicts.get(name) is False:
            yield name, phrase("Its last test failed. Mend it, and test it again.")
        yield from ((name, one.message) for one in cautions.of_tool(tool))
    for channel, name in sorted(_phoneless(draft.entries) - _phoneless(draft.live)):
        advice = phrase(
            "It uses {{{{phone}}}}, which the visitors of {channel} do not have. Identify them by "
            "something that they type, such as a contract's number, and use {{{{customer}}}}.",
            channel=channel,
        )
        yield name, advice


def _phoneless(entries: dict[Key, Any]) -> set[tuple[str, str]]:
    """Each site chat with each tool that its visitors cannot use, for want of a phone."""

    def needs_phone(tool: str) -> bool:
        return "phone" in credentials.words_in([*chain_of(entries, tool).values()])

    def can_be_replaced(tool: str) -> bool:
        """Whether only a look-up of the customer uses the phone, so that another may stand in."""
        chain = chain_of(entries, tool).values()
        return "phone" not in credentials.words_in([one for one in chain if not one.get("grants")])

    found = set()
    for (section, channel), settings in entries.items():
        if (
            section == "channels"
            and settings.get("type") == "web"
            and "portal_secret" not in settings
        ):
            bot = entries.get(("bots", settings.get("bot")), {})
            has_way = not all(map(needs_phone, listed(bot.get("verify_with"))))
            stuck = filter(needs_phone, links.starts_of(bot))
            found |= {(channel, one) for one in stuck if not (has_way and can_be_replaced(one))}
    return found


def _offered(entries: dict[Key, dict[str, object]]) -> set[str]:
    """The tools whose reply a customer can get."""
    bots = [bot for (section, _), bot in entries.items() if section == "bots"]
    starts = [name for bot in bots for name in links.starts_of(bot)]
    reached = links.reached(entries, starts).values()
    return {*starts, *(name for tool in reached for name in links.targets_of(tool))}
