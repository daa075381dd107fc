"""An OAuth provider's stand-in: consent with PKCE, tokens that expire, refresh tokens that rotate."""

import base64
import hashlib
import secrets
import threading
import time
from urllib.parse import parse_qsl, urlencode

from tests.support.stand_ins.fake_services import Answer

CLIENT_SECRET = "test-client-secret-77"
LIFETIME = 3600


class Provider:
    def __init__(self, world):
        self.user = "ana"  # who is logged in at the consent page
        self.grants = []
        self.codes, self.access, self.refresh = {}, {}, {}
        self._lock = threading.Lock()
        world.route(r".*/(authorize|auth)", self.consent)
        world.route(r".*/token", self.token)

    def consent(self, request):
        asked = request.query
        if (asked["response_type"], asked["code_challenge_method"]) != ("code", "S256"):
            return 400
        self.codes[code := secrets.token_hex(8)] = (self.user, asked)
        back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
        return Answer(b"", 302, {"Location": back})

    def token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        basic = base64.b64decode(request.headers.get("Authorization", " ").split(" ")[1]).decode()
        if CLIENT_SECRET not in (form.get("client_secret"), basic.partition(":")[2]):
            return Answer({"error": "invalid_client", "error_description": basic}, 401)
        with self._lock:
            self.grants.append(form["grant_type"])
            if not (user := self._user(form)):
                return Answer({"error": "invalid_grant"}, 400)
            tokens = {"access_token": f"at-{secrets.token_hex(12)}", "token_type": "Bearer"}
            self.access[tokens["access_token"]] = (user, time.time() + LIFETIME)
            if form["grant_type"] != "client_credentials":
                tokens["refresh_token"] = f"rt-{secrets.token_hex(12)}"
                self.refresh[tokens["refresh_token"]] = user
        # Salesforce does not say when a token ends.
        return tokens if "/services/" in request.path else tokens | {"expires_in": LIFETIME}

    def _user(self, form):
        if form["grant_type"] == "client_credentials":
            return "integration"
        if form["grant_type"] == "refresh_token":
            return self.refresh.pop(form["refresh_token"], None)
        user, asked = self.codes.pop(form["code"], (None, {}))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = (base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"])
        return user if proof == (asked.get("code_challenge"), asked.get("redirect_uri")) else None

    def bearer(self, request):
        """Whose live token the request carries."""
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        user, until = self.access.get(token, (None, 0))
        return user if until > time.time() else None
