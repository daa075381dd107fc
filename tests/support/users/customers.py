"""A customer on WhatsApp, and the webhook bodies that Meta would send for them."""

import hmac
import itertools
import json
import time

from tests.support.businesses.sample import NUMBER_ID, SECRETS
from tests.support.stand_ins.fake_services import options_of, text_of

_ids = itertools.count(1)


def envelope(*values, number_id=NUMBER_ID, field="messages"):
    changes = [
        {"field": field, "value": {"metadata": {"phone_number_id": number_id}, **value}}
        for value in values
    ]
    return json.dumps({"entry": [{"changes": changes}]}).encode()


def signed(body, secret=SECRETS["APP_SECRET"]):
    return {
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    }


def receipt(sent, status, **extra):
    """The webhook value that reports on a message in `world.sent`."""
    item = {"id": sent["id"], "status": status, "timestamp": str(int(time.time()))}
    return {
        "statuses": [item | {"biz_opaque_callback_data": sent["biz_opaque_callback_data"], **extra}]
    }


class Customer:
    """`talcual` is a `Deployment` or a `Server`."""

    def __init__(self, talcual, phone="", user_id=None):
        """`phone=None` hides the number."""
        number = next(_ids)
        self.talcual = talcual
        self.phone = f"52551{number:07}" if phone == "" else phone
        self.user_id = user_id or f"MX.{number}"

    def message(self, content, **extra):
        """The webhook value for a text, or for a message's typed fields."""
        if isinstance(content, str):
            content = {"type": "text", "text": {"body": content}}
        item = {"id": f"wamid.in{next(_ids)}", "timestamp": str(int(time.time()))}
        item |= {"from_user_id": self.user_id} | ({"from": self.phone} if self.phone else {})
        contact = {"user_id": self.user_id, "profile": {"name": "Ana"}}
        return {"contacts": [contact], "messages": [item | content | extra]}

    def post(self, content, **extra):
        """Delivers a message, and does not wait for the answer."""
        self.talcual.deliver(self.message(content, **extra))

    def say(self, *contents):
        """Delivers the messages as one burst. Returns the texts that came back."""
        before = len(self.received)
        self.talcual.deliver(*map(self.message, contents))
        self.talcual.settle()
        return self.heard[before:]

    def tapping(self, title, message=None):
        options = options_of(message or self.received[-1])
        (option,) = [one for one in options if title in (one["title"], one.get("description"))]
        reply = {"id": option["id"], "title": option["title"]}
        return {
            "type": "interactive",
            "interactive": {"type": "button_reply", "button_reply": reply},
        }

    def tap(self, title, message=None):
        return self.say(self.tapping(title, message))

    @property
    def received(self):
        mine = (f"+{self.phone}", self.user_id)
        return [
            one for one in self.talcual.world.sent if one.get("to", one.get("recipient")) in mine
        ]

    @property
    def heard(self):
        return [text_of(message) for message in self.received]

    @property
    def options(self):
        return [option["title"] for option in options_of(self.received[-1])]

    @property
    def conversation(self):
        return self.talcual.rows("conversations", address=self.user_id)[0]
