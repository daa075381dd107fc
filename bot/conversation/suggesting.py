"""The model's ideas for a bot: which tools to give it, examples for them, and tools to build."""

import contextlib
import os
from typing import Any

import msgspec
from msgspec import Struct
from pydantic import SecretStr

from bot import jsontext
from bot.conversation.services import Services
from bot.documents.apart import Child
from bot.documents.text import Unreadable
from bot.intent.model import ModelFailed
from config.settings import Settings

MAX_IDEAS = 12
MAX_EXAMPLES = 8
BRIEF = """\
You help set up a business's chat bot. From its description, call `suggest` once with up to \
{most} tools that it needs. Prefer the existing ones, by their exact name; for any other, invent a \
snake_case name. Give each five varied, short messages with which a customer would ask for it, \
in the language of {locale}, with no names or numbers. Existing tools:
{tools}"""


class Idea(Struct):
    name: str
    title: str = ""
    description: str = ""
    examples: list[str] = []


class Ideas(Struct):
    tools: list[Idea]


def suggest(settings: Settings, description: str, locale: str, tools: dict[str, str]) -> list[Idea]:
    """Raises `ModelFailed`. Asked from a child process, so that this one never loads openai."""
    plain = msgspec.to_builtins(dict(settings), enc_hook=_revealed)
    brief = BRIEF.format(most=MAX_IDEAS, locale=locale, tools=jsontext.dumps(tools))
    with contextlib.closing(Child(int(3 * settings.model_timeout_s) + 30)) as child:
        try:
            reason, ideas = child.call(_ask, dict(os.environ), plain, brief, description)
        except Unreadable:
            reason = "no answer in time"
    if reason:
        raise ModelFailed(reason)
    for idea in ideas:
        idea.examples = [" ".join(one.split())[:200] for one in idea.examples[:MAX_EXAMPLES]]
    return ideas[:MAX_IDEAS]


def _revealed(value: Any) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


def _ask(
    environment: dict[str, str], settings: dict[str, Any], brief: str, description: str
) -> tuple[str, list[Idea]]:
    os.environ.update(environment)  # for the operator's proxy and certificates
    services = Services(Settings(_env_file=None, **settings))
    assert services.model
    idea = msgspec.json.schema_components([Idea])[1]["Idea"]
    parameters = {"type": "object", "properties": {"tools": {"type": "array", "items": idea}}}
    function = {"type": "function", "function": {"name": "suggest", "parameters": parameters}}
    talk = [{"role": "system", "content": brief}, {"role": "user", "content": description}]
    try:
        move = services.model.ask(talk, [function])
        return "", jsontext.reader(Ideas)(move.calls[0].arguments).tools
    except ModelFailed as error:
        return str(error) or "it failed", []
    except (IndexError, msgspec.DecodeError):
        return "its answer held no suggestions", []
