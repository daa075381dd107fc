"""A site's visitors, and the tokens of its portal."""

import secrets
import time

from joserfc import jwt
from joserfc.jwk import OctKey

from tests.support.users.channel_drivers import Door

SECRET = "0123456789abcdef" * 4
SITE = f"""
channels: {{sitio: {{type: web, bot: soporte, sites: [www.example.com], portal_secret: {SECRET}, LIMITS}}}}
tools:
  saldo: {{requires: null, request: {{url: "/customers/{{{{customer.id}}}}/balance"}}, reply: "{{{{customer.name}}}}, debes {{{{amount | money('MXN')}}}}."}}
  referencia: {{request: {{url: "/customers/{{{{customer.id}}}}/references"}}}}
  contrato: {{requires: null, request: {{url: "/customers/{{{{customer.id}}}}/contract"}}}}
  por_numero:
    integration: api
    parameters: {{numero: {{required: true, ask: "¿Tu número?"}}}}
    request: {{url: "/contracts/{{{{numero}}}}"}}
    grants: identified
bots: {{soporte: {{verify_with: [por_numero]}}}}
"""


def site(limits=""):
    return SITE.replace("LIMITS", limits)


def token(secret=SECRET, seconds=600, **claims):
    claims = {"sub": "u1", "id": "C7", "name": "Ana", "exp": int(time.time()) + seconds} | claims
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode({"alg": "HS256"}, given, OctKey.import_key(secret))


class Visitor:
    """What the widget sends to a `Deployment`."""

    def __init__(self, talcual, token="", address="192.0.2.1", forwarded_for=None):
        self.talcual, self.token, self.address = talcual, token, address
        self.key = secrets.token_hex(16)
        self.headers = {"X-Forwarded-For": forwarded_for} if forwarded_for else {}

    def request(self, method="GET", **options):
        headers = {"X-Visitor-Key": self.key, "X-Portal-Token": self.token} | self.headers
        origin = {"REMOTE_ADDR": self.address}
        return self.talcual.http.open(
            "/widget/sitio/chat", method=method, headers=headers, environ_base=origin, **options
        )

    def view(self, **query):
        return self.request(query_string=query).json

    def post(self, text, **more):
        return self.request("POST", json={"id": secrets.token_hex(4), "text": text} | more)

    def say(self, text, **more):
        """Returns the replies."""
        before = len(self.post(text, **more).json["messages"])
        self.talcual.settle()
        return [line["text"] for line in self.view()["messages"][before:]]

    def tap(self, title):
        options = self.view()["messages"][-1]["options"]
        return self.say(title, button=next(one["id"] for one in options if one["title"] == title))


class SiteDoor(Door):
    """A portal's user whose token has their phone."""

    limit = float("inf")

    def __init__(self, talcual):
        super().__init__(talcual)
        talcual.publish(
            f"channels: {{sitio: {{type: web, bot: soporte, sites: a.com, portal_secret: {SECRET}}}}}"
        )
        self.visitor = Visitor(
            talcual, token(phone_number=f"+{self.phone}", phone_number_verified=True)
        )

    def post(self, *requests):
        for said in requests:
            assert self.visitor.post(**said).status_code == 200

    def saying(self, text):
        return {"id": secrets.token_hex(4), "text": text}

    def choosing(self, title):
        options = self.visitor.view()["messages"][-1]["options"]
        (button,) = [one["id"] for one in options if one["title"] == title]
        return self.saying(title) | {"button": button}

    @property
    def heard(self):
        return [one["text"] for one in self.visitor.view()["messages"] if not one["mine"]]
