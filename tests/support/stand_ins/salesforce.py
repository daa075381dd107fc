"""Salesforce's stand-in: a strict SOQL reader, pages, per-user rights, and its lists of errors."""

import operator
import re
from collections import defaultdict
from decimal import Decimal

from tests.support.stand_ins.fake_services import Answer

BASE = "/services/data/v66.0"
PAGE = 3
ACTIVITY = "Subject Description WhoId WhatId OwnerId"
OBJECTS = {
    "Contact": "FirstName LastName MobilePhone",
    "Opportunity": "Name Amount CloseDate StageName Account.Name",
    "Case": "Subject Status ContactId",
    "Task": f"{ACTIVITY} ActivityDate Priority",
    "Event": f"{ACTIVITY} StartDateTime DurationInMinutes Location",
    "ContentDocumentLink": "ContentDocumentId LinkedEntityId ShareType",
    "ContentVersion": "Title PathOnClient VersionData FirstPublishLocationId",
}
TYPES = {"Amount": "currency", "CloseDate": "date", "ActivityDate": "date"}
TYPES |= {"StageName": "picklist", "DurationInMinutes": "int"}
REQUIRED = {"Contact": "LastName", "Opportunity": "Name", "Event": "StartDateTime"}
ACTIONS = {
    "standard/emailSimple": ({"recipientAddresses", "emailSubject", "emailBody"}, {"ccAddresses"}),
    "standard/customNotificationAction": (
        {"customNotifTypeId", "recipientIds", "title", "body", "targetId"},
        set(),
    ),
    "custom/apex/QuotePlan": ({"planName", "months"}, set()),
}
STRING = r"""'(?:\\[nrtbf"'\\%_]|[^'\\\n\r])*'"""
VALUE = rf"{STRING}|\d{{4}}-\d\d-\d\d|-?\d+(?:\.\d+)?|true|false|null"
CONDITION = re.compile(
    rf"([\w.]+) (=|!=|<=|>=|<|>|LIKE|IN|NOT IN) ({VALUE}|\((?:(?:{VALUE})(?:, )?)+\))(?: AND |\Z)"
)
QUERY = re.compile(
    r"SELECT (COUNT\(\)|[\w., ]+?) FROM (\w+)(?: WHERE (.*?))?(?: ORDER BY ([\w.]+)( DESC)?)?(?: LIMIT (\d+))?",
    re.S,
)
COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


class Refusal(Exception):
    def __init__(self, code, message="refused", status=400):
        self.code, self.message, self.status = code, message, status


def literal(text):
    if text[0] == "(":
        return [literal(one) for one in re.findall(VALUE, text)]
    if text[0] == "'":
        return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), text[1:-1])
    if re.fullmatch(r"-?[\d.]+", text):
        return Decimal(text)
    return {"true": True, "false": False, "null": None}.get(text, text)


def conditions(where):
    """Each (field, operator, literal as written). Anything else is malformed."""
    found, at = [], 0
    while at < len(where):
        if not (one := CONDITION.match(where, at)):
            raise Refusal("MALFORMED_QUERY", f"unexpected token at {at}")
        found.append(one.groups())
        at = one.end()
    return found


def holds(value, op, written):
    if op == "LIKE":
        wild = {"%": ".*", "_": "."}
        parts = re.findall(r"\\.|.", written[1:-1], re.S)
        pattern = "".join(wild.get(part) or re.escape(literal(f"'{part}'")) for part in parts)
        return bool(re.fullmatch(pattern, value or "", re.S | re.I))
    if op.endswith("IN"):
        return (value in literal(written)) == (op == "IN")
    return (value is not None or op in ("=", "!=")) and COMPARE[op](value, literal(written))


