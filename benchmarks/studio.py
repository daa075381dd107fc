"""Importing a large OpenAPI file, and the studio's pages with all its tools.

python -m benchmarks.studio [--scale 0.05]
"""

import argparse
import contextlib
import io
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert

from bot import jsontext
from bot.definition.models import yaml_io
from bot.store.db.tables import conversations, messages, turns
from config.gc import tune_gc
from tests.support.running.deployment import Deployment
from tests.support.stand_ins.fake_services import World
from tests.support.users.studio import Editor, Page

REPEATS = 7


def description(operations):
    paths, schemas = {}, {}
    for n in range(max(1, operations // 2)):
        fields = {
            f"field{k}": {"type": "string", "description": f"Field {k} of thing {n}, explained."}
            for k in range(10)
        }
        schemas[f"Thing{n}"] = {"type": "object", "required": ["field0"], "properties": fields}
        body = {
            "content": {"application/json": {"schema": {"$ref": f"#/components/schemas/Thing{n}"}}}
        }
        operation = {
            "summary": f"Thing {n}",
            "description": "What the vendor has to say about it. " * 4,
            "parameters": [
                {"name": name, "in": place, "description": "Words.", "schema": {"type": "string"}}
                for name, place in (("id", "path"), ("page", "query"), ("order", "query"))
            ],
            "responses": {code: {"description": "Words.", **body} for code in ("200", "404")},
        }
        paths[f"/things{n}/{{id}}"] = {"get": operation, "put": operation | {"requestBody": body}}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Vendor"},
        "servers": [{"url": "https://api.example.com"}],
        "paths": paths,
        "components": {"schemas": schemas},
    }


def add_turns(db, count):
    now, ids = time.time(), range(1, count + 1)
    times = {"sent_at": now, "created_at": now}
    chats = [{"channel": "main", "address": str(n), "created_at": now} for n in range(count // 10)]
    db.execute(insert(conversations), chats)
    turn = {"version": 1, "outcome": "done", "steps": [], "tool": "saldo", "received_at": now}
    said = {"channel": "main", "author": "customer", "kind": "text", "status": "handled", **times}
    owner = {n: {"conversation_id": n % len(chats) + 1} for n in ids}
    how = [{"route": "router", "model_calls": 0}] * 3 + [{"route": "model", "model_calls": 1}]
    db.execute(
        insert(turns),
        [turn | owner[n] | how[n % 4] | {"ended_at": now - (count - n) * 10} for n in ids],
    )
    db.execute(
        insert(messages), [said | owner[n] | {"turn_id": n, "text": f"frase {n}"} for n in ids]
    )


def timed(label, action, repeats=1):
    """Prints the first time, and the median of the rest."""
    walls, cpus = [], []
    for number in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = action(number)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
        assert getattr(result, "status_code", 200) < 400, label
    wall, cpu = (statistics.median(some[1:] or some) for some in (walls, cpus))
    print(f"{label:<44}{walls[0]:>9.0f}{wall:>9.0f}{cpus[0]:>11.0f}{cpu:>9.0f}")
    return result


def measure(talcual, folder, scale):
    document = description(round(500 * scale))
    texts = {"JSON": jsontext.dumps(document), "YAML": yaml_io.dump(document)}
    editor = Editor(talcual)
    client = editor.client
    editor.open("")
    print(f"{'ms':<44}{'first':>9}{'median':>9}{'first CPU':>11}{'CPU':>9}")
    for kind, text in texts.items():
        (folder / kind).write_text(text)
        argv = [sys.executable, "-m", "bot.cli.main", "import", str(folder / kind)]
        label = f"{kind}, {len(text) // 1000} kB"
        timed(
            f"talcual import: {label}",
            lambda _, argv=argv: subprocess.run(argv, capture_output=True, check=True),
        )
        data = {"text": "", "file": (io.BytesIO(text.encode()), kind)}
        chosen = timed(f"upload: {label}", lambda _, d=data: client.post("/studio/import", data=d))
    page = Page(client, chosen)
    names = [box["value"] for box in page.soup.select("[name=tools]")]
    data = {"sealed": page.input("sealed"), "tools": names}
    timed(f"add {len(names)} tools", lambda _: client.post("/studio/import/add", data=data))
    editor.open("/bots/soporte").save({"entry.tools": names})
    timed("/versions, all unpublished", lambda _: client.get("/studio/versions"), REPEATS)
    seen = {"seen": editor.draft.fingerprint}
    timed("publish", lambda _: client.post("/studio/versions/publish", data=seen))
    assert editor.draft.version == 2
    talcual.database.write(add_turns, round(100_000 * scale))
    tool = f"/tools/{names[-1]}"
    for path in ("/tools", tool, "/bots", "/bots/soporte", "/secrets", "/teach", "/versions/1"):
        timed(path, lambda _, path=path: client.get(f"/studio{path}"), REPEATS)
    page = editor.open(tool)
    form = page.values(page.soup.find(id="entry-form"))
    timed("typing", lambda _: client.post(f"/studio{tool}/insight", data=form), REPEATS)

    def save(number):
        typed = {"name": f"new{number}", "entry.reply.0.text": "Hola", "bots": "soporte"}
        return client.post("/studio/tools/_new", data=typed)

    timed("saving a tool", save, REPEATS)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=float, default=1)
    scale = parser.parse_args().scale
    with (
        tempfile.TemporaryDirectory() as name,
        contextlib.closing(World()) as world,
        contextlib.closing(Deployment(world, Path(name), None)) as talcual,
    ):
        talcual.publish()
        tune_gc()  # as the web process does
        measure(talcual, Path(name), scale)


if __name__ == "__main__":
    main()
