"""An agent at the inbox of a `Deployment`, doing what its page's script would."""

import html
import re

from bot import clock
from bot.conversation import assignment
from tests.support.users.console import logged_in


def text_in(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Agent:
    def __init__(self, talcual, name="eva", role="agent"):
        self.talcual, self.http = talcual, logged_in(talcual, role, name)

    def look(self, **query):
        self.talcual.app.extensions["apps"].named("console").extensions["inbox"].values.clear()
        answer = self.http.get("/inbox/live", query_string=query)
        assert answer.status_code == 200
        return answer.json

    def listed(self, **query):
        return list(map(int, re.findall(r'data-open="(\d+)"', self.look(**query)["parts"]["list"])))

    def sees(self, customer, part="thread"):
        return text_in(self.look(open=customer.conversation.id)["parts"][part])

    def post(self, customer, path, **fields):
        return self.http.post(f"/inbox/{customer.conversation.id}/{path}", data=fields)

    def do(self, customer, path, **fields):
        """Returns the texts that the customer got."""
        before = len(customer.heard)
        answer = self.post(customer, path, **fields)
        assert answer.status_code == 204, answer.text
        self.talcual.settle()
        return customer.heard[before:]

    def run(self, customer, tool, **values):
        return self.do(customer, f"tools/{tool}", **{f"input.{k}": v for k, v in values.items()})

    def card(self, customer, move, **fields):
        """The arguments of `do` or `post` that answer the last run's card as it is now."""
        run = self.talcual.rows("messages", kind="run", conversation_id=customer.conversation.id)[
            -1
        ]
        return {
            "customer": customer,
            "path": f"runs/{run.id}",
            "turn": run.turn_id or "",
            "move": move,
            **fields,
        }

    def answer(self, customer, move, **fields):
        return self.do(**self.card(customer, move, **fields))


TEAMS = """
teams:
  cobranza: {title: Cobranza, members: [Eva, luz], hours: {weekdays: 09:00-14:00}}
  tecnico: {title: Soporte técnico, members: "leo, max", auto_assign: true, max_unanswered: 2}
"""


def handed_to(talcual, team, name="Ana", collected=None, **who):
    """A new customer, who has asked for their balance and now waits for this team."""
    customer = talcual.customer(**who)
    message = customer.message("saldo")
    message["contacts"][0]["profile"]["name"] = name
    talcual.deliver(message)
    talcual.settle()
    talcual.database.write(
        assignment.hand_off, customer.conversation.id, "tool", clock.now(), team, collected
    )
    return customer
