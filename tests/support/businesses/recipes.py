"""A recipe on a WhatsApp number, and a customer who plays its tests' steps through the webhook."""

import importlib
import itertools
import mimetypes

import msgspec
from flask import Flask

from bot import clock, jsontext, recipes
from bot.cli.test_runner import customer
from bot.cli.test_runner.script import script_of
from bot.definition.models import yaml_io
from bot.definition.versions import loading
from bot.definition.versions.publish import publish
from bot.outbound.client import Request
from bot.recipes.sample_api import Controls
from bot.store.messaging import messages
from tests.support.businesses import sample
from tests.support.stand_ins.fake_services import Answer, options_of, text_of
from tests.support.stand_ins.whatsapp_templates import approved, buttons, quick_reply
from tests.support.users import customers

TOKEN = "test-recipe-token-0123456789"
TEMPLATES = [  # as the recipes' pages say to register them
    approved(
        "recordatorio_cita",
        buttons(*map(quick_reply, ["Sí, ahí estaré", "Cambiarla", "Cancelarla"])),
        body="{{1}} {{2}}",
    ),
    approved(
        "recordatorio_pago",
        buttons(*map(quick_reply, ["Pagar ahora", "Promesa de pago", "Ya pagué"])),
        body="{{1}} {{2}} {{3}}",
    ),
    approved(
        "pedido_enviado",
        buttons({"type": "URL", "text": "Rastrear", "url": "https://envios.example/guia/{{1}}"}),
    ),
]
_media = itertools.count(1)


def script(name):
    folder = recipes.FOLDER / name
    return script_of(yaml_io.Document((folder / "conversations.yaml").read_text()), folder)


def install(talcual, name, has_channel=True):
    """Publishes the recipe with the sample's channel, and its API in `world`."""
    world = talcual.world
    source = (recipes.FOLDER / name / "bot.yaml").read_text()
    data = yaml_io.Document(source.replace("http://127.0.0.1:8000", world.url)).data
    secrets = dict.fromkeys(data["secrets"], TOKEN) | sample.SECRETS
    channel = sample.document(world)["channels"]["main"] | {"bot": next(iter(data["bots"]))}
    channel["business_account_id"] = "55"
    data |= {"secrets": list(secrets), "channels": {"main": channel} if has_channel else {}}
    how = {"source": "file", "author": "test", "environment": secrets}
    talcual.database.write(publish, talcual.services.vault, data, loading.checked(data), **how)
    talcual.services.catalog.refresh()
    world.route("/graph/.*/media", {"id": "M1"})
    world.route("/graph/.*/message_templates", {"data": TEMPLATES})
    return channel["bot"]


def serve_stubs(world, stubs):
    def answer(seen):
        request = Request(seen.method, world.url + seen.target, dict(seen.headers), seen.body)
        response = stubs.send(request)
        return Answer(response.body, response.status, dict(response.headers))

    world.route("/demo/.*", answer)


def serve_sample_api(world, name):
    app = Flask(name)
    business = importlib.import_module(f"bot.recipes.{name}.api").BUSINESS
    app.register_blueprint(business.blueprint(Controls(), TOKEN))

    def answer(seen):
        how = {"method": seen.method, "headers": dict(seen.headers), "data": seen.body}
        response = app.test_client().open(seen.target, **how)
        return Answer(response.data, response.status_code, {"Content-Type": response.content_type})

    world.route("/demo/.*", answer)


class OnWhatsApp(customer.Customer):
    def __init__(self, talcual, bot, phone):
        self.talcual = talcual
        super().__init__(talcual.services, bot, phone)

    def open(self, bot, phone):
        """An old conversation, so that what the business sends first must be a template."""
        self.person, self._seen, self._templates = self.talcual.customer(phone=phone), 0, set()
        clock.advance(-2 * 86400)
        self.say("hola")
        self.receive()
        clock.advance(2 * 86400)
        return self.person.conversation.id

    def _post(self, content):
        self.person.post(content, timestamp=str(int(clock.now())))

    def say(self, text):
        self._post(text)

    def tap(self, button):
        if button.id in self._templates:
            self._post({"type": "button", "button": {"payload": button.id, "text": button.title}})
        else:
            reply = {
                "type": "button_reply",
                "button_reply": {"id": button.id, "title": button.title},
            }
            self._post({"type": "interactive", "interactive": reply})

    def upload(self, upload):
        world, number, name = self.talcual.world, str(next(_media)), upload.path.name
        world.route(f"/graph/[^/]+/{number}", {"url": f"{world.url}/blob/{number}"})
        world.route(f"/blob/{number}", Answer(upload.data()))
        mime_type = mimetypes.guess_type(name)[0] or "text/plain"
        kind = "image" if mime_type.startswith("image/") else "document"
        media = {"id": number, "mime_type": mime_type, "caption": upload.caption, "filename": name}
        self._post({"type": kind, kind: media})

    def share(self, kind, content):
        if kind == "form":
            reply = {"response_json": jsontext.dumps(content.answers)}
            self._post(
                {"type": "interactive", "interactive": {"type": "nfm_reply", "nfm_reply": reply}}
            )
        else:
            value = msgspec.json.decode(jsontext.dumps(getattr(content, kind)))
            self._post({"type": kind, kind: value})

    def receive(self):
        bubbles = []
        self.talcual.settle()
        while new := self.person.received[self._seen :]:
            self._seen += len(new)
            bubbles += map(self._bubble, new)
            now = str(int(clock.now()))
            self.talcual.deliver(
                *(customers.receipt(one, "delivered", timestamp=now) for one in new)
            )
            clock.advance(1)  # the next bubble looks for that receipt
            self.talcual.settle()
        return bubbles

    def _bubble(self, sent):
        """What reached Meta. Whole titles and files' names are not in that, so they are looked up."""
        stored = self.talcual.database.read(messages.by_provider, "main", sent["id"]).content
        wire = jsontext.dumps(sent)
        if sent["type"] == "template":
            parts = sent["template"]["components"]
            values = [one for part in parts if part["type"] == "body" for one in part["parameters"]]
            text = " ".join(one["text"] for one in values)
            self._templates |= {one.id for one in stored.options}
        else:
            text = text_of(sent)
            assert len(options_of(sent)) == sum(bool(one.id) for one in stored.options)
        options = [one for one in stored.options if (one.id or one.url) in wire]
        return customer.Bubble(text, options, stored.file.name if '"M1"' in wire else None)
