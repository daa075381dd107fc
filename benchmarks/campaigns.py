"""Campaigns: checking a long list, and sending one while customers write."""

import contextlib
import io
import itertools
import logging
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import openpyxl
import psutil

from bot.campaigns import control, report
from tests.support.businesses import sample
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.running.server import TALCUAL, Server
from tests.support.stand_ins.fake_services import World

TURN_SECONDS = 4


@click.group()
def main():
    logging.disable(logging.WARNING)


@contextlib.contextmanager
def installed(changes, **settings) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        sample.serve_api(world)
        with contextlib.closing(Server(world, Path(folder), None, changes, **settings)) as server:
            yield server


def write_list(path, count):
    rows = [["Teléfono", "Contrato", "Monto", "Vence", "Nombre"]]
    for n in range(count):
        typed = random.choice([phone(n), f"+{phone(n)}", phone(n)[2:]]) if n % 100 else "5.2E+12"
        day = f"2027-02-{n % 28 + 1:02}"
        rows.append([typed, f"{n:07}", random.randrange(10**6) / 100, day, f"Cliente {n}"])
    if path.suffix == ".csv":
        path.write_text("\n".join(";".join(map(str, row)) for row in rows))
        return
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file := io.BytesIO())
    path.write_bytes(file.getvalue())


@main.command()
def check():
    """Times `talcual campaign send` from its start to the campaign's number."""
    for suffix, count in itertools.product((".csv", ".xlsx"), (10_000, 100_000)):
        with installed(REMINDERS) as server:
            server.publish(REMINDERS)
            write_list(path := server.folder / f"list{suffix}", count)
            argv = [TALCUAL, "campaign", "send", "aviso", path.name, "--yes"]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            began, own, readers = time.monotonic(), 0, 0
            command = psutil.Popen(argv, cwd=server.folder, env=server.environment, **quiet)
            while command.poll() is None:
                with contextlib.suppress(psutil.Error):
                    own = max(own, command.memory_info().rss)
                    readers = max(readers, *(c.memory_info().rss for c in command.children()), 0)
                    used = sum(command.cpu_times()[:4])
                time.sleep(0.1)
            assert command.returncode == 0
            took, began = time.monotonic() - began, time.monotonic()
            (campaign,) = server.rows("campaigns")
            lines = sum(part.count("\n") for part in report.as_csv(server.database, campaign))
            assert lines == count + 1
            click.echo(
                f"{suffix:5} {count:7,} rows: {took:5.1f} s ({used:.1f} s of processor),"
                f" {own / 1e6:.0f} MB and {readers / 1e6:.0f} MB in its reader;"
                f" report in {time.monotonic() - began:.1f} s"
            )


@main.command()
@click.option("--rate", default=80, help="The channel's messages a second.")
@click.option("--seconds", default=20)
@click.option("--workers", default=1)
def send(rate, seconds, workers):
    """Five customers a second ask for their balance, alone and during a campaign."""
    changes = REMINDERS + f"channels: {{main: {{messages_per_second: {rate}}}}}"
    with installed(changes, workers=workers) as server:
        server.start()
        sent_at, answered = [], threading.Event()

        def on_sent(message):
            sent_at.append(time.monotonic())
            if message["type"] == "text":
                answered.set()

        def replies(duration):
            waits, end = [], time.monotonic() + duration
            while (began := time.monotonic()) < end:
                answered.clear()
                server.customer().post("saldo")
                assert answered.wait(30)
                waits.append(1000 * (time.monotonic() - began))
                time.sleep(max(0, began + random.uniform(0.1, 0.3) - time.monotonic()))
            return waits

        server.world.on_sent = on_sent
        replies(2)
        sender = Sender(server, listed(rate * (seconds + 20))).start()
        alone, during, by_second = [], [], Counter()
        # In turns, so that a busy machine slows both alike.
        for _ in range(seconds // TURN_SECONDS):
            time.sleep(2)
            began = time.monotonic()
            during += replies(TURN_SECONDS)
            sends = (at - began for at in sent_at if began <= at < began + TURN_SECONDS)
            by_second.update((began, int(at)) for at in sends)
            sender.do(control.pause)
            time.sleep(1.5)
            alone += replies(TURN_SECONDS)
            sender.resume()
        for name, waits in (("alone", alone), ("during the campaign", during)):
            click.echo(f"{name}: median {statistics.median(waits):.0f} ms, most {max(waits):.0f}")
        mean, most = statistics.mean(by_second.values()), max(by_second.values())
        click.echo(f"sent {mean:.1f} a second of {rate}, and at most {most} in one")


if __name__ == "__main__":
    main()
