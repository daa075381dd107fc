import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from tests.support.stand_ins.fake_services import Answer

PAGE = (Path(__file__).parents[2] / "docs" / "journeys.md").read_text("utf-8")
pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def ana(deploy, world):
    """Talks to a bot that has all of the page's examples."""
    examples = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    tools = "".join(example.partition("tools:\n")[2] for example in examples)
    bot = "bots: {soporte: {tools: [clases, reportar, horario], on_order: comprar}}\ntools:\n"
    return deploy(bot + tools.replace("https://gym.example", "http://WORLD")).customer()


def test_the_first_example_goes_as_the_page_says(ana, world):
    world.route("/classes", {"classes": [{"id": 4, "name": "Box", "hour": "7:00", "free": True}]})
    world.route("/members/.*/bookings", {"name": "Box", "owes": True})
    assert ana.say("qué clases hay") == ["Box, 7:00"]
    assert ana.tap("Inscribirme") == ["¿Qué día?"]
    ana.say("mañana")
    assert ana.say("sí")[0].startswith("Listo: Box")
    assert world.hits("/bookings")[0].json["clase"] == "4"
    assert ana.conversation.status == "waiting"


def test_a_file_that_does_not_apply_is_left_out_of_the_form(ana, world):
    world.route("/incidents", Answer({}, 201))
    for words in ("reportar un accidente", "a las 5", "En la entrada", "no"):
        ana.say(words)
    assert ana.say("sí") == ["Recibido."]
    sent = dict(parse_qsl(world.hits("/incidents")[0].body.decode(), keep_blank_values=True))
    assert sent == {"danos": "false", "time": "17:00", "place": "En la entrada"}
