"""What credentials and built-ins cost a turn, in the CPU of the thread that takes it."""

import argparse
import contextlib
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from bot.definition.versions import loading
from bot.store.messaging.files import File
from tests.support.businesses.integrations import Office, examples
from tests.support.running.deployment import Deployment
from tests.support.stand_ins import salesforce
from tests.support.stand_ins.fake_services import World, completion

TOOLS = """
integrations: {abierta: {base_url: "http://WORLD/v1"}}
tools:
  plain: {integration: abierta, request: {url: /x}, examples: plain, reply: "{{a}}", direct: true}
  keyed: {integration: erp, request: {url: /x}, examples: keyed, reply: "{{a}}", direct: true}
  oauth: {integration: banco, request: {url: /x}, examples: oauth, reply: "{{a}}", direct: true}
bots: {clientes: {tools: [plain, keyed, oauth]}}
"""


def measure(label, act, times=1):
    act()
    started = time.thread_time()
    for _ in range(times):
        act()
    print(f"{label}: {1000 * (time.thread_time() - started) / times:.1f} ms")


def main(scale):
    for count in (int(50 * scale), int(500 * scale)):
        tools = {
            f"t{n}": {"uses": "salesforce.soql_query", "integration": "crm"} for n in range(count)
        }
        document = examples() | {"tools": examples()["tools"] | tools}
        measure(f"check {count} built-ins", lambda data=document: loading.checked(data))

    with contextlib.closing(World()) as world, tempfile.TemporaryDirectory() as folder:
        talcual = Deployment(world, Path(folder), None, model=True)
        office = Office(world).open(
            lambda changes, **_: talcual.publish(changes) and talcual, TOOLS
        )
        world.route(".*/x", {"a": 1})
        world.route(
            "/model/chat/completions",
            lambda asked: (
                completion("Listo.")
                if asked.json["messages"][-1]["role"] == "tool"
                else world.model(asked)
            ),
        )
        for tool in ("plain", "keyed", "oauth"):
            measure(
                f"a turn, {tool}",
                lambda t=tool: office.visitor("clientes").say(t),
                int(200 * scale),
            )

        salesforce.PAGE = 2000
        office.staff("ventas", connects=["crm"])
        for number in range(int(9000 * scale)):
            office.salesforce.add("Opportunity", Name=f"Cuenta {number}", Amount=Decimal("1249.50"))
        for limit in (20, int(900 * scale), int(9000 * scale)):
            asked = {"object": "Opportunity", "fields": ["Id", "Name", "Amount"], "limit": limit}
            measure(
                f"query {limit} records",
                lambda a=asked: office.staff("ventas").call("consultar", **a),
                3,
            )

        def import_rows(rows):
            ana = office.staff("ventas")
            text = "Nombre;Monto;Fecha de cierre\n" + "Cuenta;1.249,50;31/01/2027\n" * rows
            ana.chat.attach(File("ventas.csv", "text/csv", text.encode()))
            talcual.settle()
            ana.call("importar")
            assert f"{rows} de {rows}" in ana.tap()

        for rows in (int(200 * scale), int(2000 * scale)):
            measure(f"import {rows} rows", lambda rows=rows: import_rows(rows))
        talcual.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    main(min(1, parser.parse_args().scale))
