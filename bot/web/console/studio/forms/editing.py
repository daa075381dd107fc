"""One entry's form, as a request has it: what it shows, and the edits that it stands for."""

from typing import Any

from flask import abort, g, request
from pydantic import ValidationError

from bot.definition import builtins
from bot.definition.importing.literals import FixedValue
from bot.definition.models.errors import Issue
from bot.definition.runtime.texts import BUILT_IN
from bot.definition.versions import drafts, links
from bot.definition.versions.drafts import Key, key_of, listed
from bot.text.i18n import Text, phrase
from bot.web.console.base import services, t
from bot.web.console.studio.channels import new_verify_token
from bot.web.console.studio.common import draft
from bot.web.console.studio.forms import typed_keys
from bot.web.console.studio.forms.form import ROOT, Form, Schema, resolved, schema_of

NEW = "_new"  # no entry can be called so
STARTS = {"tools": ("uses", "title", "description"), "integrations": ("uses",)}
TOOL_LISTS = ("tools", "preapproved")
# A template's header is text, or a file with its name.
HEADER = {
    "title": "Header",
    "short": "text",
    "properties": {key: {"type": "string"} for key in ("text", "file", "name")},
}


def channel_types() -> dict[str, Schema]:
    mapping = schema_of("channels")["discriminator"]["mapping"]
    return {kind: resolved({"$ref": reference}) for kind, reference in mapping.items()}


