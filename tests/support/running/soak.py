"""Customers keep writing to real processes while billing, then Meta, then the model is down."""

import itertools
import time
from collections import defaultdict
from dataclasses import dataclass, field

from bot.store.ops import incidents
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import completion

CHANGES = "tools: {ticket: {examples: [no hay internet], parameters: {detalle: {required: false}}}}"
REQUESTS = ("quiero pagar", "saldo", "cuéntame algo bonito", "no hay internet")


@dataclass
class Outage:
    name: str
    alarms: set = field(default_factory=set)
    raised_after: float | None = None
    cleared_after: float = 0  # from its end


class Soak:
    """Billing makes each write even while it answers 503, and honours a reference's key."""

    def __init__(self, server, gap):
        self.server, self.world, self._gap = server, server.world, gap
        self.customers, self.outages = [], []
        self.writes = defaultdict(list)  # the keys of those that were made, by customer
        self._requests, self._down = itertools.cycle(REQUESTS), set()
        self._serve(".*/references", "writes", self._reference, always=True)
        self._serve(".*/tickets", "writes", self._ticket, always=True)
        self._serve(".*/balance", "reads", lambda _: {"amount": "1249.50"})
        self._serve("/graph/.*/messages", "meta", self.world.whatsapp)
        self._serve(".*/completions", "model", lambda _: completion("Con gusto."))

    def run(self, seconds):
        """Billing's reads fail for the middle third of its outage, in which a worker is killed."""
        billing = self._begin("billing")
        for down in ({"writes"}, {"writes", "reads"}):
            self._traffic(billing, down, seconds / 3)
        self.server.program.named("-m workers")[0].kill()
        self._traffic(billing, {"writes"}, seconds / 3, needs_alarm=True)
        until(lambda: self._arrive() or self._has_pending(), 120)
        self._recover(billing)
        for name in ("meta", "model"):
            outage = self._begin(name)
            self._traffic(outage, {name}, seconds, needs_alarm=name == "model")
            self._recover(outage)
        until(lambda: all(row.due_at is None for row in self.server.rows("conversations")), 300)

    def endings(self):
        """How each customer's request ended. `stranded` is anything but the other four."""
        text, found = self.server.text, defaultdict(list)
        waiting = {row.address for row in self.server.rows("conversations", status="waiting")}
        pending = text("pending", action="Referencia de pago")
        for customer, request in self.customers:
            heard, keys = customer.heard, self.writes[customer.phone]
            is_result = bool(keys and heard) and keys[0] in heard[-1]
            if customer.user_id in waiting and heard:
                ending = "with a person"
            elif heard[-1:] in ([text("failed")], [text("unavailable")]) and not keys:
                ending = "told to try later"
            elif is_result or (heard and request in REQUESTS[1:3]):
                ending = "answered after pending" if heard[0] == pending else "answered"
            else:
                ending = "stranded"
            found[ending].append((request, heard))
        return found

    def written_twice(self):
        return [phone for phone, keys in self.writes.items() if len(keys) > 1]

    def told_twice(self):
        return [one.heard for one, _ in self.customers if len(set(one.heard)) < len(one.heard)]

    def alarms(self):
        return {
            one.kind for one in self.server.database.read(incidents.unsettled, incidents.ALARMS)
        }

    def _has_pending(self):
        pending = self.server.text("pending", action="Referencia de pago")
        return any(pending in customer.heard for customer, _ in self.customers)

    def _begin(self, name):
        self.outages.append(Outage(name))
        self._began = time.monotonic()
        return self.outages[-1]

    def _traffic(self, outage, down, seconds, needs_alarm=False):
        self._down, end = down, time.monotonic() + seconds

        def is_over():
            self._arrive()
            outage.alarms |= self.alarms()
            if outage.alarms and outage.raised_after is None:
                outage.raised_after = time.monotonic() - self._began
            return time.monotonic() > end and (outage.alarms or not needs_alarm)

        until(is_over, seconds + 120)

    def _recover(self, outage):
        self._down, ended = set(), time.monotonic()
        until(lambda: self._arrive() or not self.alarms(), 300)
        outage.cleared_after = time.monotonic() - ended

    def _arrive(self):
        customer, request = self.server.customer(), next(self._requests)
        self.customers.append((customer, request))
        customer.post(request)
        time.sleep(self._gap)

    def _serve(self, pattern, part, answer, always=False):
        def serve(request):
            is_down = part in self._down
            body = answer(request) if always or not is_down else None
            return 503 if is_down else body

        self.world.route(pattern, serve)

    def _reference(self, request):
        key, made = request.headers["Idempotency-Key"], self._made_for(request)
        made += [] if key in made else [key]
        return {"reference": key}

    def _ticket(self, request):
        self._made_for(request).append(key := request.headers["Idempotency-Key"])
        return {"folio": key}

    def _made_for(self, request):
        return self.writes[request.path.split("/")[3].removeprefix("C")]
