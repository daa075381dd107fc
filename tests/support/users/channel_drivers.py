"""One customer at each door, behind the same few methods, with stand-ins for the providers."""

import itertools
import json
import re
import time
from datetime import UTC, datetime
from email.utils import format_datetime, parsedate_to_datetime
from urllib.parse import parse_qsl, urlencode

from bot.channels import media
from bot.conversation import outbox
from bot.conversation.state import Reply
from tests.support.stand_ins.fake_services import DROP, Answer, graph_error
from tests.support.users.console import key_headers
from tests.support.users.customers import Customer, envelope, signed

PUBLIC_URL = "https://bot.example.test"
SID, AUTH_TOKEN, BOT_TOKEN = "AC0001", "test-twilio-token", "4242:test-telegram-token"
TELEGRAM_SECRET = "test-telegram-secret"
NUMBER = "+525500009999"
CHANNELS = f"""
channels:
  twilio: &twilio
    type: twilio
    bot: soporte
    account_sid: {SID}
    auth_token: {AUTH_TOKEN}
    number: whatsapp:{NUMBER}
    public_url: {PUBLIC_URL}
    api_url: http://WORLD/twilio
    templates: {{pago_recibido: HX01}}
    messages_per_second: 100000
  sms: {{<<: *twilio, number: {NUMBER}}}
  telegram:
    type: telegram
    bot: soporte
    bot_token: "{BOT_TOKEN}"
    secret_token: {TELEGRAM_SECRET}
    api_url: http://WORLD/telegram
    messages_per_second: 100000
"""
_ids = itertools.count(1)


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def _is_inline_button(button):
    """It has a text and exactly one action."""
    if len(button) != 2 or not button["text"]:
        return False
    if "copy_text" in button:
        return 0 < len(button["copy_text"]["text"]) <= 256
    if "url" in button:
        return bool(re.match("https?://", button["url"]))
    return 0 < len(button["callback_data"].encode()) <= 64


def serve_providers(world):
    """Adds Twilio and Telegram to the world. What they accept goes to `world.sent` too.

    Twilio lists what is in `world.twilio_log`, newest first and two to a page.
    """
    world.twilio_log = []

    def listing(request):
        asked = request.query
        start, end = (datetime.fromisoformat(asked[f"DateSent{sign}"]) for sign in "><")
        found = [
            one
            for one in reversed(world.twilio_log)
            if one["to"] == asked["To"] and start <= parsedate_to_datetime(one["date_sent"]) <= end
        ]
        first = 2 * (page := int(asked.get("Page", 0)))
        following = f"{request.path}?{urlencode(asked | {'Page': page + 1})}"
        return {
            "messages": found[first : first + 2],
            "next_page_uri": following.removeprefix("/twilio") if found[first + 2 :] else None,
        }

    def twilio(request):
        if request.method == "GET":
            return listing(request)
        form = form_of(request)
        if len(form.get("Body", "")) > 1600:
            return Answer({"code": 21617, "message": "too long"}, 400)
        form["sid"] = f"SMout{next(_ids)}"
        world.sent.append(form)
        world.on_sent(form)
        return Answer({"sid": form["sid"], "status": "queued"}, 201)

    def telegram(request):
        message = request.json
        rows = message.get("reply_markup", {}).get("inline_keyboard", [])
        fits = all(_is_inline_button(one) for row in rows for one in row)
        if not fits or not 0 < len(message["text"]) <= 4096:
            return Answer({"ok": False, "error_code": 400, "description": "Bad Request"}, 400)
        world.sent.append(message)
        world.on_sent(message)
        return {"ok": True, "result": {"message_id": next(_ids)}}

    world.route(f"/twilio/2010-04-01/Accounts/{SID}/Messages.json", twilio)
    world.route(f"/telegram/bot{BOT_TOKEN}/sendMessage", telegram)


def send_as_agent(customer, bubble, file=None, unprompted=False):
    """Queues a bubble, with a `File` if given, and lets it leave."""
    talcual, conversation = customer.talcual, customer.conversation
    channel = talcual.services.channels()[conversation.channel]

    def post(db):
        bubble.file = file and media.attach(db, conversation.id, file)
        return outbox.post(db, conversation, channel, Reply(bubble, unprompted=unprompted), "eva")

    ids = talcual.database.write(post)
    talcual.settle()
    return [one for one in talcual.rows("messages") if one.id in ids]


def accepted_then_dropped(world):
    """An answer for `world.first`: the provider takes the message, and its answer is lost."""

    def answer(request):
        world.answer(request)
        return DROP

    return answer


class Door:
    """A request is the body, headers and path that the provider would post."""

    def __init__(self, talcual):
        self.talcual, self.phone = talcual, f"5256{next(_ids):08}"

    def post(self, *requests):
        for request in requests:
            assert self.talcual.post(*request) == 200

    def send(self, *requests):
        """Returns the texts that came back."""
        before = len(self.heard)
        self.post(*requests)
        self.talcual.settle()
        return self.heard[before:]

    def say(self, *texts):
        return self.send(*map(self.saying, texts))

    def choose(self, title):
        return self.send(self.choosing(title))

    def arrive(self):
        """Whatever it takes for the bot to know the customer's phone."""

    @property
    def conversation(self):
        return self.talcual.rows("conversations", phone=self.phone)[0]


class WhatsApp(Door):
    limit, sends_to = 4096, "/messages"
    refusal, unreachable = graph_error(100), graph_error(131026)
    throttled = graph_error(130429)

    def __init__(self, talcual):
        super().__init__(talcual)
        self._customer = Customer(talcual, self.phone)

    def saying(self, content):
        body = envelope(self._customer.message(content))
        return body, signed(body), "/webhooks/main"

    def choosing(self, title):
        return self.saying(self._customer.tapping(title))

    @property
    def heard(self):
        return self._customer.heard


