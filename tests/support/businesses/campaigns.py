"""A lender that sends payment reminders, and its lists."""

import csv
import io
import time

import openpyxl

from bot.campaigns import checking, control, feeder, report
from bot.campaigns.plan import plan_for
from bot.store.campaigns import campaigns

REMINDERS = """
bots: {soporte: {locale: es_MX}}
tools:
  aviso:
    title: Aviso de pago
    parameters:
      contrato: {required: true}
      monto: {type: number, required: true}
      vence: {type: date}
    reply:
      - text: "El contrato {{input.contrato}} debe {{input.monto | money('MXN')}}."
        buttons: &answers
          - {title: Ya pagué, tool: gracias}
          - {title: Mañana, tool: gracias}
      - {template: aviso, values: ["{{input.contrato}}", "{{input.monto | money('MXN')}}"], buttons: *answers}
    direct: true
  gracias: {reply: Gracias., direct: true}
  cobro:
    integration: api
    parameters: {contrato: {required: true}, monto: {type: number}}
    request: {method: POST, url: "/customers/{{contrato}}/references"}
    idempotent: true
    reply: {template: referencia, values: ["{{input.contrato}}", "{{reference}}"]}
    direct: true
"""


def phone(number):
    return f"52552{number:07}"


def listed(count, first=1):
    lines = (f"+{phone(n)},C{n},{n}.50\n" for n in range(first, first + count))
    return ("phone,contrato,monto\n" + "".join(lines)).encode()


def workbook(rows, change=lambda sheet: None):
    """A cell may be (value, number format)."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line, row in enumerate(rows, 1):
        for place, given in enumerate(row, 1):
            value, style = given if isinstance(given, tuple) else (given, None)
            cell = book.active.cell(line, place, value)
            cell.number_format = style or cell.number_format
    change(book.active)
    book.save(file)
    return file.getvalue()


class Sender:
    """One campaign on a `Deployment` or a `Server`."""

    def __init__(self, talcual, data, tool="aviso", **options):
        self.talcual, self.services, self.database = talcual, talcual.services, talcual.database
        data = data.encode() if isinstance(data, str) else data
        plan = plan_for(self.services, tool)
        self.id = checking.check_file(self.services, plan, "lista", data, "ana", **options)

    @property
    def campaign(self):
        return self.database.read(campaigns.get, self.id)

    def do(self, action, *values):
        self.database.write(action, self.id, "ana", *values)
        return self

    def start(self, at=None, repeats=None):
        return self.do(control.start, at, repeats)

    def resume(self):
        return self.do(control.resume, control.prepare_resume(self.services, self.campaign))

    def feed(self):
        time.sleep(feeder.STEP_SECONDS)
        return feeder.feed(self.services)

    def work(self):
        """Does what a worker would, until no campaign is due."""
        for _ in range(400):
            if not self.feed():
                return self
            self.talcual.settle()
        raise AssertionError("the campaign never ends")

    def report(self):
        text = "".join(report.as_csv(self.database, self.campaign))
        return list(csv.DictReader(io.StringIO(text)))

    def column(self, name):
        return [row[name] for row in self.report()]
