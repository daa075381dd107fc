"""Each kind of channel's settings."""

import re
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from bot.definition.models.fields import BaseUrl, Name, OneOrMore, Part, matching
from bot.text import phones
from bot.text.i18n import phrase

TWILIO_WHATSAPP = "whatsapp:"
LONGEST_SHORT_CODE = 6


class ChannelSettings(Part):
    CREDENTIALS: ClassVar[tuple[str, ...]] = ()

    type: str
    bot: Name
    messages_per_second: int = Field(80, ge=1)

    @property
    def account(self) -> str:
        """What tells this channel's events from others' behind the same webhook."""
        return ""


class WhatsAppSettings(ChannelSettings):
    CREDENTIALS = ("access_token", "app_secret", "verify_token")

    type: Literal["whatsapp"]
    phone_number_id: Annotated[
        str,
        matching(
            r"[0-9]+", phrase("Copy the phone number ID, all digits, from Meta's API Setup page.")
        ),
    ]
    access_token: str = Field(min_length=1)
    app_secret: str = Field(min_length=1)
    verify_token: str = Field(min_length=1)
    api_url: BaseUrl = "https://graph.facebook.com"
    api_version: Annotated[str, matching(r"v\d+\.\d+", phrase("Write it like v26.0."))] = "v26.0"
    messaging_account_id: str | None = None
    """Only if the token reaches several messaging accounts on this number."""
    business_account_id: Annotated[str, matching(r"[0-9]+", phrase("It is all digits."))] | None = (
        None
    )
    """The WhatsApp Business account's ID, with which the inbox lists its approved templates."""
    test_number: bool = False
    """Meta's test numbers want Mexican and Argentine numbers without their mobile digit."""

    @property
    def account(self) -> str:
        return self.phone_number_id


def _twilio_number(text: str) -> str:
    found = re.fullmatch(r"(whatsapp:)?\+?([1-9][0-9]{3,14})", re.sub(r"[ ()-]", "", text.lower()))
    if not found:
        raise ValueError(phrase("Write it as +5215550001111 for SMS, or whatsapp:+5215550001111."))
    return (found[1] or "") + ("+" if len(found[2]) > LONGEST_SHORT_CODE else "") + found[2]


def twilio_account(number: str) -> str:
    kind = TWILIO_WHATSAPP if number.startswith(TWILIO_WHATSAPP) else ""
    return kind + phones.normalised(number)


class TwilioSettings(ChannelSettings):
    CREDENTIALS = ("auth_token", "signing_key")

    type: Literal["twilio"]
    account_sid: Annotated[
        str,
        matching(
            r"AC\w+", phrase("Copy the Account SID, which starts with AC, from Twilio's console.")
        ),
    ]
    auth_token: str = Field(min_length=1)
    number: Annotated[str, AfterValidator(_twilio_number)]
    """+5215550001111 for SMS, or whatsapp:+5215550001111."""
    public_url: BaseUrl
    """Where Twilio reaches talcual, without /webhooks. Signatures are checked against it."""
    signing_key: str | None = None
    """The shared key's secret, if webhooks are signed with one instead of the auth token."""
    templates: dict[
        str, Annotated[str, matching(r"HX\w+", phrase("A Content SID starts with HX."))]
    ] = {}
    """The Content SID of each template that a reply names."""
    api_url: BaseUrl = "https://api.twilio.com"

    @property
    def account(self) -> str:
        return twilio_account(self.number)


class TelegramSettings(ChannelSettings):
    CREDENTIALS = ("bot_token", "secret_token")

    type: Literal["telegram"]
    bot_token: str = Field(min_length=1)
    secret_token: str | None = None
    """What Telegram sends with each update. By default, one derived from the bot's token."""
    api_url: BaseUrl = "https://api.telegram.org"
    messages_per_second: int = Field(30, ge=1)


def _origin(text: str) -> str:
    """Returns a site's address as browsers write its origin, without any path."""
    try:
        parts = urlsplit(text.strip() if "://" in text else f"https://{text.strip()}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        usual_port = {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        host = ""
    if not re.fullmatch(r"(\*\.(?=[^.]+\.))?[a-z0-9][a-z0-9.-]*", host) or "@" in parts.netloc:
        raise ValueError(
            phrase(
                "Write a site's address, such as https://www.example.com or https://*.example.com."
            )
        )
    return f"{parts.scheme}://{host}" + ("" if port in (None, usual_port) else f":{port}")


def _apart(sites: Any) -> Any:
    """Several may be typed on one line."""
    lines = sites if isinstance(sites, list) else [sites]
    if not all(isinstance(line, str) for line in lines):
        return sites
    if not (each := re.findall(r"[^\s,;]+", " ".join(lines))):
        raise ValueError(phrase("List at least one site, such as https://www.example.com."))
    return each


class WebSettings(ChannelSettings):
    CREDENTIALS = ("portal_secret",)

    type: Literal["web"]
    sites: Annotated[OneOrMore[Annotated[str, AfterValidator(_origin)]], BeforeValidator(_apart)]
    """The sites that may show the chat, such as https://www.example.com."""
    title: str = Field("Chat", min_length=1, max_length=60)
    color: Annotated[
        str, matching(r"#[0-9a-fA-F]{6}", phrase('Write a colour like "#0b6b58", in quotes.'))
    ] = "#0b6b58"
    portal_secret: str | None = None
    """What a portal signs its users' tokens with: 32 or more random characters."""
    messages_per_visitor: int = Field(20, ge=1)
    """In a minute."""
    chats_per_address: int = Field(20, ge=1)
    """The anonymous chats that one IP address may start in a day."""
    accounts_per_address: int = Field(10, ge=1)
    """The different accounts that one IP address may reach by typing in a day."""
    strikes_per_address: int = Field(15, ge=1)
    """One IP address's wrong guesses, and codes sent and not typed, in an hour."""
    model_calls_per_visitor: int = Field(40, ge=0)
    """In a day."""
    anonymous_model_calls: int = Field(1000, ge=0)
    """In a day, for all anonymous visitors together."""
    messages_per_second: int = Field(1000, ge=1)


AnyChannel = Annotated[
    WhatsAppSettings | TwilioSettings | TelegramSettings | WebSettings, Field(discriminator="type")
]
