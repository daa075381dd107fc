import re
from pathlib import Path

import pytest

from tests.support.stand_ins.fake_services import Answer

DOCS = Path(__file__).parents[2] / "docs"
NAMES = {"facturacion": "api", "buscar_cliente": "cliente"}


def examples(page):
    text = re.sub("|".join(NAMES), lambda name: NAMES[name[0]], (DOCS / page).read_text("utf-8"))
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("database_url", [None])
def test_the_examples_publish_and_the_invoice_arrives(deploy, world):
    talcual = deploy()
    for example in examples("knowledge.md") + examples("files-and-schedules.md"):
        talcual.publish(example)
    talcual.publish(examples("files-and-schedules.md")[1] + "bots: {soporte: {tools: [recibo]}}")
    world.route("/api/customers/.*/invoices/latest", {"id": 7, "period": "enero"})
    world.route("/api/invoices/7/pdf", Answer(b"%PDF-1.7"))
    world.route("/graph/.*/media", {"id": "M1"})
    world.route("/graph/.*/messages", {"messages": [{"id": "wamid.file"}]})
    talcual.customer().say("mi recibo")
    (sent,) = (one.json["document"] for one in world.hits("/messages"))
    assert sent == {"id": "M1", "caption": "Tu recibo de enero.", "filename": "recibo-enero.pdf"}
