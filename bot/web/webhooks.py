"""`/webhooks/<channel>`: verify, store, and only then answer 200."""

from flask import Blueprint, Response, request

from bot.channels.base import Delivery
from bot.conversation import intake
from bot.conversation.services import Services


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("webhooks", __name__)

    @routes.route("/webhooks/<name>", methods=["GET", "POST"])
    def webhook(name: str) -> Response:
        channel = services.channels().get(name)
        if channel is None:
            return _plain("There is no such channel.\n", 404)
        if request.method != "POST":
            challenge = channel.handshake(request.args)
            return _plain("Wrong verify token.\n", 403) if challenge is None else _plain(challenge)
        delivery = Delivery(
            request.query_string.decode("latin-1"), request.headers, request.get_data()
        )
        if not channel.is_authentic(delivery):
            return _plain("Wrong signature.\n", 403)
        intake.receive(services, channel, delivery)
        return _plain("")

    return routes


def _plain(text: str, status: int = 200) -> Response:
    return Response(text, status, content_type="text/plain; charset=utf-8")