class Editing:
    def __init__(self, part: str, name: str) -> None:
        self.part, self.is_new = part, name == NEW
        self.is_whole = part in drafts.WHOLE
        self.was: Key = (part, "" if self.is_whole else name)
        self.stored = draft().entries.get(self.was)
        if self.stored is None and not (self.is_new or self.is_whole or request.form):
            abort(404)
        self.is_locked = self.was in draft().live or self.is_whole
        typed = request.values.get("name", "" if self.is_new else name).strip()
        self.name = self.was[1] if self.is_locked else typed
        self.key: Key = (part, self.name)
        self.seen = request.form.get("seen", drafts.fingerprint(self.stored))
        self.elsewhere: list[Issue] = []
        self.name_issues: list[Text] = []
        self.pasted: dict[str, str] = {}  # the secrets that the last `edits` named
        start = self._start() if self.stored is None else self.stored
        self.uses: str = start.get("uses") or ""
        self.builtin = builtins.find(self.uses, g.language) if part == "tools" else None
        self.form = Form(
            self._schema(start), start, request.form, self._changes(start), self._inherited()
        )

    def _start(self) -> dict[str, Any]:
        if self.part == "channels":
            bot = next(iter(draft().section("bots")), "")
            start = {"type": request.args.get("type", "whatsapp"), "bot": bot}
            is_metas = start["type"] == "whatsapp"
            return start | ({"verify_token": new_verify_token()} if is_metas else {})
        if self.part == "triggers":
            return {"type": "webhook"}
        # What a link may fill in. It is all in plain view, at the top of the form.
        given: dict[str, Any] = {key: request.args.get(key) for key in STARTS.get(self.part, ())}
        given["examples"] = request.args.getlist("examples") if self.part == "tools" else None
        return {key: value for key, value in given.items() if value}

    def _schema(self, start: dict[str, Any]) -> Schema:
        if self.part == "channels":
            return channel_types().get(start["type"]) or abort(404)
        return schema_of(self.part)

    def _inherited(self) -> Any:
        if self.part == "tools":
            return self.builtin and self.builtin.tool
        if not (preset := builtins.preset(self.uses)):
            return None
        first = next(iter(preset["auth"]))
        stored = ((self.stored or {}).get("auth") or {}).get("type")
        kind = request.form.get(f"{ROOT}.auth.type", stored) or first
        return preset | {"auth": {**preset["auth"].get(kind, {}), "type": first}}

    def _changes(self, start: dict[str, Any]) -> dict[str, Schema]:
        def one_of(names: Any) -> Schema:
            return {"kind": "choice", "enum": list(names)}

        changes: dict[str, Schema] = {}
        if self.part == "tools":
            others = [name for name in draft().section("tools") if name != self.was[1]]
            targets = one_of(draft().section("tools"))
            teams = ["false", "true", *draft().section("teams")]
            changes = {
                "reply": {"has_first_row": True},
                "reply.*": {"short": "text"},
                "reply.*.header": HEADER,
                "reply.*.buttons.*.tool": targets,
                "reply.*.buttons.*.with": {"kind": "values"},
                "next.*.tool": targets,
                "next.*.with": {"kind": "values"},
                "handoff": {"kind": "flag_or_choice", "enum": teams},
                "choose": {"short": "label"},
                "examples": {"kind": "examples"},
                "request.body": {"kind": "body"},
                "requires": {"kind": "picks", "enum": others},
                "integration": one_of(draft().section("integrations")),
            }
        elif self.part == "bots":
            language = str(start.get("locale") or "es")[:2].lower()
            texts = {
                key: {"type": "string", "default": text.get(language, text["en"])}
                for key, text in BUILT_IN.items()
            }
            changes = {"tools": {"kind": "picks"}, "preapproved": {"kind": "picks"}}
            changes |= dict.fromkeys(links.SUBMISSIONS, one_of(draft().section("tools")))
            changes["messages"] = {"title": "Texts", "properties": texts}
        elif self.part == "channels":
            changes = {"bot": one_of(draft().section("bots"))}
        elif self.part == "triggers":
            changes = dict.fromkeys(links.TRIGGERED, one_of(draft().section("tools")))
            changes |= {"channel": one_of(draft().section("channels")), "with": {"kind": "values"}}
        as_yaml = {ROOT: {"kind": "yaml"}} if "yaml" in request.args else {}
        return {f"{ROOT}.{name}": change for name, change in changes.items()} | as_yaml

    @property
    def bots(self) -> list[str]:
        """Those that have this tool, or that the form gives it to."""
        if "bots" in request.form:
            return request.form.getlist("bots")
        bots = draft().section("bots").items()
        return [name for name, bot in bots if self.was[1] in listed(bot.get("tools"))]

    @property
    def value(self) -> dict[str, Any]:
        return self.form.value if isinstance(self.form.value, dict) else {}

    def is_saved_already(self) -> bool:
        """Whether the draft has come to hold this very form since it was opened: a second click."""
        saved = draft().entries.get(self.key)
        if saved is None or drafts.fingerprint(saved) == self.seen or self.form.unreadable:
            return False
        edits = {key: one for key, one in self.edits().items() if one is not None}
        if self.key not in edits or not isinstance(edits[self.key], dict):
            return False
        try:
            kept = services.database.read(services.vault.read_all)
            clean = draft().without_credentials(edits, kept)[0]
        except ValidationError:
            return False
        return all(clean.get(key) == draft().entries.get(key) for key in edits)

    @property
    def switches(self) -> dict[FixedValue, bool]:
        """The values that look like keys, and whether each is to be a secret."""
        sends = self.part in ("tools", "integrations")
        return typed_keys.switches(self.value, self.stored, request.form) if sends else {}

    def edits(self) -> dict[Key, Any]:
        gone = {self.was: None} if self.stored is not None and self.was != self.key else {}
        edits = {self.key: self.form.value or (None if self.is_whole else {})} | gone
        if chosen := [one for one, is_on in self.switches.items() if is_on]:
            kept = services.database.read(services.vault.read_all)
            edits[self.key], self.pasted = typed_keys.hidden(self.value, self.name, chosen, kept)
            edits |= {("secrets", name): True for name in self.pasted}
        if self.part == "tools":
            # Only the boxes that were changed count, so as to undo nobody's assignment.
            had, has = set(request.form.getlist("had")), set(request.form.getlist("bots"))
            edits |= bots_following(self.was[1], self.name, has - had, had - has)
        if gone:
            edits |= links.renaming(draft().entries | edits, self.was, self.name)
        return edits

    def is_readable(self) -> bool:
        if self.key != self.was and self.key in draft().entries:
            self.name_issues.append(t("name_taken"))
        elif not self.name and not self.is_whole:
            self.name_issues.append(t("name_missing"))
        self.form.mark(self.form.unreadable)
        if not isinstance(self.form.value, dict):
            self.form.mark([Issue((), phrase("Write this as `key: value` lines."))])
        return not (self.name_issues or self.form.root.has_issues)

    def mark(self, issues: list[Issue]) -> None:
        depth = 1 if self.is_whole else 2
        for issue in issues:
            if key_of(issue) != self.key:
                self.elsewhere.append(issue)
            elif len(issue.path) == 2 and not self.is_whole and issue.is_about_name:
                self.name_issues.append(issue.message)
            else:
                self.form.mark([Issue(issue.path[depth:], issue.message)])


def bots_following(
    old: str, new: str | None, gaining: set[str] | None = None, losing: set[str] | None = None
) -> dict[Key, Any]:
    """The edits to bots when a tool is renamed, deleted (None), given or taken."""
    edits: dict[Key, Any] = {}
    for name, bot in draft().section("bots").items():
        for field in TOOL_LISTS:
            before = listed(bot.get(field))
            after = [new if one == old else one for one in before if new or one != old]
            if field == "tools" and name in (gaining or ()) and new not in after:
                after.append(new)
            if field == "tools" and name in (losing or ()):
                after = [one for one in after if one != new]
            if after != before:
                edits["bots", name] = edits.get(("bots", name), bot) | {field: after}
    return edits
