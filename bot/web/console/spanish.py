"""The checks, importers and tools say what is wrong in English. This puts it into Spanish."""

import re
import tomllib
from importlib import resources

from flask import g

PHRASES: dict[str, str] = tomllib.loads(
    resources.files("bot.web.console").joinpath("spanish.toml").read_text("utf-8")
)
# The longest first, since one may hold another.
_RULES = [
    (max(parts, key=len), re.compile("([^\n]{1,500}?)".join(map(re.escape, parts))), spanish)
    for english, spanish in sorted(PHRASES.items(), key=lambda pair: -len(pair[0]))
    if (parts := english.split("{}"))
]


def worded(reason: object) -> str:
    """In the reader's language, as far as the phrases go."""
    text = str(reason)
    for clue, pattern, spanish in _RULES if g.language == "es" else ():
        if clue in text:
            text = pattern.sub(spanish, text)
    return text
