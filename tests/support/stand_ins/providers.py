"""Stand-ins for Brave, Gmail, Google Calendar and Jira, which refuse what those would refuse."""

import base64
import email
import email.policy
import json
import re
from datetime import datetime

from tests.support.stand_ins.fake_services import Answer
from tests.support.stand_ins.oauth import CLIENT_SECRET

PAGE = 2
JQL_STRING = r'"(?:\\["\\nrt]|\\u[0-9a-f]{4}|[^"\\\x00-\x1f])*"'
JQL_CONDITION = rf"(\w+) (?:(=|!=|[<>]=?|~) ({JQL_STRING}|currentUser\(\))|(?:NOT )?IN \((?:{JQL_STRING}(?:, )?)+\)|IS (?:NOT )?EMPTY)"


def paged(key, items, token, size):
    start, size = int((token or "page 0").split()[1]), min(int(size), PAGE)
    page = {key: items[start : start + size]} if items else {}
    return page | ({"nextPageToken": f"page {start + size}"} if start + size < len(items) else {})


def brave(request):
    asked = request.query
    is_sound = (
        request.headers["X-Subscription-Token"] == CLIENT_SECRET
        and 0 < len(asked["q"]) <= 400
        and int(asked["count"]) in range(1, 21)
        and int(asked["offset"]) in range(10)
        and asked["country"] in ("ALL", "MX", "BR")
    )
    if not is_sound:
        return Answer({"type": "ErrorResponse", "error": {"code": "VALIDATION"}}, 422)
    hit = {
        "title": asked["q"],
        "url": f"https://example.com/{asked['offset']}",
        "description": "d",
        "age": "1d",
    }
    return {"type": "search"} | ({} if "nothing" in asked["q"] else {"web": {"results": [hit]}})


def google_error(status, message):
    return Answer({"error": {"code": status, "message": message}}, status)


