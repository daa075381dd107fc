# The demo bot's own tests: `talcual test bot/demo/conversations.yaml`.
definition: bot.yaml
phone: "+52 55 0000 0101"
now: 2027-01-04 10:00  # a Monday

api:
  - request: GET /contracts?phone=525500000101
    body: {results: [{id: "004417", name: Ana, address: Av. Sonora 120}]}
  - request: GET /contracts?phone=525500000102
    body:
      results:
        - {id: "007310", name: Bruno, address: Calle Olmo 8}
        - {id: "007311", name: Bruno, address: "Local 14, Centro"}
  - {request: GET /contracts, body: {results: []}}
  - {request: GET /contracts/004417, body: {id: "004417", name: Ana, address: Av. Sonora 120}}
  - {request: GET /contracts/*, status: 404}
  - {request: GET /contracts/004417/balance, body: {amount: 1249.50, due: 2027-01-13}}
  - {request: GET /contracts/007310/balance, body: {amount: 549.00, due: 2027-01-13}}
  - {request: GET /contracts/007311/balance, body: {amount: 0.00, due: 2027-01-13}}
  - {request: POST /references, body: {reference: 93004417000000000042, amount: 1249.50}}
  - {request: POST /sms, body: {sent: true}}
  - {request: PUT /plan, body: {plan: Fibra 500, price: "749.50"}}
  - {request: POST /tickets, body: {ticket: T-501, hours: 4}}

conversations:
  - name: A greeting gets the menu, and a button the balance
    steps:
      - say: Buenos días
        reply: ¡Hola! Soy el asistente de Fibra Nube. ¿En qué te ayudo?
        options: [Consultar saldo, Referencia de pago, Cambiar de plan, Reportar una falla, Hablar con alguien]
      - tap: Consultar saldo
        reply: Ana, tu saldo del contrato 004417 es de *$1,249.50* y vence el 13 de enero de 2027.
        calls: [GET /contracts, GET /contracts/004417/balance]

  - name: Chat spelling needs no model
    steps:
      - {say: "ola, kuanto devo??", contains: "$1,249.50"}

  - name: An unknown phone is asked for its contract
    phone: "+52 55 0000 0199"
    steps:
      - {say: saldo, contains: ¿Cuál es tu número de contrato?}
      - {say: "999999", contains: [No encontré el contrato 999999., ¿Cuál es tu número de contrato?]}
      - say: es el 004417
        reply: Tu saldo del contrato 004417 es de *$1,249.50* y vence el 13 de enero de 2027.
      - say: no tengo internet
      - {say: Se cortó un cable, reply: "¿Abro este reporte para el contrato 004417?\n«Se cortó un cable»"}

  - name: A hidden phone that gives its contract at once is not asked for it
    phone: null
    steps:
      - say: [mándame la referencia, contrato 004417]
        reply:
          - "Paga *$1,249.50* del contrato 004417 en tienda o banco con esta referencia:"
          - "93004417000000000042"

  - name: Several contracts, one of them with no debt
    phone: "+52 55 0000 0102"
    steps:
      - say: ¿Cuánto debo?
        options: [007310 · Calle Olmo 8, "007311 · Local 14, Centro"]
      - say: el del centro
        reply: Bruno, tu contrato 007311 está al corriente. No debes nada.
      - say: quiero pagar
        reply: No tienes adeudo, así que no necesitas una referencia.
        calls: GET /contracts/007311/balance
      - say: otro contrato
      - {tap: 007310 · Calle Olmo 8, contains: ["007310", "$549.00"]}

  - name: The payment reference has its own bubble
    steps:
      - say: Quiero pagar
        reply:
          - "Paga *$1,249.50* del contrato 004417 en tienda o banco con esta referencia:"
          - "93004417000000000042"
        calls:
          - GET /contracts
          - GET /balance
          - {request: POST /contracts/004417/references, body: {amount: 1249.50}}

  - name: A refusal to pay makes no reference
    steps:
      - {say: no quiero pagar, calls: []}

  - name: A plan change needs a code and a confirmation
    steps:
      - say: Quiero cambiar de plan
        contains: código de 6 dígitos
        calls: [GET /contracts, POST /contracts/004417/sms]
      - {code: wrong, contains: no es correcto, calls: []}
      - {code: right, options: [Fibra 100, Fibra 300, Fibra 500]}
      - tap: Fibra 500
        reply: ¿Cambio tu contrato 004417 al plan *Fibra 500*?
        calls: []
      - tap: Confirmar
        reply: Listo. Ya tienes Fibra 500, por $749.50 al mes.
        calls: {request: PUT /contracts/004417/plan, body: {plan: Fibra 500}}

  - name: A code that comes too late changes nothing
    steps:
      - say: Quiero cambiar de plan
      - wait_minutes: 11
      - {code: right, contains: ya no está vigente, calls: []}
      - {say: otra vez, contains: Te enviamos un código}

  - name: An outage becomes a ticket
    steps:
      - {say: no tengo internet, reply: Cuéntame qué está pasando y desde cuándo.}
      - say: La luz LOS parpadea desde anoche
        reply: "¿Abro este reporte para Av. Sonora 120?\n«La luz LOS parpadea desde anoche»"
      - say: sí
        reply: Abrí el reporte *T-501*. Un técnico te contactará en menos de 4 horas.
        calls: {request: POST /tickets, body: {detalle: La luz LOS parpadea desde anoche}}

  - name: A ticket with no answer goes to a person, and is not sent twice
    api: {request: POST /tickets, timeout: true}
    steps:
      - say: [Quiero reportar una falla, Se cortó un cable en la calle]
      - {tap: Confirmar, contains: No la repitas, calls: POST /tickets, handoff: true}

  - name: A billing outage is retried
    api: {request: GET /balance, status: 503, times: 2}
    steps:
      - say: saldo
        contains: "$1,249.50"
        calls: [GET /contracts, GET /balance, GET /balance, GET /balance]

  - name: Asking for a person silences the bot
    steps:
      - say: quiero hablar con un asesor
        reply: Te comunico con una persona, que te responderá por aquí.
        handoff: true
      - {say: saldo, reply: []}

  - name: Outside hours, the customer hears when somebody will answer
    now: 2027-01-09 15:00
    steps:
      - {say: asesor, contains: "lunes, 11 de enero de 2027, 08:00", handoff: true}
