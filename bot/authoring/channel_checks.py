"""Asks a channel's provider whether each credential is right, and whether webhooks will come."""

import base64
import functools
import hmac
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, urlencode

from bot.channels.base import Channel, ProviderError
from bot.definition.importing.schemas import Json, listed, mapping
from bot.definition.models.channels import TWILIO_WHATSAPP
from bot.outbound.client import Request
from bot.text.i18n import Text, phrase

SECONDS = 8
META_BAD_TOKEN = 190


class Finding(NamedTuple):
    field: str  # the setting that it is about, or `webhook`
    verdict: Literal["right", "wrong", "unknown"]
    message: Text


class _NoApi(ProviderError):
    """The address answered, but not as the provider does."""


def check(channel: Channel[Any], webhook: str) -> list[Finding]:
    """Changes nothing at the provider. A kind of channel with no credentials has no findings."""
    findings: list[Finding] = []
    try:
        if checker := CHECKERS.get(channel.settings.type):
            findings.extend(checker(channel, webhook))
    except _NoApi:
        advice = phrase(
            "This address does not answer as the provider's API. Correct it or clear it."
        )
        findings.append(Finding("api_url", "wrong", advice))
    except ProviderError as error:
        advice = phrase(
            "The provider could not be asked ({why}). Check the address, and try again.", why=error
        )
        findings.append(Finding("api_url", "wrong", advice))
    except ValueError:  # a character that no header can hold
        advice = phrase("A credential has a character that cannot be sent. Paste it again.")
        findings.append(Finding("webhook", "wrong", advice))
    return findings


def _get(channel: Channel[Any], path: str, authorization: str = "") -> tuple[bool, Json]:
    url = f"{channel.settings.api_url.rstrip('/')}/{path}"
    headers = {"Authorization": authorization} if authorization else {}
    status, answer = channel.exchange(Request("GET", url, headers, None, SECONDS))
    if status >= 500 or status == 429:
        raise ProviderError(f"HTTP {status}")
    return status == 200, answer


def _refused(field: str, why: object) -> Finding:
    advice = phrase("The provider refused it. Copy it again. It said: {why}", why=str(why)[:300])
    return Finding(field, "wrong", advice)


def _accepted(field: str, owner: object) -> Finding:
    return Finding(field, "right", phrase("Accepted, for {owner}.", owner=str(owner)[:200]))


def _delivery(registered: object, webhook: str) -> Finding:
    if str(registered).partition("?")[0].rstrip("/") == webhook:
        return Finding("webhook", "right", phrase("The provider sends messages to this address."))
    if not registered:
        advice = phrase("The provider has no webhook address. Publish, and give it this one.")
        return Finding("webhook", "wrong", advice)
    advice = phrase(
        "The provider sends messages to {address}. Give it this one.", address=str(registered)[:200]
    )
    return Finding("webhook", "wrong", advice)


def _not_asked() -> Finding:
    advice = phrase("The provider did not say where it sends messages. Write to the number to see.")
    return Finding("webhook", "unknown", advice)


def _whatsapp(channel: Channel[Any], webhook: str) -> Iterator[Finding]:
    settings = channel.settings

    def graph(path: str, token: str = settings.access_token, **query: str) -> tuple[bool, Json]:
        address = f"{settings.api_version}/{path}?{urlencode(query)}".rstrip("?")
        is_fine, answer = _get(channel, address, f"Bearer {token}")
        return is_fine, answer if is_fine else mapping(answer.get("error"))

    # An app may require the proof, so it goes first, and is left out only to find what is wrong.
    proof = hmac.digest(settings.app_secret.encode(), settings.access_token.encode(), "sha256")
    signed, fields = {"appsecret_proof": proof.hex()}, ("verified_name", "display_phone_number")
    is_fine, number = graph(settings.phone_number_id, fields=",".join(fields), **signed)
    is_secret_wrong = "appsecret_proof" in str(number.get("message"))
    if is_secret_wrong:
        signed = {}
        is_fine, number = graph(settings.phone_number_id, fields=",".join(fields))
    if not number.keys() & {*fields, "id", "message"}:
        raise _NoApi
    if is_fine:
        yield _accepted("access_token", " ".join(str(number[k]) for k in fields if k in number))
    elif "appsecret_proof" not in str(number.get("message")):
        is_token = number.get("code") == META_BAD_TOKEN
        yield _refused("access_token" if is_token else "phone_number_id", number.get("message"))
    if not is_fine:
        yield from [_app_secret(False)] if is_secret_wrong else []
        return
    app = str(graph("app", **signed)[1].get("id", ""))
    is_readable, subscriptions = False, mapping(None)
    if app.isdecimal() and not is_secret_wrong:
        is_readable, subscriptions = graph(f"{app}/subscriptions", f"{app}|{settings.app_secret}")
    if is_secret_wrong or subscriptions.get("code") == META_BAD_TOKEN:
        yield _app_secret(False)
    else:
        # A gateway that takes any proof has proved nothing.
        is_proved = is_readable or not graph(settings.phone_number_id, appsecret_proof="0" * 64)[0]
        yield _app_secret(is_proved or None)
        routes = graph(settings.phone_number_id, fields="webhook_configuration", **signed)[1]
        yield _app_subscription(
            subscriptions, mapping(routes.get("webhook_configuration")), webhook
        )
    yield _account_subscription(functools.partial(graph, **signed), settings, app)