def twilio_request(path, form, key=AUTH_TOKEN, base=PUBLIC_URL, algorithm=None):
    from twilio.request_validator import RequestValidator

    signature = RequestValidator(key).compute_signature(base + path, form, algorithm)
    headers = {"X-Twilio-Signature": signature, "Content-Type": "application/x-www-form-urlencoded"}
    if algorithm:
        headers["X-Twilio-Webhooks-Signature-Settings"] = f"key=shared_1,algorithm={algorithm}"
    return urlencode(form).encode(), headers, path


def twilio_receipt(sent, status, **extra):
    form = {"MessageSid": sent["sid"], "MessageStatus": status, "To": sent["To"], **extra}
    return twilio_request(sent["StatusCallback"].removeprefix(PUBLIC_URL), form)


class Twilio(Door):
    limit, sends_to, prefix, path = 1600, "/Messages.json", "whatsapp:", "/webhooks/twilio"
    refusal = Answer({"code": 21617, "message": "too long"}, 400)
    unreachable = Answer({"code": 21211, "message": "bad number"}, 400)
    throttled = Answer({"code": 20429, "message": "slow down"}, 429)

    def __init__(self, talcual, address=None):
        super().__init__(talcual)
        self.address = self.prefix + (address or f"+{self.phone}")

    def form(self, text, **extra):
        ends = {"From": self.address, "To": self.prefix + NUMBER, "AccountSid": SID}
        return {"MessageSid": f"SM{next(_ids)}", "Body": text, "NumMedia": "0", **ends, **extra}

    def saying(self, text, **extra):
        return twilio_request(self.path, self.form(text, **extra))

    def missed(self, text, at, **extra):
        """A message as Twilio's list has it, whose webhook never came."""
        item = {"sid": f"SM{next(_ids)}", "from": self.address, "to": self.prefix + NUMBER}
        item |= {"direction": "inbound", "body": text, "num_media": "0"}
        return item | {"date_sent": format_datetime(datetime.fromtimestamp(at, UTC)), **extra}

    def choosing(self, title):
        return self.saying(re.search(rf"^(\w+)\. {re.escape(title)}$", self.heard[-1], re.M)[1])

    @property
    def received(self):
        return [one for one in self.talcual.world.sent if one.get("To") == self.address]

    @property
    def heard(self):
        return [one.get("Body", "") for one in self.received]


class Sms(Twilio):
    prefix, path = "", "/webhooks/sms"


class Telegram(Door):
    limit, sends_to = 4096, "/sendMessage"
    refusal = Answer({"ok": False, "description": "Bad Request"}, 400)
    unreachable = Answer({"ok": False, "description": "Forbidden: bot was blocked"}, 403)
    throttled = Answer({"ok": False, "parameters": {"retry_after": 1}}, 429)

    def __init__(self, talcual):
        super().__init__(talcual)
        self.user = {"id": 2**33 + next(_ids), "first_name": "Ana"}
        self.chat = {"id": self.user["id"], "type": "private"}
        self._numbers = itertools.count(10**6)  # the same in every chat

    def update(self, **content):
        body = json.dumps({"update_id": next(_ids), **content}).encode()
        return body, {"X-Telegram-Bot-Api-Secret-Token": TELEGRAM_SECRET}, "/webhooks/telegram"

    def message(self, **content):
        head = {"message_id": next(self._numbers), "date": int(time.time())}
        return head | {"from": self.user, "chat": self.chat} | content

    def saying(self, text):
        return self.update(message=self.message(text=text))

    def sharing(self, **changes):
        card = {"phone_number": f"+{self.phone}", "user_id": self.user["id"]}
        return self.update(message=self.message(**{"contact": card} | changes))

    def choosing(self, title):
        keyboard = self.received[-1]["reply_markup"]
        (button,) = [one for (one,) in keyboard["inline_keyboard"] if one["text"] == title]
        tap = {"id": str(next(_ids)), "from": self.user, "data": button["callback_data"]}
        return self.update(callback_query=tap | {"message": self.message(reply_markup=keyboard)})

    def arrive(self):
        self.send(self.sharing())

    @property
    def received(self):
        mine = str(self.user["id"])
        return [one for one in self.talcual.world.sent if one.get("chat_id") == mine]

    @property
    def heard(self):
        return [one["text"] for one in self.received]


class Api(Door):
    limit = float("inf")

    def __init__(self, talcual, key=None):
        super().__init__(talcual)
        self.key = key or key_headers(talcual, "chat", name=f"app{next(_ids)}")
        self.user = f"user-{next(_ids)}"

    def request(self, **said):
        body = json.dumps({"user": self.user, "phone": f"+{self.phone}", **said}).encode()
        return body, self.key | {"Idempotency-Key": str(next(_ids))}, "/api/v1/chat?wait=0"

    def post(self, *requests):
        for request in requests:
            assert self.talcual.post(*request) in (200, 202)

    def saying(self, text):
        return self.request(text=text)

    def choosing(self, title):
        (button,) = [one["id"] for one in self.received[-1]["options"] if one["title"] == title]
        return self.request(button=button)

    @property
    def received(self):
        page = self.talcual.http.get(f"/api/v1/chat/messages?user={self.user}", headers=self.key)
        return [one for one in page.json["data"] if one["author"] != "customer"]

    @property
    def heard(self):
        return [one["text"] for one in self.received]
