import pytest

from tests.support.users import channel_drivers
from tests.support.users.console import key_headers

TOOLS = """
tools:
  pago_recibido:
    parameters: {monto: {type: number, required: true}}
    reply:
      - "Recibimos ${{input.monto}}."
      - {template: pago_recibido, values: ["{{input.monto}}"]}
  facturar:
    integration: api
    parameters: {cuenta: {required: true}, pin: {sensitive: true}}
    request: {method: POST, url: /invoices}
"""
SCOPES = ("chat", "conversations:read", "conversations:write", "tools")
NAMED = ("pago_recibido", "facturar", "cancelar", "contrato", "saldo", "retirada")


class Script:
    """Calls the API with a key. After a POST, the workers do what is due."""

    def __init__(self, talcual, scopes=SCOPES, **key):
        self.talcual, self.key = talcual, key_headers(talcual, *scopes, **{"tools": NAMED} | key)

    def get(self, path):
        return self.talcual.http.get("/api/v1" + path.removeprefix("/api/v1"), headers=self.key)

    def post(self, path, body=None, once=None, **options):
        headers = self.key | ({"Idempotency-Key": once} if once else {})
        options = options or {"json": body or {}}
        response = self.talcual.http.post(f"/api/v1{path}?wait=0", headers=headers, **options)
        self.talcual.settle()
        return response

    def run(self, tool, customer=None, once=None, **parameters):
        placed = self.post(
            f"/tools/{tool}/run", {"parameters": parameters, "customer": customer}, once
        )
        assert placed.status_code in (200, 202), placed.json
        return self.get(f"/runs/{placed.json['id']}").json


@pytest.fixture
def definition(world):
    channel_drivers.serve_providers(world)
    world.route("/api/invoices", {"folio": 93000012345678901234})
    return channel_drivers.CHANNELS + TOOLS


@pytest.fixture
def talcual(deploy, definition):
    return deploy(definition)


@pytest.fixture
def script():
    return Script


@pytest.fixture
def api(talcual):
    return Script(talcual)
