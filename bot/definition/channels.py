"""Each kind of channel's settings."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from bot.definition.fields import BaseUrl, Name, Part, matching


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
        matching(r"[0-9]+", "Copy the phone number ID, all digits, from Meta's API Setup page."),
    ]
    access_token: str = Field(min_length=1)
    app_secret: str = Field(min_length=1)
    verify_token: str = Field(min_length=1)
    api_url: BaseUrl = "https://graph.facebook.com"
    api_version: Annotated[str, matching(r"v\d+\.\d+", "Write it like v26.0.")] = "v26.0"
    messaging_account_id: str | None = None
    """Only if the token reaches several messaging accounts on this number."""
    business_account_id: Annotated[str, matching(r"[0-9]+", "It is all digits.")] | None = None
    """The WhatsApp Business account's ID, with which the inbox lists its approved templates."""
    test_number: bool = False
    """Meta's test numbers want Mexican and Argentine numbers without their mobile digit."""

    @property
    def account(self) -> str:
        return self.phone_number_id


AnyChannel = Annotated[WhatsAppSettings, Field(discriminator="type")]
