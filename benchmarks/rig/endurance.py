"""What a long run and a sudden backlog do to the service."""

import asyncio
import random
import statistics
import time

from benchmarks.rig.load import BALANCE, PAY, RESEND_SECONDS, SCRIPT, Figures, add_faults
from benchmarks.rig.service import Service
from benchmarks.rig.world import World, folio

PER_SECOND = 80
ANSWER_SECONDS = 120
BATCH = 100


async def soak(command: str, minutes: float) -> Figures:
    """New customers at a steady rate, a quarter asking for a write, with failing APIs and sends."""
    dice = random.Random(1)
    counts = dict.fromkeys(("customers", "unanswered", "answered_twice", "written_twice"), 0)
    async with World() as world, Service(world, command) as service:
        world.script |= SCRIPT

        async def visit() -> None:
            person = world.customer()
            add_faults(person, dice, chance=0.02)
            await world.say(person, PAY if dice.random() < 0.25 else BALANCE)
            await person.wait(1, ANSWER_SECONDS)
            await asyncio.sleep(RESEND_SECONDS)
            right = sum(folio(person.phone) in reply.text for reply in person.replies)
            counts["customers"] += 1
            counts["unanswered"] += right == 0
            counts["answered_twice"] += right > 1
            counts["written_twice"] += len(person.writes) > 1
            del world.customers[person.phone]

        start, memory, visits = time.perf_counter(), [], set()
        total = int(minutes * 60 * PER_SECOND)
        for number in range(1, total + 1):
            await asyncio.sleep(start + number / PER_SECOND - time.perf_counter())
            visits.add(task := asyncio.create_task(visit()))
            task.add_done_callback(visits.discard)
            if number % (total // 4) == 0:
                memory.append(service.megabytes())
        await asyncio.gather(*visits)
    return counts | {f"memory_mb_quarter_{n}": size for n, size in enumerate(memory, 1)}


async def backlog(command: str, customers: int) -> Figures:
    """All the messages at once. `worst_overtake` is how far one strayed from its place in line."""
    async with World() as world, Service(world, command) as service:
        people = [world.customer() for _ in range(customers)]
        start = time.perf_counter()
        for first in range(0, customers, BATCH):
            await world.deliver(
                *(world.message(one, BALANCE) for one in people[first : first + BATCH])
            )
        stored = time.perf_counter() - start
        world.ack_seconds.clear()
        answered = await asyncio.gather(*(person.wait(1, 600) for person in people))
        order = sorted((p.replies[0].at, place) for place, p in enumerate(people) if p.replies)
        return {
            "unanswered": answered.count(False),
            "stored_s": stored,
            "drained_s": order[-1][0] - start,
            "worst_overtake": max(abs(turn - place) for turn, (_, place) in enumerate(order)),
            "webhook_p95_ms": 1000 * statistics.quantiles(world.ack_seconds, n=20)[-1],
            "memory_mb": service.megabytes(),
        }