def _app_secret(is_right: bool | None) -> Finding:
    if is_right is None:
        advice = phrase("The provider did not check it. Write to the number, and reload this page.")
        return Finding("app_secret", "unknown", advice)
    if is_right:
        return Finding("app_secret", "right", phrase("It is the secret of the token's app."))
    advice = phrase(
        "This is not the secret of the token's app, so every message would be refused. "
        "Copy it from App settings, Basic."
    )
    return Finding("app_secret", "wrong", advice)


def _account_subscription(
    graph: Callable[..., tuple[bool, Json]], settings: Any, app: str
) -> Finding:
    account = settings.business_account_id
    if not account:
        health = graph(settings.phone_number_id, fields="health_status")[1].get("health_status")
        entities = map(mapping, listed(mapping(health).get("entities")))
        account = next((one.get("id") for one in entities if one.get("entity_type") == "WABA"), "")
    if not account:
        advice = phrase("Fill this in to check that the app is subscribed to the account.")
        return Finding("business_account_id", "unknown", advice)
    is_fine, answer = graph(f"{quote(str(account), safe='')}/subscribed_apps")
    if not is_fine:
        return _refused("business_account_id", answer.get("message"))
    apps = [
        mapping(mapping(one).get("whatsapp_business_api_data"))
        for one in listed(answer.get("data"))
    ]
    if any(not app or str(one.get("id")) == app for one in apps):
        return Finding("webhook", "right", phrase("The app is subscribed to the account."))
    advice = phrase(
        "The app is not subscribed to the account, so no message will come. Subscribe it: "
        "POST /{account}/subscribed_apps.",
        account=account,
    )
    return Finding("webhook", "wrong", advice)


def _app_subscription(answer: Json, routes: Json, webhook: str) -> Finding:
    """The number's own address overrides the account's, and that one the app's."""
    override = routes.get("phone_number") or routes.get("whatsapp_business_account")
    if "data" not in answer:
        address = override or routes.get("application")
        return _delivery(address, webhook) if address else _not_asked()
    found = map(mapping, listed(answer["data"]))
    ours = next((one for one in found if one.get("object") == "whatsapp_business_account"), {})
    names = [mapping(one).get("name", one) for one in listed(ours.get("fields"))]
    if ours and ("messages" not in names or ours.get("active") is False):
        advice = phrase("In the app's webhook settings, subscribe to the field `messages`.")
        return Finding("webhook", "wrong", advice)
    return _delivery(ours and (override or ours.get("callback_url")), webhook)


def _twilio(channel: Channel[Any], webhook: str) -> Iterator[Finding]:
    settings = channel.settings
    pair = base64.b64encode(f"{settings.account_sid}:{settings.auth_token}".encode()).decode()
    path = f"2010-04-01/Accounts/{settings.account_sid}"
    is_fine, account = _get(channel, f"{path}.json", f"Basic {pair}")
    if not account.keys() & {"sid", "status", "friendly_name", "message"}:
        raise _NoApi
    if not is_fine or account.get("status", "active") != "active":
        yield _refused("auth_token", account.get("message") or account.get("status"))
        return
    yield _accepted("auth_token", account.get("friendly_name") or settings.account_sid)
    if settings.number.startswith(TWILIO_WHATSAPP) or not settings.number.startswith("+"):
        yield _not_asked()
        return
    query = urlencode({"PhoneNumber": settings.number})
    answer = _get(channel, f"{path}/IncomingPhoneNumbers.json?{query}", f"Basic {pair}")[1]
    if (numbers := answer.get("incoming_phone_numbers")) == []:
        advice = phrase("The account has no such number. Copy it from Twilio's console.")
        yield Finding("number", "wrong", advice)
    elif address := mapping(next(iter(listed(numbers)), None)).get("sms_url"):
        yield _delivery(address, webhook)
    else:
        yield _not_asked()  # a Messaging Service may hold the address


def _telegram(channel: Channel[Any], webhook: str) -> Iterator[Finding]:
    path = f"bot{quote(channel.settings.bot_token, safe=':')}"
    is_fine, answer = _get(channel, f"{path}/getMe")
    if "ok" not in answer:
        raise _NoApi
    if not is_fine:
        yield _refused("bot_token", answer.get("description"))
        return
    yield _accepted("bot_token", f"@{mapping(answer.get('result')).get('username')}")
    info = mapping(_get(channel, f"{path}/getWebhookInfo")[1].get("result"))
    yield _delivery(info["url"], webhook) if "url" in info else _not_asked()
    if info.get("pending_update_count") and (why := info.get("last_error_message")):
        advice = phrase("The provider cannot deliver its messages. It said: {why}", why=why)
        yield Finding("webhook", "wrong", advice)


CHECKERS = {"whatsapp": _whatsapp, "twilio": _twilio, "telegram": _telegram}
