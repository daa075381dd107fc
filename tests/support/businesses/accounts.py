"""A business whose customers are found by phone or contract, and verified by PIN or by code."""

PINS = {"004417": "7382915", "007310": "5510274", "007311": "9047763"}
ANA, BRUNO = "525500000101", "525500000102"
PHONES = {ANA: ["004417"], BRUNO: ["007310", "007311"]}
DEFINITION = """
bots:
  soporte:
    tools: [deuda, pago, papeles, mudanza, por_contrato]
    preapproved: [pago, codigo]
    verify_with: [por_telefono, por_contrato, %s]
tools:
  por_telefono:
    request: {url: "http://WORLD/accounts?phone={{phone}}"}
    response_path: results
    choose: "Casa {{id}}"
    grants: identified
  por_contrato:
    examples: [usar el contrato]
    parameters:
      contrato: {required: true, pattern: "00[0-9]{4}", ask: "¿Contrato?"}
    request: {url: "http://WORLD/accounts/{{contrato}}"}
    reply: "Hola, {{id}}."
    direct: true
    grants: identified
  nip:
    parameters:
      nip: {required: true, sensitive: true, pattern: "[0-9]{7}", ask: "¿NIP?"}
    request: {method: POST, url: "http://WORLD/accounts/{{customer.id}}/nip"}
    effect: read
    error_when: not valid
    grants: verified
  codigo:
    request: {method: POST, url: "http://WORLD/accounts/{{customer.id}}/sms", body: {code: "{{code}}"}}
    sends_code: true
    grants: verified
  deuda:
    examples: [saldo]
    request: {url: "http://WORLD/accounts/{{customer.id}}/debt"}
    reply: "Deuda de {{id}}."
    direct: true
  pago:
    examples: [mándame la referencia]
    request: {method: POST, url: "http://WORLD/accounts/{{customer.id}}/reference"}
    reply: "Referencia de {{id}}."
    direct: true
  papeles:
    examples: [mis papeles]
    verification: verified
    request: {url: "http://WORLD/accounts/{{customer.id}}/private"}
    reply: "Papeles de {{id}}."
    direct: true
  mudanza:
    examples: [me mudo]
    requires: por_contrato
    verification: verified
    request: {method: POST, url: "http://WORLD/accounts/{{por_contrato.id}}/private"}
    reply: "Mudanza de {{id}}."
    direct: true
"""


def account_of(request):
    return request.path.split("/")[2]


def serve_accounts(world):
    def by_phone(request):
        return {"results": [{"id": one} for one in PHONES.get(request.query["phone"], [])]}

    def check_pin(request):
        return {"valid": request.json["nip"] == PINS[account_of(request)]}

    world.route("/accounts", by_phone)
    world.route("/accounts/.+", lambda r: {"id": account_of(r)} if account_of(r) in PINS else 404)
    world.route("/accounts/.+/nip", check_pin)


def last_code(world):
    return world.hits("/sms")[-1].json["code"]


def other_than(code, by=1):
    return f"{(int(code) + by) % 10**6:06}"
