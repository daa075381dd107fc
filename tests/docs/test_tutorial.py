"""Does what docs/tutorial.md says, in order, with real processes against the stand-ins."""

import contextlib
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import requests

from bot import jsontext
from tests.support.running.deployment import until
from tests.support.running.server import TALCUAL, Program, clean_environment, free_port
from tests.support.users.customers import Customer, envelope, signed

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
# A code block, or a line of the definition that the prose says to change.
STEP = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```|`((?:tools|secrets): \[.*?\])`", re.M | re.S)


def test_the_tutorial_leads_to_a_reply_on_whatsapp(world, tmp_path):
    port, printed = free_port(), ""
    environment = clean_environment(TALCUAL_PRIVATE_HOSTS="127.0.0.1")
    environment["PATH"] = f"{Path(TALCUAL).parent}:{environment['PATH']}"
    world.route("/orders/A-1042/cancellation", {"folio": "C-77"})
    with contextlib.ExitStack() as stack:
        for language, options, code, line in STEP.findall(TUTORIAL):
            code = code.replace("https://api.example.com", world.url)
            code = code.replace(
                "    bot: ventas", f"    bot: ventas\n    api_url: {world.url}/graph"
            )
            if line:
                definition, key = tmp_path / "bot.yaml", line.partition(":")[0]
                definition.write_text(re.sub(rf"{key}: \[.*\]", line, definition.read_text()))
            elif name := re.search(r'title="(.*)"', options):
                with (tmp_path / name[1]).open("a" if "continued" in options else "w") as file:
                    file.write(code)
            elif language == "json":
                world.route("/orders", jsontext.loads(code))
            elif language == "text":
                assert code.strip() in printed
            for command in code.splitlines() if language == "sh" else ():
                if command.startswith("talcual serve"):
                    argv = [TALCUAL, *command.split()[1:], "--port", str(port)]
                    server = Program(argv, tmp_path, environment)
                    stack.callback(server.kill)
                    server.wait_until_ready(f"http://127.0.0.1:{port}")
                else:
                    how = {"cwd": tmp_path, "env": environment, "timeout": 120, "text": True}
                    printed = subprocess.check_output(command, shell=True, **how)

        ana = Customer(SimpleNamespace(world=world), phone="525512345678")
        for count, text in enumerate(("quiero cancelar mi pedido", "llegó tarde", "sí"), 1):
            body = envelope(ana.message(text))
            url = f"http://127.0.0.1:{port}/webhooks/main"
            assert requests.post(url, body, headers=signed(body, "your-app-secret"), timeout=30).ok
            until(lambda count=count: len(ana.heard) == count)
    assert ana.heard[-1] == "Cancelado. Tu folio es C-77."
    (write,) = world.hits("/cancellation")
    assert (write.json, write.headers["Authorization"]) == (
        {"motivo": "llegó tarde"},
        "Bearer your-token",
    )
