"""Speed and survival: how fast the service answers, and what it loses when things break."""

import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable

from benchmarks.rig.service import HERE, Service
from benchmarks.rig.world import Customer, World, folio

BALANCE, PAY, OUTAGE = "¿Cuánto debo?", "quiero pagar", "no hay internet en toda la cuadra"
SCRIPT = {
    BALANCE: ("consultar_saldo", {}),
    PAY: ("generar_referencia", {}),
    OUTAGE: ("abrir_ticket", {"detalle": OUTAGE}),
}
RESEND_SECONDS = 22  # a send in doubt that is going to be repeated has been by then
WARM_SECONDS, TIMED_SECONDS = 6, 10
Figures = dict[str, float]


def definition(local_routing: bool) -> str:
    text = (HERE / "bot.yaml").read_text("utf-8")
    return text if local_routing else text.replace("local_routing: true", "local_routing: false")


async def ask(world: World, seconds: float) -> float | None:
    """A new customer asks their balance. Returns the seconds until the right answer came."""
    person, start = world.customer(), time.perf_counter()
    await world.say(person, BALANCE)
    if await person.wait(1, seconds) and folio(person.phone) in person.replies[0].text:
        return person.replies[0].at - start
    return None


async def speed(command: str, local_routing: bool, customers: int) -> Figures:
    """Reply time at 5 messages a second, then throughput with `customers` always waiting."""
    async with World() as world, Service(world, command, definition(local_routing)) as service:
        world.script |= SCRIPT
        await asyncio.gather(*(ask(world, 60) for _ in range(16)))
        world.ack_seconds.clear()

        async def ask_later(delay: float) -> float | None:
            await asyncio.sleep(delay)
            return await ask(world, 30)

        calm = await asyncio.gather(*(ask_later(i / 5) for i in range(30)))
        if None in calm:
            raise SystemExit(f"{calm.count(None)} of {len(calm)} customers got no right answer")
        figures = {
            "reply_p50_ms": 1000 * statistics.median(calm),
            "reply_p95_ms": 1000 * statistics.quantiles(calm, n=20)[-1],
            "ack_p50_ms": 1000 * statistics.median(world.ack_seconds),
        }
        return figures | await throughput(service, lambda: ask(world, 300), customers)


async def throughput(service: Service, ask: Callable[[], Awaitable], customers: int) -> Figures:
    """Keeps `customers` waiting. `ask` brings one, and returns something true if it went well."""
    answered = failed = 0
    is_over = False

    async def keep_asking(delay: float) -> None:
        nonlocal answered, failed
        await asyncio.sleep(delay)
        while not is_over:
            if not await ask():
                failed += 1
                return
            answered += 1

    prompts = service.world.prompts
    prompts.clear()
    asking = asyncio.gather(*(keep_asking(2 * i / customers) for i in range(customers)))
    await asyncio.sleep(WARM_SECONDS)
    before, cpu, start = answered, service.cpu_seconds(), time.perf_counter()
    await asyncio.sleep(TIMED_SECONDS)
    count, is_over = answered - before, True
    figures = {
        "replies_per_s": count / (time.perf_counter() - start),
        "cpu_ms_per_reply": 1000 * (service.cpu_seconds() - cpu) / max(count, 1),
        "memory_mb": service.megabytes(),
    }
    await asking
    return figures | {"model_calls_per_reply": len(prompts) / max(answered, 1), "failed": failed}


def add_faults(person: Customer, dice: random.Random, chance: float) -> None:
    for endpoint, kinds in (
        ("customers", [500, 503, "drop"]),
        ("balance", [502, 504, "drop"]),
        ("references", [503, "lose"]),
        ("tickets", [503, "lose"]),
        ("graph", [500, 429, "lose"]),
    ):
        if dice.random() < chance:
            person.faults[endpoint].append(dice.choice(kinds))


async def faults(command: str, customers: int, crashes: int, tickets: bool, seed: int) -> Figures:
    """Each customer asks for one write while deliveries repeat and everything fails.

    A payment reference is idempotent, so it must arrive. A ticket is not: any one answer will do.
    """
    dice = random.Random(seed)
    async with World() as world, Service(world, command) as service:
        world.script |= SCRIPT
        people = [world.customer() for _ in range(customers)]
        spread = customers / 15

        async def visit(person: Customer, delay: float, deliveries: int) -> None:
            await asyncio.sleep(delay)
            message = world.message(person, OUTAGE if tickets else PAY)
            await asyncio.gather(*(world.deliver(message) for _ in range(deliveries)))

        for person in people:
            add_faults(person, dice, chance=0.15)
            world.spawn(visit(person, dice.uniform(0, spread), dice.choice([1, 1, 1, 2])))

        for _ in range(crashes):
            await asyncio.sleep(spread / (crashes + 1) * dice.uniform(0.6, 1))
            service.kill()
            await service.start()
        restarted = time.perf_counter()
        await asyncio.gather(*(person.wait(1, spread + 25) for person in people))
        await asyncio.sleep(RESEND_SECONDS)

        def right(person: Customer) -> int:
            return sum(tickets or folio(person.phone) in reply.text for reply in person.replies)

        last = max((p.replies[0].at for p in people if p.replies), default=restarted)
        return {
            "customers": customers,
            "unanswered": sum(right(p) == 0 for p in people),
            "answered_twice": sum(right(p) > 1 for p in people),
            "written_twice": sum(len(p.writes) > 1 for p in people),
            "last_reply_after_restart_s": last - restarted,
        }
