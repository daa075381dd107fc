"""Adding an integration's credentials to a request, at the last moment so that none is stored."""

import base64
from dataclasses import replace

from bot.definition.auth import Auth
from bot.definition.catalog import Release
from bot.definition.steps import Step
from bot.definition.templates import template
from bot.outbound.client import Request
from bot.tools import escaping
from bot.tools.caller import Caller


class NoCredentials(Exception):
    """The request was not sent. The message holds no secret."""


class NotConnected(NoCredentials):
    """Somebody has to press Connect."""


def credential(release: Release, source: str | None) -> str:
    return template(source or "").text(release.secrets)


class Authorizer:
    def __init__(self, caller: Caller, step: Step, auth: Auth) -> None:
        self._caller, self._step, self.auth = caller, step, auth
        self.used: list[str] = []  # to be redacted from the answer

    def __call__(self, request: Request, renew: bool = False) -> Request:
        auth, release = self.auth, self._caller.release
        header = "Authorization"
        if auth.is_oauth:
            secret = self._token(self.used[-1] if renew else None)
            value = f"Bearer {secret}"
        elif auth.type == "basic":
            pair = f"{credential(release, auth.username)}:{credential(release, auth.password)}"
            secret = base64.b64encode(pair.encode()).decode()
            value = f"Basic {secret}"
        else:
            header = auth.header
            secret = value = credential(release, auth.key)
            if header.lower() == "authorization" and " " not in secret:
                value = f"Bearer {secret}"
        self.used.append(secret)
        if auth.type == "api_key" and auth.query:
            return replace(request, url=escaping.with_pair(request.url, auth.query, secret))
        return replace(request, headers={**request.headers, header: escaping.header([value]) or ""})

    def _token(self, rejected: str | None) -> str:
        from bot.tools.oauth import Connection

        caller, name = self._caller, self._step.tool.integration or ""
        database = caller.journal.lease.database
        return Connection(
            caller.release, name, caller.person, database, caller.vault, caller.client
        ).token(rejected)
