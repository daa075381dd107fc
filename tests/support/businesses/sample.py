"""The business that most tests talk to: its definition and its API."""

import functools
from decimal import Decimal
from pathlib import Path

from bot.definition.models import yaml_io

NUMBER_ID = "100000000000001"
PIN = "738291"
SECRETS = {
    "GRAPH_TOKEN": "test-graph-token",
    "APP_SECRET": "test-app-secret",
    "VERIFY_TOKEN": "test-verify-token",
    "API_TOKEN": "test-api-token-9f3c",
}
BALANCE = "Ana, debes $1,249.50."
# Changes after which `contrato` leaves it to `verify_with` to find the customer.
BY_CUSTOMER = """
bots: {soporte: {verify_with: [cliente, por_numero]}}
tools:
  cliente: {response_path: results, choose: "{{id}}"}
  por_numero:
    integration: api
    parameters: {numero: {required: true, ask: "¿Tu número?"}}
    request: {url: "/contracts/{{numero}}"}
    grants: identified
  contrato: {requires: null, request: {url: "/customers/{{customer.id}}/contract"}}
"""


def document(world, changes=""):
    """sample.yaml, with the YAML in `changes` merged over it. `null` removes a key."""
    base = Path(__file__).with_suffix(".yaml").read_text()
    return _at(world.url, _merged(_parsed(base), _parsed(changes) or {}))


@functools.cache
def _parsed(text):
    return yaml_io.Document(text).data


def _at(url, data):
    """A copy, with the world's address in it."""
    if isinstance(data, dict):
        return {key: _at(url, value) for key, value in data.items()}
    if isinstance(data, list):
        return [_at(url, value) for value in data]
    return data.replace("http://WORLD", url) if isinstance(data, str) else data


def _merged(base, changes):
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    merged = base | {key: _merged(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not None}


def serve_api(world):
    def customers(request):
        return {"results": [{"id": f"C{request.query['phone']}", "name": "Ana"}]}

    def ticket(request):
        return {"folio": f"T-{500 + len(world.hits('/tickets'))}"}

    world.route("/api/customers", customers)
    world.route("/api/customers/[^/]+/balance", {"amount": Decimal("1249.50")})
    world.route("/api/customers/[^/]+/references", {"reference": 93000012345678901234})
    world.route("/api/customers/[^/]+/tickets", ticket)
    world.route("/api/customers/[^/]+/cancellation", {"folio": "B-77"})
    world.route("/api/customers/[^/]+/plan", {"name": "Fibra 300", "price": "549.00"})
    world.route("/api/customers/[^/]+/pin", lambda request: {"valid": request.json == {"pin": PIN}})
    world.route("/api/customers/[^/]+/contract", lambda r: {"owner": r.path.split("/")[3]})
