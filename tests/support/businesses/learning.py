"""Customers whose words the sample bot's examples do not cover, and a worker that learns."""

import itertools

from bot.learning import checks, labelling, training
from bot.nlu.router.router import router_of

OPENINGS = ("a cómo anda", "revisa", "infórmame", "chécame", "me urge conocer", "actualízame")
ENDINGS = ("vecino", "joven", "ahorita", "de volada")


def wordings(subject):
    return [f"{a} {subject} {b}" for b, a in itertools.product(ENDINGS, OPENINGS)]


TAB, WEATHER = wordings("la cuentita pendiente"), wordings("el pronóstico del clima")
UNSEEN = "oye revisa cómo anda mi cuentita pendiente"


def serve(talcual, texts, tool=None):
    """Each text comes from a new customer, and the model picks `tool`. Returns the customers."""
    customers = [talcual.customer() for _ in texts]
    for text in texts:
        talcual.world.script[text] = (tool, {}) if tool else "No sé de eso."
    talcual.deliver(*(one.message(text) for one, text in zip(customers, texts, strict=True)))
    talcual.settle()
    return customers


def learn(talcual):
    """Does what the workers' periodic tasks would."""
    while labelling.collect(talcual.services):
        pass
    checks.check_sample(talcual.services)
    training.train_due(talcual.services)
    training.take_up(talcual.services)


def routed(talcual, text, *least):
    router = router_of(talcual.services.catalog.live(), "soporte")
    router.wait()
    return match.tool if (match := router.route(text, *least)) else None


def labels(talcual):
    texts = {row.id: row.text for row in talcual.rows("messages")}
    return [(texts[one.message_id], one.source, one.tool) for one in talcual.rows("router_labels")]
