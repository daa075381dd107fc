secrets: [GRAPH_TOKEN, APP_SECRET, VERIFY_TOKEN, API_TOKEN]

channels:
  main:
    type: whatsapp
    bot: soporte
    phone_number_id: "100000000000001"
    access_token: "{{GRAPH_TOKEN}}"
    app_secret: "{{APP_SECRET}}"
    verify_token: "{{VERIFY_TOKEN}}"
    api_url: http://WORLD/graph
    messages_per_second: 1000

bots:
  soporte:
    instructions: Atiendes a los clientes de un proveedor de internet.
    tools: [saldo, referencia, ticket, cancelar, plan, contrato]
    preapproved: [referencia, ticket]
    verify_with: [pin_correcto]

integrations:
  api:
    base_url: http://WORLD/api
    headers: {Authorization: "Bearer {{API_TOKEN}}"}

tools:
  cliente:
    integration: api
    request: {url: "/customers?phone={{phone}}"}
    response_path: results.0
    grants: identified

  pin_correcto:
    integration: api
    requires: cliente
    parameters:
      pin: {required: true, sensitive: true, pattern: "[0-9]{6}", ask: "¿Cuál es tu PIN?"}
    request: {method: POST, url: "/customers/{{cliente.id}}/pin"}
    effect: read
    error_when: not valid
    grants: verified

  saldo:
    title: Consultar saldo
    examples: ["¿Cuánto debo?", saldo]
    integration: api
    requires: cliente
    request: {url: "/customers/{{cliente.id}}/balance"}
    reply: "{{cliente.name}}, debes {{amount | money('MXN')}}."
    direct: true
    for_agents: true

  referencia:
    title: Referencia de pago
    examples: [quiero pagar, mándame la referencia]
    integration: api
    requires: saldo
    request:
      method: POST
      url: "/customers/{{cliente.id}}/references"
      body: {amount: "{{saldo.amount}}"}
    idempotent: true
    reply: "Tu referencia es {{reference}}."
    direct: true
    for_agents: true

  ticket:
    title: Reportar una falla
    examples: [quiero reportar una falla]
    integration: api
    requires: cliente
    parameters:
      detalle: {required: true, description: La falla, ask: "¿Qué pasa?"}
    request: {method: POST, url: "/customers/{{cliente.id}}/tickets"}
    reply: "Ticket {{folio}} abierto."
    direct: true
    for_agents: true

  cancelar:
    title: Cancelar el servicio
    examples: [quiero cancelar el servicio]
    integration: api
    requires: cliente
    request: {method: POST, url: "/customers/{{cliente.id}}/cancellation"}
    reply: "Servicio cancelado. Folio {{folio}}."
    direct: true

  plan:
    title: Ver plan
    integration: api
    requires: cliente
    request: {url: "/customers/{{cliente.id}}/plan"}
    reply: "Plan {{name}} por ${{price}}."

  contrato:
    title: Ver contrato
    examples: [quiero ver mi contrato]
    integration: api
    requires: cliente
    verification: verified
    request: {url: "/customers/{{cliente.id}}/contract"}
    reply: "Contrato de {{owner}}."
    direct: true
    for_agents: true
