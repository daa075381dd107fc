"""Compares the processor time of a tap on a bound button with a recognised question's.

    python -m benchmarks.taps [--customers N]

All three run the same read and send the same reply, from the signed webhook to the send, in this
process and on SQLite. Their order rotates, and the stand-ins for Meta and the API are on other
threads, so only this thread's time is counted.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.running.deployment import Deployment
from tests.support.stand_ins.fake_services import World

DEFINITION = """
bots: {soporte: {tools: [aviso, pedido, saldo, plan], preapproved: [], verify_with: []}}
tools:
  aviso:
    examples: [mis avisos]
    reply:
      text: Tu pedido ya salió.
      buttons: {title: Ver pedido, tool: pedido, with: {tienda: centro}}
  pedido:
    examples: [dónde está mi pedido, estado de mi pedido, cuándo llega, mi pedido del centro]
    parameters: {tienda: {enum: [centro, norte], required: true}}
    request: {url: "http://WORLD/order?phone={{phone}}"}
    reply: "Llega el {{day}}."
    direct: true
"""
REPLY = "Llega el lunes."
QUESTIONS = {
    "question, by the classifier": "dónde está mi pedido del centro",
    "question, word for word an example": "mi pedido del centro",
}
TAP = "tap on a bound button"


def measure(talcual: Deployment, customers: int) -> dict[str, list[float]]:
    kinds, spent = [TAP, *QUESTIONS], defaultdict(list)
    for number in range(customers * len(kinds)):
        kind, customer = kinds[number % len(kinds)], talcual.customer()
        talcual.world.sent.clear()
        customer.say("mis avisos")
        message = customer.message(QUESTIONS.get(kind) or customer.tapping("Ver pedido"))
        start = time.thread_time()
        talcual.deliver(message)
        talcual.settle()
        spent[kind].append(time.thread_time() - start)
        if customer.heard[-1] != REPLY:
            raise SystemExit(f"The {kind} got: {customer.heard[-1]}")
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=300, help="for each kind")
    customers = parser.parse_args().customers
    world = World()
    world.route("/order", {"day": "lunes"})
    with tempfile.TemporaryDirectory() as folder:
        talcual = Deployment(world, Path(folder), None)
        talcual.publish(DEFINITION)
        measure(talcual, 10)
        for kind, seconds in measure(talcual, customers).items():
            print(f"{1000 * statistics.median(seconds):6.2f} ms  {kind}")
        talcual.close()
    world.close()


if __name__ == "__main__":
    main()
