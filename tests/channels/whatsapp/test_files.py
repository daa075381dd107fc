import pytest

from bot.channels import media
from bot.channels.base import FileTooLarge, OutboundMessage, ProviderError
from bot.conversation import outbox
from bot.conversation.state import Reply
from bot.store.db.message_content import MediaReference
from bot.store.messaging.files import File
from tests.support.stand_ins.fake_services import Answer, graph_error

PDF = File("../recibo 07.pdf", "application/pdf", b"%PDF-1.7\0\xff")
TOKEN = "Bearer test-graph-token"
sqlite_only = pytest.mark.parametrize("database_url", [None])


def send_file(talcual, file, caption):
    ana = talcual.customer()
    ana.say("saldo")
    talcual.world.route("/graph/.*/media", {"id": "M1"})
    talcual.world.route("/graph/.*/messages", {"messages": [{"id": "wamid.file"}]})
    conversation, channel = ana.conversation, talcual.services.channels()["main"]

    def post(db):
        bubble = OutboundMessage(caption, file=media.attach(db, conversation.id, file))
        outbox.post(db, conversation, channel, Reply(bubble), "eva")

    talcual.database.write(post)
    talcual.settle()
    return [request.json for request in talcual.world.hits("/messages")[1:]]


def test_a_file_is_uploaded_whole_and_sent_with_its_caption(talcual, world):
    (sent,) = send_file(talcual, PDF, "Tu recibo")
    assert sent["document"] == {"id": "M1", "caption": "Tu recibo", "filename": "recibo 07.pdf"}
    assert PDF.data in world.hits("/media")[0].body


@sqlite_only
def test_text_that_cannot_be_a_caption_follows_the_file(talcual):
    file, text = send_file(talcual, File("nota.mp3", "", b"ID3"), "Escucha")
    assert (file["audio"], text["text"]) == ({"id": "M1"}, {"body": "Escucha"})


@sqlite_only
def test_media_is_fetched_only_from_the_provider_and_only_up_to_the_limit(
    talcual, world, monkeypatch
):
    fetch = talcual.services.channels()["main"].fetch_media
    world.route("/graph/v26.0/77", {"url": f"{world.url}/blob"})
    world.route("/graph/v26.0/78", {"url": f"http://localhost:{world.port}/elsewhere"})
    world.route("/blob", Answer(b"\x89PNG"))
    assert fetch(MediaReference("77", "image/png")) == File("file.png", "image/png", b"\x89PNG")
    assert world.hits("/blob")[0].headers["Authorization"] == TOKEN
    with pytest.raises(ProviderError, match="Meta's hosts"):
        fetch(MediaReference("78"))
    assert not world.hits("/elsewhere")
    monkeypatch.setattr(media, "MAX_FILE_BYTES", 3)
    with pytest.raises(FileTooLarge):
        fetch(MediaReference("77"))


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://cdn.provider.test/a", True),
        ("http://cdn.provider.test/a", False),
        ("https://notprovider.test/a", False),
        ("https://cdn.provider.test.example/a", False),
        ("https://cdn.provider.test@other.example/a", False),
        ("https://other.example\\.provider.test/a", False),
    ],
)
def test_only_the_providers_hosts_are_trusted(url, trusted):
    assert media.is_providers(url, "https://api.test", "provider.test") is trusted


@sqlite_only
def test_check_names_the_number_or_the_trouble(talcual, world):
    channel = talcual.services.channels()["main"]
    world.route("/graph/v26.0/1.*1", {"verified_name": "Red", "display_phone_number": "+52 55"})
    assert channel.check() == "Red +52 55"
    world.first("1", graph_error(190, 401))
    with pytest.raises(ProviderError, match="190"):
        channel.check()
