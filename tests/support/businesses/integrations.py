"""The manual's examples of integrations, deployed against stand-ins, and the staff who use them."""

import functools
import itertools
import re
from pathlib import Path
from urllib.parse import urlsplit

from bot import jsontext
from bot.definition.builtins import merged
from bot.definition.models import yaml_io
from bot.definition.versions import loading
from bot.inbound.web_chat import Chat
from bot.store.accounts import users
from bot.tools.http.oauth import OAuthConnection
from tests.support.stand_ins import providers
from tests.support.stand_ins.fake_services import Seen
from tests.support.stand_ins.oauth import CLIENT_SECRET, Provider
from tests.support.stand_ins.salesforce import Salesforce

DOCS = Path(__file__).parents[3] / "docs"
_requests = itertools.count()


@functools.cache
def examples():
    """All the YAML of both pages, as one document."""
    document, secrets = {}, []
    for page in ("integrations.md", "salesforce.md"):
        for block in re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.S):
            data = yaml_io.Document(block).data
            secrets += data.pop("secrets", [])
            document = merged(document, data)
    return document | {"secrets": secrets}


@functools.cache
def local_examples():
    """The same with every address, defaults too, on the test's own server."""
    document = jsontext.loads(jsontext.dumps(examples()))
    for name, resolved in loading.checked(document).integrations.items():
        written = document["integrations"][name]
        written["base_url"] = "http://WORLD" + urlsplit(resolved.base_url).path
        for field in ("token_url", "authorize_url"):
            if (url := getattr(resolved.auth, field)) and urlsplit(url).netloc:
                written["auth"][field] = "http://WORLD" + urlsplit(url).path
    names = "|".join(document.pop("secrets"))
    return jsontext.loads(
        re.sub(rf"\{{\{{({names})\}}\}}", CLIENT_SECRET, jsontext.dumps(document))
    )


@functools.cache
def definition(changes=""):
    return yaml_io.dump(merged(local_examples(), yaml_io.Document(changes).data or {}))


class Office:
    def __init__(self, world):
        self.world = world
        self.provider = Provider(world)
        self.salesforce = Salesforce(world, self.provider)
        self.google = providers.Google(world, self.provider)
        self.jira = providers.Jira(world, self.provider)
        world.route("/res/v1/web/search", providers.brave)

    def open(self, start, changes="", **settings):
        """`start` is `deploy` or `serve`."""
        self.talcual = start(definition(changes), **{"model": True} | settings)
        return self

    def connection(self, integration, person=""):
        services = self.talcual.services
        return OAuthConnection(
            services.catalog.live(),
            integration,
            person,
            services.database,
            services.vault,
            services.client,
        )

    def connect(self, integration, person=""):
        connection, verifier = self.connection(integration, person), "v" * 50
        self.provider.user = person or "shared"
        back = self.consent(connection.consent_url("http://localhost/back", "state", verifier))
        connection.connect(
            Seen("GET", back, {}, b"").query["code"], "http://localhost/back", verifier
        )

    def consent(self, url):
        """Where the provider sends the browser back to."""
        assert url.startswith(self.world.url)
        return self.provider.consent(Seen("GET", url, {}, b"")).headers["Location"]

    def staff(self, bot, name="ana", connects=()):
        self.talcual.database.write(users.add, name, "agent", "no password")
        for integration in connects:
            self.connect(integration, name)
        return Talker(self.talcual, bot, f"{name}-{next(_requests)}", kind="staff", owner=name)

    def visitor(self, bot, phone="525512345678"):
        return Talker(self.talcual, bot, f"visitor-{next(_requests)}", phone)


class Talker:
    def __init__(self, talcual, bot, address, phone=None, **who):
        self.talcual, self.chat = talcual, Chat(talcual.services, bot, address, phone, **who)
        self.chat.open()

    def say(self, text, button=None):
        """The replies, as one text."""
        before = len(self.chat.view()["messages"])
        self.chat.say(text, button)
        self.talcual.settle()
        return "\n".join(line["text"] for line in self.chat.view()["messages"][before + 1 :])

    def call(self, tool, /, **arguments):
        """Has the model call a tool. The model then repeats what it is told."""
        words = f"solicitud zq{'x' * next(_requests)}"
        self.talcual.world.script[words] = (tool, jsontext.dumps(arguments))
        return self.say(words)

    def result(self, tool, /, **arguments):
        self.call(tool, **arguments)
        return self.told

    @property
    def told(self):
        """The last result that the model was given."""
        talk = jsontext.loads(self.talcual.world.prompts[-1])["messages"]
        return jsontext.loads([one for one in talk if one["role"] == "tool"][-1]["content"])

    def tap(self, index=0):
        option = self.chat.view()["messages"][-1]["options"][index]
        return self.say(option.title, option.id)

    def write(self, tool, /, **arguments):
        """Returns the card, having confirmed it."""
        card = self.call(tool, **arguments)
        self.tap()
        return card
