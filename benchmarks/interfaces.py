"""The server's CPU time for one reply at each door, with the receipts that its provider sends."""

import argparse
import contextlib
import http.client
import json
import queue
import statistics
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.support.businesses import sample
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import World
from tests.support.users import channel_drivers
from tests.support.users.console import key_headers
from tests.support.users.customers import envelope, receipt, signed

AT_ONCE = 32
MESSAGES_EACH = 12
ROUNDS = 3
RECEIPTS = ("sent", "delivered", "read")


class Driver:
    def __init__(self, server):
        self.server, self.inboxes = server, defaultdict(queue.Queue)
        self.key = key_headers(server, "chat", "tools", tools=["saldo"])
        server.world.on_sent = lambda sent: self.inboxes[recipient(sent)].put(sent)

    def post(self, connection, body, headers, path):
        connection.request("POST", path, body, headers)
        answer = connection.getresponse()
        text = answer.read()
        assert answer.status == 200, text
        return text

    def ask(self, door, times):
        address = ("127.0.0.1", self.server.port)
        with contextlib.closing(http.client.HTTPConnection(*address, timeout=60)) as connection:
            for _ in range(times):
                heard = self.exchange(door, connection, door.saying("saldo"))
                assert sample.BALANCE in heard, heard

    def exchange(self, door, connection, request):
        body, headers, path = request
        if isinstance(door, channel_drivers.Api):
            return self.post(connection, body, headers, path.partition("?")[0]).decode()
        inbox = self.inboxes[address_of(door)]
        self.post(connection, *request)
        sent = inbox.get(timeout=60)
        for one in receipts(door, sent):
            self.post(connection, *one)
        return str(sent)

    def cpu(self):
        total = 0
        for process in self.server.program.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:2])
        return total

    def measure(self, kind, times):
        """Milliseconds a reply, for customers who have written before."""
        server = self.server
        people = [
            kind(server, self.key) if issubclass(kind, channel_drivers.Api) else kind(server)
            for _ in range(AT_ONCE)
        ]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(self.greet, people))
            before = self.cpu()
            list(pool.map(lambda door: self.ask(door, times), people))
        return 1000 * (self.cpu() - before) / (AT_ONCE * times)

    def greet(self, door):
        if isinstance(door, channel_drivers.Telegram):
            inbox = self.inboxes[address_of(door)]
            door.post(door.sharing())
            inbox.get(timeout=60)
        else:
            self.ask(door, 1)


class ApiRun(channel_drivers.Api):
    """For a customer who is sent nothing: the reply is the call's answer."""

    def saying(self, tool):
        _, headers, _ = self.request()
        customer = {"phone": f"+{self.phone}", "deliver": False}
        return json.dumps({"customer": customer}).encode(), headers, f"/api/v1/tools/{tool}/run"


def recipient(sent):
    return sent.get("to") or sent.get("To") or sent["chat_id"]


def address_of(door):
    if isinstance(door, channel_drivers.Telegram):
        return str(door.user["id"])
    return getattr(door, "address", f"+{door.phone}")


def receipts(door, sent):
    if isinstance(door, channel_drivers.WhatsApp):
        bodies = [envelope(receipt(sent, status)) for status in RECEIPTS]
        return [(body, signed(body), "/webhooks/main") for body in bodies]
    count = {channel_drivers.Twilio: 3, channel_drivers.Sms: 2}.get(type(door), 0)
    return [channel_drivers.twilio_receipt(sent, status) for status in RECEIPTS[:count]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    times = min(
        40, max(1, round(MESSAGES_EACH * parser.parse_args().scale))
    )  # under the flood limit
    kinds = {
        "WhatsApp": channel_drivers.WhatsApp,
        "Twilio WhatsApp": channel_drivers.Twilio,
        "Twilio SMS": channel_drivers.Sms,
    }
    kinds |= {
        "Telegram": channel_drivers.Telegram,
        "API chat": channel_drivers.Api,
        "API run": ApiRun,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        sample.serve_api(world)
        channel_drivers.serve_providers(world)
        with contextlib.closing(
            Server(world, Path(folder), None, channel_drivers.CHANNELS)
        ) as server:
            server.environment["TALCUAL_API_REQUESTS_PER_MINUTE"] = "1000000"
            server.start()
            driver = Driver(server)
            rounds = [
                {name: driver.measure(kind, times) for name, kind in kinds.items()}
                for _ in range(ROUNDS)
            ]
    print(f"CPU a reply, median of {ROUNDS} rounds of {AT_ONCE * times}")
    cost = {name: statistics.median(one[name] for one in rounds) for name in kinds}
    for name, ms in cost.items():
        print(f"  {name:18}{ms:6.2f} ms {ms / cost['WhatsApp']:6.2f} times WhatsApp")


if __name__ == "__main__":
    main()
