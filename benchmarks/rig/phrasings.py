"""Replies a second and model calls for people's own phrasings, before and after learning."""

import asyncio
import itertools
import statistics
from pathlib import Path

import yaml

from benchmarks.rig.load import Figures, definition, throughput
from benchmarks.rig.service import Service
from benchmarks.rig.world import SMALL_TALK, World
from benchmarks.routing import intents

BOTS, EXAMPLES, TRAFFIC, CUSTOMERS = 2, 10, 1500, 1000
TRAFFIC_PER_SECOND = 150
LEARNING_SECONDS = 30


def with_examples(examples: list[list[str]], locale: str) -> str:
    """The rig's bot, with a copy of its balance for each intent."""
    document = yaml.safe_load(definition(local_routing=True))
    tools = document["tools"]
    copies = {
        f"t{n}": tools["consultar_saldo"]
        | {"title": f"Topic {n}", "description": f"Topic {n}", "examples": phrases}
        for n, phrases in enumerate(examples)
    }
    document["tools"] = {"buscar_cliente": tools["buscar_cliente"], **copies}
    offered = {"tools": list(copies), "preapproved": [], "verify_with": [], "locale": locale}
    document["bots"]["soporte"] |= offered
    return yaml.safe_dump(document, allow_unicode=True)


async def measure(command: str, data: Path, seed: int) -> Figures:
    bots = [await _one_bot(command, data, one) for one in range(seed, seed + BOTS)]
    means = {name: statistics.mean(bot[name] for bot in bots) for name in bots[0]}
    return means | {"failed": sum(bot["before_failed"] + bot["after_failed"] for bot in bots)}


async def _one_bot(command: str, data: Path, seed: int) -> Figures:
    examples, earlier, cases, dice = intents.sampled(data, seed, EXAMPLES, TRAFFIC)
    tools = ["", *(f"t{n}" for n in range(len(examples)))]
    earlier = [
        (text, dice.choice(tools) if dice.random() < intents.MODEL_ERRORS else tool)
        for text, tool in dice.sample(earlier, len(earlier))
    ]
    bot = with_examples(examples, "es_MX" if data.name.endswith("_es") else "en_US")
    texts = itertools.cycle(text for text, _ in dice.sample(cases, len(cases)))
    async with World() as world, Service(world, command, bot) as service:
        world.script = {
            text.strip(): (tool, {}) if tool else SMALL_TALK for text, tool in earlier + cases
        }

        async def say(content: str | dict, delay: float = 0) -> bool:
            await asyncio.sleep(delay)
            person = world.customer()
            await world.say(person, content)
            return await person.wait(1, 300)

        async def ask() -> bool:
            # A message that quotes another teaches nothing, so these stay unseen as they repeat.
            quote = {"context": {"id": "wamid.unknown"}}
            return await say({"type": "text", "text": {"body": next(texts)}, **quote})

        before = await throughput(service, ask, CUSTOMERS)
        await asyncio.gather(
            *(say(text, n / TRAFFIC_PER_SECOND) for n, (text, _) in enumerate(earlier))
        )
        await asyncio.sleep(LEARNING_SECONDS)
        after = await throughput(service, ask, CUSTOMERS)
    runs = {"before": before, "after": after}
    return {f"{when}_{name}": value for when, run in runs.items() for name, value in run.items()}
