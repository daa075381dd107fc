"""The web process. It stores and reads; it calls no tool and no model."""

import gc
import logging

from flask import Flask

from bot.conversation.services import Services
from bot.web import health, webhooks
from config.logs import configure_logging
from config.settings import load_settings

MAX_BODY_BYTES = 4_000_000

log = logging.getLogger(__name__)


def create_app() -> Flask:
    """For a real process, set up from the environment."""
    settings = load_settings()
    configure_logging(settings.log_level)
    services = Services(settings)
    _ = services.wakeup
    app = build_app(services)
    health.keep_beating(services)
    gc.freeze()
    return app


def build_app(services: Services) -> Flask:
    app = Flask("bot.web", static_folder="static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.extensions["services"] = services
    app.register_blueprint(webhooks.blueprint(services))
    app.register_blueprint(health.blueprint(services))

    def unavailable(error: Exception) -> tuple[str, int]:
        log.error("the database is unreachable", exc_info=error)
        return "The database is unreachable. Try again.\n", 503

    for kind in services.database.errors:
        app.register_error_handler(kind, unavailable)
    return app
