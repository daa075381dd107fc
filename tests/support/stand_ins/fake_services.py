"""Everything outside talcual, on one loopback port: WhatsApp, a business's API and a model."""

import contextlib
import itertools
import json
import re
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from bot import jsontext

DROP = object()  # close the connection without answering
MEDIA = ("image", "video", "audio", "document")
SMALL_TALK = "Con gusto te ayudo."


@dataclass
class Seen:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return {k: v[0] for k, v in parse_qs(urlsplit(self.target).query, True).items()}

    @property
    def json(self):
        return jsontext.loads(self.body.decode())


@dataclass
class Answer:
    body: object = None  # bytes, an iterator of bytes, or data to send as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


def graph_error(code, status=400):
    return Answer({"error": {"code": code, "message": "refused"}}, status)


class World:
    def __init__(self):
        self.seen = []
        self.sent = []  # the messages that WhatsApp accepted
        self.typing = []
        self.prompts = []
        # A customer's last line -> the model's text, a (tool, arguments) call, or a list of calls.
        self.script = {}
        self.on_sent = lambda message: None
        self._routes = []
        self._queued = defaultdict(list)
        self._ids = itertools.count(1)
        self.route(r"/graph/.*/messages", self.whatsapp)
        self.route(r"/model/chat/completions", self.model)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.world = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def use_tls(self, context):
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def route(self, pattern, answer):
        """`answer` is data, an `Answer`, a status, DROP, or a function of the request to one."""
        self._routes.insert(0, (pattern, answer))

    def first(self, ending, *answers):
        """What the next requests whose path has this ending get, before the route's own answer."""
        self._queued[ending] += answers

    def hits(self, ending):
        return [request for request in self.seen if request.path.endswith(ending)]

    def answer(self, request):
        self.seen.append(request)
        queues = [q for end, q in self._queued.items() if q and request.path.endswith(end)]
        routes = [answer for pattern, answer in self._routes if re.fullmatch(pattern, request.path)]
        answer = queues[0].pop(0) if queues else routes[0] if routes else 404
        answer = answer(request) if callable(answer) else answer
        if type(answer) is int:
            return Answer({"error": "injected", "echo": dict(request.headers)}, answer)
        return answer if answer is DROP or isinstance(answer, Answer) else Answer(answer)

    def whatsapp(self, request):
        message = request.json
        if message.get("status") == "read":
            self.typing.append(message)
            return {"success": True}
        if not _within_limits(message):
            return graph_error(100)
        message["id"] = f"wamid.out{next(self._ids)}"
        self.sent.append(message)
        self.on_sent(message)
        return {"messages": [{"id": message["id"]}]}

    def whatsapp_then_drop(self, request):
        self.whatsapp(request)
        return DROP

    def model(self, request):
        self.prompts.append(request.body.decode())
        spoken = [one for one in request.json["messages"] if one["role"] != "system"]
        if not _calls_are_paired(spoken):
            return 400
        last = spoken[-1]["content"]
        line = last.rpartition("\n")[2]
        move = self.script.get(line, last if spoken[-1]["role"] == "tool" else SMALL_TALK)
        return completion(move)


def completion(move):
    message = {"role": "assistant", "content": move}
    if not isinstance(move, str):
        calls = [
            {"name": name, "arguments": raw if isinstance(raw, str) else json.dumps(raw)}
            for name, raw in (move if isinstance(move, list) else [move])
        ]
        made = [{"id": f"c{n}", "type": "function", "function": c} for n, c in enumerate(calls)]
        message |= {"content": None, "tool_calls": made}
    return {"choices": [{"message": message}], "usage": {"total_tokens": 42}}


def drip(seconds=30):
    def slowly():
        for _ in range(seconds * 10):
            yield b" "
            time.sleep(0.1)

    return Answer(slowly())


def text_of(message):
    if message["type"] == "template":
        return message["template"]["name"]
    if message["type"] in MEDIA:
        return message[message["type"]].get("caption", "")
    return (message.get("text") or {}).get("body") or message["interactive"]["body"]["text"]


def options_of(message):
    action = message.get("interactive", {}).get("action", {})
    rows = [row for section in action.get("sections", []) for row in section["rows"]]
    return [button["reply"] for button in action.get("buttons", [])] + rows


def _within_limits(message):
    def width(text):
        return len(text.encode("utf-16-le")) // 2

    if message["type"] in MEDIA:
        return width(text_of(message)) <= 1024
    interactive = message.get("interactive", {})
    kind = interactive.get("type")
    if kind == "cta_url":
        link = interactive["action"]["parameters"]
        if not (0 < width(link["display_text"]) <= 20 and re.match("https?://", link["url"])):
            return False
    if "header" in interactive and kind != "button":
        return False
    options = options_of(message)
    most, title = {"button": (3, 20), "list": (10, 24)}.get(kind, (0, 0))
    return (
        0 < width(text_of(message)) <= (1024 if kind else 4096)
        and len(options) == len({option["id"] for option in options}) <= most
        and all(0 < width(option["title"]) <= title for option in options)
    )


def _calls_are_paired(messages):
    expected = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in expected:
                return False
            expected.remove(message["tool_call_id"])
        elif expected:
            return False
        else:
            expected = [call["id"] for call in message.get("tool_calls", [])]
    return not expected


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False

    def handle_error(self, request, client_address):
        """Tests kill their clients mid-request."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.world.answer(Seen(self.command, self.path, self.headers, body))
        if answer is DROP:
            self.close_connection = True
            with contextlib.suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        chunks, headers = answer.body, {"Content-Type": "application/json"}
        if hasattr(chunks, "__next__"):
            headers["Connection"] = "close"
        else:
            chunks = [chunks if isinstance(chunks, bytes) else jsontext.dumps(chunks).encode()]
            headers["Content-Length"] = len(chunks[0])
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