class Google:
    LABELS = {"INBOX": "INBOX", "UNREAD": "UNREAD", "Label_7": "Facturas"}

    def __init__(self, world, provider):
        self.provider = provider
        self.mails, self.sent, self.drafts, self.events = {}, [], [], []
        world.route("/gmail/v1/users/me/.*", self._guarded(self.gmail))
        world.route("/calendar/v3/calendars/[^/]+/events", self._guarded(self.calendar))

    def _guarded(self, view):
        return lambda request: (
            view(request)
            if self.provider.bearer(request)
            else google_error(401, "Invalid Credentials")
        )

    def receive(self, subject, *parts):
        """Each part is (type, charset, text or file name)."""
        key = f"m{len(self.mails)}"
        headers = {
            "From": "Eva <eva@example.com>",
            "Subject": subject,
            "Message-ID": f"<{key}@example.com>",
        }
        children = [
            {
                "mimeType": kind,
                "filename": "" if charset else text,
                "headers": [{"name": "Content-Type", "value": f"{kind}; charset={charset}"}],
            }
            | {
                "body": {"data": base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")}
                if charset
                else {"attachmentId": "a"}
            }
            for kind, charset, text in parts
        ]
        payload = {
            "mimeType": "multipart/mixed",
            "headers": [{"name": k, "value": v} for k, v in headers.items()],
            "parts": children,
        }
        self.mails[key] = {
            "id": key,
            "threadId": f"t{key}",
            "labelIds": ["INBOX"],
            "snippet": "it&#39;s",
            "payload": payload,
        }
        return key

    def gmail(self, request):
        asked = request.query
        match request.method, *request.path.split("/")[5:]:
            case "GET", "labels":
                return {"labels": [{"id": key, "name": name} for key, name in self.LABELS.items()]}
            case "GET", "messages":
                found = [
                    {"id": key} for key, one in self.mails.items() if asked.get("q", "") in str(one)
                ]
                return paged("messages", found, asked.get("pageToken"), asked["maxResults"])
            case "GET", "messages", key if key in self.mails and asked["format"] in (
                "full",
                "metadata",
            ):
                return self.mails[key]
            case "POST", "messages", key, "modify" if key in self.mails:
                add, remove = request.json["addLabelIds"], request.json["removeLabelIds"]
                if not add + remove or set(add + remove) - set(self.LABELS):
                    return google_error(400, "Invalid label")
                self.mails[key]["labelIds"] = sorted(
                    {*self.mails[key]["labelIds"], *add} - {*remove}
                )
                return self.mails[key]
            case "POST", "messages", "send":
                self.sent.append(parsed_mail(request.json["raw"]))
                return {"id": "s1", "threadId": request.json.get("threadId", "new")}
            case "POST", "drafts":
                self.drafts.append(parsed_mail(request.json["message"]["raw"]))
                return {"id": "r1", "message": {"id": "d1"}}
        return google_error(404, "Requested entity was not found.")

    def calendar(self, request):
        def at(text):
            moment = datetime.fromisoformat(text)
            assert moment.tzinfo
            return moment

        if request.method == "POST":
            event = request.json | {
                "id": f"e{len(self.events)}",
                "htmlLink": "https://example.com/e",
            }
            if at(event["end"]["dateTime"]) <= at(event["start"]["dateTime"]):
                return google_error(400, "The specified time range is empty.")
            self.events.append(event)
            return event
        asked = request.query
        tag = asked.get("privateExtendedProperty")
        found = [
            one
            for one in self.events
            if at(one["end"]["dateTime"]) > at(asked["timeMin"])
            and at(one["start"]["dateTime"]) < at(asked.get("timeMax", "2999-01-01T00:00Z"))
            and tag
            in (None, *(f"{k}={v}" for k, v in one["extendedProperties"]["private"].items()))
        ]
        if "pageToken" not in asked:
            return {"items": [], "nextPageToken": "page 0"}  # a page may be empty
        return paged("items", found, asked["pageToken"], asked["maxResults"])


def parsed_mail(raw):
    return email.message_from_bytes(
        base64.b64decode(raw, "-_", validate=True), policy=email.policy.default
    )


class Jira:
    def __init__(self, world, provider):
        self.provider, self.issues = provider, []
        world.route("(/ex/jira/[^/]+)?/rest/api/3/(search/jql|issue)", self.answer)

    def answer(self, request):
        pair = base64.b64encode(f"bot@example.com:{CLIENT_SECRET}".encode()).decode()
        is_basic = request.headers["Authorization"] == f"Basic {pair}"
        if not (self.provider.bearer(request) if request.path.startswith("/ex/") else is_basic):
            return Answer(b"Client must be authenticated", 401)
        return (
            self._search(request.json)
            if "search" in request.path
            else self._create(request.json["fields"])
        )

    def _search(self, asked):
        where = asked["jql"].removesuffix(" ORDER BY updated DESC")
        if (
            not re.fullmatch(rf"(?:(?:{JQL_CONDITION})(?: AND |\Z))+", where)
            or asked["maxResults"] > 100
        ):
            return Answer(
                {"errorMessages": ["Unbounded JQL queries are not allowed here."], "errors": {}},
                400,
            )
        found = self.issues
        for field, op, written in re.findall(JQL_CONDITION, where):
            if op in ("=", "~"):
                found = [
                    one
                    for one in found
                    if json.loads(written).strip() in one["fields"].get(field, [])
                ]
        shown = [
            one | {"fields": {name: one["fields"].get(name) for name in asked["fields"]}}
            for one in found
        ]
        return {"issues": []} | paged(
            "issues", shown, asked.get("nextPageToken"), asked["maxResults"]
        )

    def _create(self, fields):
        document = fields.get("description", {"type": "doc", "content": []})
        if fields["issuetype"]["name"] not in ("Task", "Bug") or document["type"] != "doc":
            return Answer(
                {"errorMessages": [], "errors": {"issuetype": "Specify a valid issue type"}}, 400
            )
        key = f"{fields['project']['key']}-{len(self.issues) + 1}"
        self.issues.append(
            {"key": key, "fields": fields | {"status": {"name": "Abierta"}, "updated": "hoy"}}
        )
        return Answer({"id": "1", "key": key, "self": "x"}, 201)
