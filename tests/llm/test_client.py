"""Which model is asked, how, and for how long."""

import contextlib
import inspect
import socket
import threading
import time
from typing import get_args

import pytest
from openai.types import audio_model, image_model
from openai.types.shared import chat_model, reasoning_effort

from bot.llm import media
from bot.llm.client import ModelFailed
from bot.store.messaging.files import File
from bot.tools.protocols import MediaFailed
from config.settings import Settings
from tests.support.stand_ins.fake_services import completion

sqlite_only = pytest.mark.parametrize("database_url", [None])
HELLO = [{"role": "user", "content": "hola"}]
PICTURE, SOUND = File("a.png", "image/png", b"png"), File("a.ogg", "audio/ogg", b"ogg")


def media_of(talcual):
    return media.Media(talcual.settings, talcual.services.model, talcual.services.limiter)


@pytest.mark.parametrize(
    ("setting", "module"),
    [
        ("openai_model", chat_model),
        ("openai_transcription_model", audio_model),
        ("openai_image_model", image_model),
    ],
)
def test_the_sdk_lists_each_default_model_and_does_not_deprecate_it(setting, module):
    listed, _, deprecated = inspect.getsource(module).partition("Deprecated values:")
    name = f'"{Settings.model_fields[setting].default}"'
    assert deprecated, "the SDK now marks deprecated models in another way"
    assert name in listed and name not in deprecated


def test_every_effort_that_the_sdk_knows_can_be_set():
    for effort in get_args(get_args(reasoning_effort.ReasoningEffort)[0]):
        settings = Settings(_env_file=None, openai_reasoning_effort=effort.upper())
        assert settings.chat_options["reasoning_effort"] == effort


@sqlite_only
@pytest.mark.parametrize(
    ("settings", "effort"),
    [
        ({}, "none"),
        ({"openai_model": "llama"}, "not sent"),
        ({"openai_model": "gpt-5.6-luna", "openai_reasoning_effort": "none"}, "none"),
    ],
)
def test_the_effort_is_sent_if_set_or_if_the_default_model_needs_it(
    deploy, world, settings, effort
):
    talcual = deploy(model=True, **settings)
    world.route(".*/completions", completion("Hola."))
    talcual.services.model.ask(HELLO, [])
    media_of(talcual).describe(PICTURE)
    sent = [one.json.get("reasoning_effort", "not sent") for one in world.hits("/completions")]
    assert sent == [effort, effort]


@pytest.fixture
def dripping():
    """A provider's URL, and an event set if its client hangs up while the headers drip."""
    hung_up = threading.Event()

    def drip():
        with server.accept()[0] as connection:
            try:
                connection.sendall(b"HTTP/1.1 200 OK\r\nX-Padding: ")
                for _ in range(300):
                    connection.sendall(b"a")
                    time.sleep(0.05)
            except OSError:
                hung_up.set()

    with contextlib.closing(socket.create_server(("127.0.0.1", 0))) as server:
        threading.Thread(target=drip, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}", hung_up


@sqlite_only
@pytest.mark.parametrize(
    "call",
    [
        lambda talcual: talcual.services.model.ask(HELLO, []),
        lambda talcual: media_of(talcual).transcribe(SOUND),
        lambda talcual: media_of(talcual).describe(PICTURE),
        lambda talcual: media_of(talcual).draw("un gato", "1024x1024"),
    ],
    ids=["chat", "sound", "picture", "drawing"],
)
def test_a_provider_that_drips_its_headers_is_cut_off(deploy, dripping, monkeypatch, call):
    url, hung_up = dripping
    monkeypatch.setattr(media, "READ_SECONDS", 2)
    monkeypatch.setattr(media, "DRAW_SECONDS", 2)
    talcual = deploy(model=True, openai_base_url=url, model_timeout_s=2)
    with pytest.raises((ModelFailed, MediaFailed), match="no answer in time"):
        call(talcual)
    assert hung_up.wait(10)


@sqlite_only
def test_a_real_worker_cuts_it_off_too_and_answers_the_customer(serve, dripping, monkeypatch):
    url, hung_up = dripping
    monkeypatch.setattr(
        "tests.support.running.server.OURS", ("OPENAI_", "DATABASE_URL", "REDIS_URL")
    )
    monkeypatch.setenv("TALCUAL_MODEL_TIMEOUT_S", "2")
    server = serve(model=True, openai_base_url=url)
    assert server.customer().say("cuéntame algo de las jirafas")
    assert hung_up.wait(10)
