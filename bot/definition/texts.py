"""What a bot says in its own words, in Spanish, Portuguese and English."""

import tomllib
from importlib import resources
from typing import Any

from bot.definition.document import Bot
from bot.definition.formats import place_of
from bot.definition.sandbox import PLACE
from bot.definition.templates import template

BUILT_IN: dict[str, dict[str, str]] = tomllib.loads(
    resources.files(__package__).joinpath("texts.toml").read_text("utf-8")
)


def variables_of(key: str) -> frozenset[str]:
    return template(BUILT_IN[key]["es"]).names


class Texts:
    def __init__(self, bot: Bot) -> None:
        self.place = place_of(bot)
        self._overrides = bot.messages

    def __call__(self, key: str, **values: Any) -> str:
        built_in = BUILT_IN[key].get(self.place.locale.language) or BUILT_IN[key]["en"]
        return template(self._overrides.get(key, built_in)).words({PLACE: self.place, **values})
