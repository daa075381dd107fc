"""Each interface at a usual size and at ten times that, through a running `talcual serve`."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from sqlalchemy import insert

from bot import jsontext
from bot.store.db.tables import conversations, messages
from tests.support.businesses import sample
from tests.support.running import postgres
from tests.support.running.server import TALCUAL, Server
from tests.support.stand_ins.fake_services import Answer, World
from tests.support.users.customers import envelope

REPEATS = 15
WORDS = (
    "saldo factura módem plan cita baja alta pago ticket envío visita técnico fibra clave".split()
)


def show(what, seconds):
    print(f"  {what:52}{1000 * seconds:8.0f} ms", flush=True)


def timed(action, repeats=1):
    def once():
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def sized_tools():
    """Chains of 1 and 10 steps, and a tool that reads one item of a large answer."""
    tools = {
        f"paso{n}": {"request": {"url": f"http://WORLD/step/{n}"}, "reply": "{{n}}", "direct": True}
        | {"examples": [f"cadena {n}"], "requires": [f"paso{n - 1}"] * (n > 1)}
        for n in range(1, 11)
    }
    tools["lista"] = {
        "request": {"url": "http://WORLD/list"},
        "examples": ["la lista"],
        "reply": "{{rows | length}}",
        "direct": True,
    }
    return tools


def many_tools(count):
    return {
        f"tema{n}": {
            "examples": [f"{a} {WORDS[n % 14]} {WORDS[n // 14 % 14]} t{n}" for a in WORDS[:8]],
            "request": {"url": f"http://WORLD/step/{n}"},
            "reply": "{{n}}",
            "direct": True,
        }
        for n in range(count)
    }


def changes_for(tools):
    return jsontext.dumps({"tools": tools, "bots": {"soporte": {"tools": ["saldo", *tools]}}})


@contextlib.contextmanager
def serving(url, tools):
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        os.environ["XDG_CACHE_HOME"] = folder  # so that every router has to be trained
        sample.serve_api(world)
        world.route("/step/.*", {"n": 1})
        server = Server(world, Path(folder), url, changes_for(tools), model=True)
        with contextlib.closing(server):
            yield server


def reply_time(server, text, customer=None):
    sent = threading.Event()
    server.world.on_sent = lambda _: sent.set()

    def ask():
        sent.clear()
        (customer or server.customer()).post(text)
        assert sent.wait(60)

    times = []
    for _ in range(REPEATS):
        times.append(timed(ask))
        time.sleep(0.05)
    return statistics.median(times)


def store_messages(server, count, owners):
    now = time.time()
    row = {"channel": "main", "author": "customer", "kind": "text", "status": "handled"}
    row |= {"sent_at": now, "created_at": now}
    for first in range(0, count, 50_000):
        rows = [
            row
            | {"conversation_id": owners[n % len(owners)], "text": f"nota sobre {WORDS[n % 14]}"}
            | {"provider_id": f"old.{now}.{n}"}
            for n in range(first, min(count, first + 50_000))
        ]
        server.database.write(lambda db, rows=rows: db.execute(insert(messages), rows))


def store_conversations(server, count):
    rows = [
        {"channel": "main", "address": f"old.{count}.{n}", "created_at": 0} for n in range(count)
    ]
    added = insert(conversations).returning(conversations.c.id)
    return server.database.write(lambda db: db.scalars(added, rows).all())


def measure_turns(server):
    show("serve, until ready", timed(server.start))
    for steps in (1, 10):
        show(f"reply, chain of {steps}", reply_time(server, f"cadena {steps}"))
    for megabytes in (0.4, 4):
        rows = [
            {"id": n, "concept": "cargo mensual " * 4, "due": "2027-01-05"}
            for n in range(int(megabytes * 10_000))
        ]
        server.world.route("/list", Answer(jsontext.dumps({"rows": rows}).encode()))
        show(f"reply, from an answer of {megabytes} MB", reply_time(server, "la lista"))
    for length in (500, 5000):
        talker = server.customer()
        talker.say("hola")
        store_messages(server, length, [talker.conversation.id])
        words = iter(f"cuéntame algo distinto, por {n}" for n in WORDS * 2)
        talker.post = lambda _, post=talker.post, words=words: post(next(words))
        show(f"reply by the model, {length:,} earlier messages", reply_time(server, "", talker))
    for items in (100, 1000):
        body = envelope(*(server.customer().message("saldo") for _ in range(items)))
        show(
            f"webhook of {items:,} messages, until its 200",
            timed(lambda body=body: server.post(body)),
        )
        server.settle()
    for total, more in ((100_000, 100_000), (1_000_000, 900_000)):
        store_messages(server, more, store_conversations(server, more // 10))
        show(f"reply, {total:,} messages stored", reply_time(server, "cadena 1"))


def measure_tools(count):
    with serving(None, many_tools(count)) as server:
        show(f"serve, until ready, {count} tools", timed(server.start))
        show(f"check, {count} tools", timed(lambda: server.run("check", "bot.yaml")))
        show(f"reply by the model, {count} tools", reply_time(server, "cuéntame un chiste largo"))


def measure_commands():
    show(
        "talcual --help", timed(lambda: subprocess.run([TALCUAL, "--help"], capture_output=True), 5)
    )
    with serving(None, {}) as server:
        for command in (
            "check bot.yaml",
            "apply bot.yaml",
            "export",
            "secrets list",
            "migrate",
            "tool run saldo --phone 525500000101",
        ):
            run = lambda command=command: server.run(*command.split(), check=True)  # noqa: E731
            show(f"talcual {command}", timed(run, 3))


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("Commands")
    measure_commands()
    for count in (50, 500):
        measure_tools(count)
    print("SQLite")
    with serving(None, sized_tools()) as server:
        measure_turns(server)
    if postgres.programs():
        print("PostgreSQL (without fsync)")
        with (
            contextlib.closing(postgres.Cluster()) as cluster,
            serving(cluster.new_database(), sized_tools()) as server,
        ):
            measure_turns(server)


if __name__ == "__main__":
    main()