class Salesforce:
    def __init__(self, world, provider):
        self.provider = provider
        self.records = defaultdict(dict)
        self.actions = []
        self.read_only, self.hidden_fields = set(), set()  # users; (user, field)
        self._cursors, self._count = [], 0
        world.route(f"{BASE}/.*", self.answer)

    def add(self, kind, only_for=None, **fields):
        self._count += 1
        record_id = f"00X{self._count:012}AAA"
        self.records[kind][record_id] = {"Id": record_id, **fields, "_only_for": only_for}
        return record_id

    def all(self, kind):
        return [
            {k: v for k, v in one.items() if k not in ("Id", "_only_for")}
            for one in self.records[kind].values()
        ]

    def answer(self, request):
        try:
            if not (user := self.provider.bearer(request)):
                raise Refusal("INVALID_SESSION_ID", "Session expired or invalid", 401)
            return self._route(user, request)
        except Refusal as refusal:
            return Answer([{"errorCode": refusal.code, "message": refusal.message}], refusal.status)

    def _route(self, user, request):
        path = request.path.removeprefix(f"{BASE}/").split("/")
        if request.method != "GET" and user in self.read_only:
            raise Refusal(
                "INSUFFICIENT_ACCESS_OR_READONLY", "insufficient access rights on object id"
            )
        match request.method, *path:
            case "GET", "query":
                return self._query(user, request.query["q"])
            case "GET", "query", cursor:
                return self._page(*self._cursors[int(cursor[3:])])
            case "GET", "sobjects", kind, "describe" if kind in OBJECTS:
                return self._describe(user, kind)
            case "POST", "sobjects", kind if kind in OBJECTS:
                return Answer(self._create(user, kind, request.json), 201)
            case "POST", "composite", "sobjects" if len(request.json["records"]) <= 200:
                return [self._create_one_of_many(user, one) for one in request.json["records"]]
            case "POST", "actions", *name if "/".join(name) in ACTIONS:
                return self._action("/".join(name), *request.json["inputs"])
            case method, "sobjects", kind, key if key in self._visible(user, kind):
                record = self.records[kind][key]
                if method == "GET":
                    named = request.query.get("fields")
                    return self._shown(
                        user, kind, record, named.split(",") if named else self._fields(user, kind)
                    )
                if method == "PATCH":
                    record |= self._checked(user, kind, request.json)
                else:
                    del self.records[kind][key]
                return Answer(b"", 204)
        raise Refusal("NOT_FOUND", "The requested resource does not exist", 404)

    def _visible(self, user, kind):
        return {
            key: one for key, one in self.records[kind].items() if one["_only_for"] in (None, user)
        }

    def _fields(self, user, kind, used=()):
        fields = [
            one for one in ["Id", *OBJECTS[kind].split()] if (user, one) not in self.hidden_fields
        ]
        for name in set(used) - set(fields):
            raise Refusal("INVALID_FIELD", f"No such column '{name}' on entity '{kind}'")
        return fields

    def _shown(self, user, kind, record, fields):
        self._fields(user, kind, fields)
        return {"attributes": {"type": kind, "url": BASE}} | {
            name: record.get(name) for name in fields
        }

    def _query(self, user, soql):
        if not (parts := QUERY.fullmatch(soql.replace("\n", " "))):
            raise Refusal("MALFORMED_QUERY")
        selected, kind, where, order, descending, limit = parts.groups()
        if kind not in OBJECTS:
            raise Refusal("INVALID_TYPE", f"sObject type '{kind}' is not supported.")
        rows = list(self._visible(user, kind).values())
        for field, op, written in conditions(where or ""):
            self._fields(user, kind, [field])
            if written != "null" and ("'" in written) == (TYPES.get(field) in ("currency", "date")):
                raise Refusal(
                    "INVALID_FIELD",
                    f"value of filter criterion for field '{field}' has the wrong type",
                )
            rows = [row for row in rows if holds(row.get(field), op, written)]
        if order:
            rows.sort(key=operator.itemgetter(order), reverse=bool(descending))
        rows = rows[: int(limit)] if limit else rows
        if selected == "COUNT()":
            return {"totalSize": len(rows), "done": True, "records": []}
        self._fields(user, kind, selected.split(", "))
        return self._page([self._shown(user, kind, row, selected.split(", ")) for row in rows], 0)

    def _page(self, rows, start):
        page = {
            "totalSize": len(rows),
            "done": start + PAGE >= len(rows),
            "records": rows[start : start + PAGE],
        }
        if not page["done"]:
            page["nextRecordsUrl"] = f"{BASE}/query/01g{len(self._cursors)}"
            self._cursors.append((rows, start + PAGE))
        return page

    def _describe(self, user, kind):
        stages = [
            {"value": "Won", "label": "Ganada", "active": True},
            {"value": "Old", "label": "Old", "active": False},
        ]
        fields = [
            {
                "name": name,
                "label": name,
                "type": TYPES.get(name, "string"),
                "createable": name != "Id",
            }
            | {"nillable": name != REQUIRED.get(kind), "defaultedOnCreate": False}
            | {"picklistValues": stages if name == "StageName" else []}
            for name in self._fields(user, kind)
        ]
        types = [
            {
                "name": name,
                "recordTypeId": f"012{n:012}AAA",
                "available": not n,
                "defaultRecordTypeMapping": not n,
            }
            for n, name in enumerate(["Master", "Secret"])
        ]
        rights = dict.fromkeys(
            ("createable", "updateable", "deletable"), user not in self.read_only
        )
        return {"name": kind, "label": kind, "fields": fields, "recordTypeInfos": types, **rights}

    def _checked(self, user, kind, values):
        self._fields(user, kind, values)
        for name, value in values.items():
            shape = {"date": r"\d{4}-\d\d-\d\d", "currency": r"-?[\d.]+"}.get(TYPES.get(name), ".*")
            if value is not None and not re.fullmatch(shape, str(value), re.S):
                raise Refusal("JSON_PARSER_ERROR", f"Cannot deserialize {name}")
        return values

    def _create(self, user, kind, values):
        if kind in REQUIRED and not values.get(REQUIRED[kind]):
            raise Refusal(
                "REQUIRED_FIELD_MISSING", f"Required fields are missing: [{REQUIRED[kind]}]"
            )
        return {
            "id": self.add(kind, **self._checked(user, kind, values)),
            "success": True,
            "errors": [],
        }

    def _create_one_of_many(self, user, record):
        try:
            return self._create(user, record.pop("attributes")["type"], record)
        except Refusal as refusal:
            return {
                "success": False,
                "errors": [{"statusCode": refusal.code, "message": refusal.message}],
            }

    def _action(self, name, inputs):
        required, optional = ACTIONS[name]
        result = {"actionName": name, "errors": None, "isSuccess": True, "outputValues": None}
        if not required <= inputs.keys() <= required | optional:
            errors = [{"statusCode": "REQUIRED_FIELD_MISSING", "message": "Missing input"}]
            return Answer([result | {"isSuccess": False, "errors": errors}], 400)
        self.actions.append(inputs)
        if "months" in inputs:
            result["outputValues"] = {"total": Decimal("549.50") * inputs["months"]}
        return [result]
