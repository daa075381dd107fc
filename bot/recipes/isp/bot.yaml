# An internet provider: balance and payments, troubleshooting, promises to pay, and two teams.
secrets: [BILLING_TOKEN, COMPLAINTS_SECRET]

bots:
  soporte:
    locale: es_MX
    instructions: Atiendes a los clientes de Fibra Nube, un proveedor de internet.
    tools:
      - consultar_saldo
      - generar_referencia
      - prometer_pago
      - enviar_comprobante
      - aclarar_cobro
      - reportar_falla
      - cambiar_plan
    verify_with: [buscar_por_telefono, buscar_por_contrato, enviar_codigo]
    preapproved: [generar_referencia, enviar_codigo]
    hours:
      weekdays: 08:00-20:00
      sat: 09:00-14:00
    messages:
      greeting: ¡Hola! Soy el asistente de Fibra Nube. ¿En qué te ayudo?

teams:
  cobranza: {title: Cobranza, description: "Pagos, cobros y comprobantes."}
  tecnico: {title: Soporte técnico, description: Fallas del servicio y del módem.}

integrations:
  facturacion:
    base_url: http://127.0.0.1:8000/demo/billing
    headers: {Authorization: "Bearer {{BILLING_TOKEN}}"}

tools:
  buscar_por_telefono:
    description: Busca los contratos del teléfono que escribe.
    integration: facturacion
    request: {url: "/contracts?phone={{phone}}"}
    response_path: results
    choose: "{{id}} · {{address}}"
    grants: identified

  buscar_por_contrato:
    description: Busca un contrato por su número.
    integration: facturacion
    parameters:
      contrato:
        description: Número de contrato
        required: true
        pattern: "[0-9]{6}"
        ask: ¿Cuál es tu número de contrato? Son los 6 dígitos que aparecen en tu recibo.
    request: {url: "/contracts/{{contrato}}"}
    response_path: "{'id': id}"  # anybody can type a number, so it brings no name or address
    on_error:
      not_found: No encontré el contrato {{input.contrato}}.
    grants: identified

  enviar_codigo:
    description: Envía un código por SMS al teléfono registrado en el contrato.
    integration: facturacion
    request:
      method: POST
      url: "/contracts/{{customer.id}}/sms"
      body: {text: "Tu código de Fibra Nube es {{code}}. No lo compartas."}
    idempotent: true
    sends_code: true
    grants: verified

  consultar_saldo:
    title: Consultar saldo
    description: Dice cuánto debe el cliente y cuándo vence.
    when_not_to_use: El cliente quiere pagar.
    examples:
      - ¿Cuánto debo?
      - saldo
      - quiero saber mi saldo
      - cuál es mi adeudo
      - de cuánto es mi recibo de este mes
      - cuánto tengo que pagar
      - cuándo vence mi recibo
      - tengo algún saldo pendiente
      - estado de cuenta
      - me dices cuánto debo
      - me podrían decir mi saldo
      - quisiera consultar mi saldo
      - cuánto me toca pagar este mes
    integration: facturacion
    request: {url: "/contracts/{{customer.id}}/balance"}
    reply: |
      {% if amount | decimal > 0 %}
      {{customer.name ~ ', tu' if customer.name else 'Tu'}} saldo del contrato {{customer.id}} es de *{{amount | money('MXN')}}* y vence el {{due | date}}.
      {% else %}
      {{customer.name ~ ', tu' if customer.name else 'Tu'}} contrato {{customer.id}} está al corriente. No debes nada.
      {% endif %}
    direct: true
    for_agents: true

  generar_referencia:
    title: Referencia de pago
    description: Genera una referencia para pagar el saldo en tienda o banco.
    examples:
      - Quiero pagar
      - pagar
      - dame una referencia de pago
      - mándame la referencia
      - necesito la ficha para pagar
      - cómo puedo pagar
      - dónde pago mi recibo
      - quiero pagar mi internet
      - línea de captura para pagar
      - me pueden mandar los datos para pagar
      - quiero hacer mi pago
      - voy a pagar en el Oxxo, pásame la referencia
      - necesito una referencia para depositar
    integration: facturacion
    requires: consultar_saldo
    refuse:
      - when: consultar_saldo.amount | decimal <= 0
        reply: No tienes adeudo, así que no necesitas una referencia.
    request:
      method: POST
      url: "/contracts/{{customer.id}}/references"
      body: {amount: "{{consultar_saldo.amount}}"}
    idempotent: true
    reply:
      - "Paga *{{amount | money('MXN')}}* del contrato {{customer.id}} en tienda o banco con esta referencia:"
      - "{{reference}}"  # alone in its bubble, so that it is easy to copy
    direct: true
    for_agents: true

  cambiar_plan:
    title: Cambiar de plan
    description: Cambia el plan de internet contratado.
    examples:
      - Quiero cambiar de plan
      - cambiar mi plan
      - quiero más velocidad
      - subir de plan
      - bajar mi plan
      - me interesa otro paquete
      - cámbiame al plan Fibra 500
      - quiero contratar más megas
      - me gustaría cambiarme de paquete
      - cómo le hago para cambiar mi plan
      - quiero un plan más barato
      - necesito un plan más rápido
      - puedo aumentar mis megas
    integration: facturacion
    verification: verified
    parameters:
      plan:
        description: Plan nuevo
        required: true
        enum: [Fibra 100, Fibra 300, Fibra 500]
        ask: ¿A qué plan quieres cambiarte?
    request:
      method: PUT
      url: "/contracts/{{customer.id}}/plan"
    idempotent: true
    confirm: ¿Cambio tu contrato {{customer.id}} al plan *{{plan}}*?
    reply: Listo. Ya tienes {{plan}}, por {{price | money('MXN')}} al mes.
    direct: true
    for_agents: true

  reportar_falla:
    title: Reportar una falla
    description: Busca la causa de una falla del servicio, y abre un ticket si hace falta.
    examples:
      - Quiero reportar una falla
      - no tengo internet
      - se fue el internet
      - el internet está muy lento
      - no funciona mi conexión
      - el módem tiene una luz roja
      - levantar un reporte
      - se cae la señal a cada rato
      - estoy sin internet desde ayer
      - no sirve el wifi
      - no me conecta el internet
      - me quedé sin servicio
      - tengo problemas con mi conexión
    integration: facturacion
    request: {url: "/contracts/{{customer.id}}/line"}
    next:
      - {when: outage, tool: falla_general, with: {hasta: "{{outage.until}}"}}
      - {when: suspended, tool: suspendido}
      - {tool: revisar_modem}

  # The branches of `reportar_falla`. They are not in the bot's `tools`, so nobody can skip to one.

  falla_general:
    parameters: {hasta: {required: true}}
    reply: Hay una falla en tu zona y ya la atendemos. El servicio vuelve hacia las {{input.hasta | date('HH:mm')}}.
    direct: true

  suspendido:
    reply:
      text: Tu servicio está suspendido por un adeudo. Se reactiva al pagar, o con una promesa de pago.
      buttons:
        - {title: Pagar ahora, tool: generar_referencia}
        - {title: Promesa de pago, tool: prometer_pago}
        - {title: Ya pagué, tool: enviar_comprobante}

  revisar_modem:
    parameters:
      luz:
        description: Luz del módem
        required: true
        enum: [Verde, Roja, Apagada]
        ask: Tu línea se ve bien desde aquí. ¿Cómo está la luz de internet del módem?
    next:
      - {when: input.luz == 'Roja', tool: abrir_ticket}
      - {tool: reiniciar_modem}

  reiniciar_modem:
    parameters:
      funciona:
        description: Funciona tras reiniciar
        type: boolean
        required: true
        ask: Desconecta el módem 10 segundos, conéctalo y espera 2 minutos. ¿Ya tienes internet?
    next:
      - {when: input.funciona, tool: resuelto}
      - {tool: pasar_a_tecnico}

  resuelto:
    reply: ¡Qué bien! Si vuelve a fallar, escríbeme.
    direct: true

  pasar_a_tecnico:
    title: Sin internet tras reiniciar el módem
    reply: Te paso con Soporte técnico, que te responderá por aquí.
    handoff: tecnico

  abrir_ticket:
    title: Abrir un reporte
    integration: facturacion
    parameters:
      detalle:
        description: La falla, en palabras del cliente
        required: true
        ask: Cuéntame qué está pasando y desde cuándo.
    request:
      method: POST
      url: "/contracts/{{customer.id}}/tickets"
    idempotent: true
    confirm: "¿Abro este reporte para {{customer.address | default('el contrato ' ~ customer.id)}}?\n«{{detalle}}»"
    reply: Abrí el reporte *{{ticket}}*. Un técnico te contactará en menos de {{hours}} horas.
    direct: true
    for_agents: true

  prometer_pago:
    title: Promesa de pago
    description: Registra el día en que el cliente pagará, dentro de los próximos 15.
    examples:
      - Quiero hacer una promesa de pago
      - promesa de pago
      - necesito una prórroga
      - me dan unos días más para pagar
      - puedo pagar después
      - pago en la quincena
      - no me corten, pago la otra semana
      - ahorita no tengo, me esperan
      - me comprometo a pagar el viernes
      - necesito más tiempo para pagar
      - les pago el lunes
      - puedo pagar más tarde
    integration: facturacion
    requires: consultar_saldo
    refuse:
      - when: consultar_saldo.amount | decimal <= 0
        reply: No tienes adeudo, así que no necesitas una promesa de pago.
    parameters:
      fecha: {description: Fecha de pago, type: date, required: true, min: 0, max: 15, ask: "¿Qué día vas a pagar?"}
    request:
      method: POST
      url: "/contracts/{{customer.id}}/promises"
      body: {date: "{{fecha}}", amount: "{{consultar_saldo.amount}}"}
    idempotent: true
    confirm: ¿Anoto que pagarás *{{consultar_saldo.amount | money('MXN')}}* del contrato {{customer.id}} el *{{fecha | date}}*?
    reply:
      text: Anotado. Tu servicio sigue activo hasta el {{input.fecha | date}}.
      buttons: {title: Referencia de pago, tool: generar_referencia}
    for_agents: true

  enviar_comprobante:
    title: Enviar comprobante
    description: Recibe el comprobante de un pago, para que Cobranza lo revise.
    examples:
      - Ya pagué
      - comprobante
      - te mando mi comprobante
      - aquí está el comprobante de pago
      - ya hice el pago
      - ya deposité
      - ya hice la transferencia
      - quiero reportar mi pago
      - pagué y no se refleja
      - a dónde mando el ticket del Oxxo
      - les envío la foto de mi pago
    verification: identified
    parameters:
      comprobante:
        description: Comprobante
        type: file
        accept: [image, pdf]
        max_mb: 5
        required: true
        ask: Mándame una foto o el PDF de tu comprobante.
    reply: Gracias. Cobranza revisará tu comprobante y te responderá por aquí.
    handoff: cobranza

  aclarar_cobro:
    title: Aclarar un cobro
    description: Pasa a Cobranza una duda o queja sobre un cobro.
    examples:
      - Me cobraron de más
      - aclaración
      - me cobraron doble
      - no reconozco un cargo
      - mi recibo está mal
      - por qué subió mi mensualidad
      - quiero aclarar un cobro
      - tengo un cargo que no es mío
      - me están cobrando algo que no contraté
      - no estoy de acuerdo con el cobro
      - quiero que me regresen un cobro indebido
    parameters:
      cobro: {description: El cobro, required: true, ask: "¿Qué cobro quieres aclarar?"}
    reply: Te paso con Cobranza, que te responderá por aquí.
    handoff: cobranza

  # What the provider sends.

  por_cobrar:
    integration: facturacion
    request: {url: /collections}
    response_path: contracts

  adeudo:
    integration: facturacion
    parameters: {contrato: {required: true}}
    request: {url: "/contracts/{{contrato}}/balance"}

  recordar_pago:
    title: Recordatorio de pago
    requires: adeudo
    refuse: {when: adeudo.amount | decimal <= 0, reply: No tienes adeudo.}
    reply:
      - text: Tu contrato {{input.contrato}} debe {{adeudo.amount | money('MXN')}}, que vence el {{adeudo.due | date}}.
        buttons: &answers
          - {title: Pagar ahora, tool: generar_referencia}
          - {title: Promesa de pago, tool: prometer_pago}
          - {title: Ya pagué, tool: enviar_comprobante}
      - template: recordatorio_pago  # goes instead, once WhatsApp's 24 hours are over
        values: ["{{input.contrato}}", "{{adeudo.amount | money('MXN')}}", "{{adeudo.due | date}}"]
        buttons: *answers

  # A complaint from the provider's own form. This alone needs a model.

  clasificar_queja:
    uses: model.task
    parameters: {texto: {required: true}}
    auto_parameters:
      prompt: "Clasifica esta queja, y abre una incidencia si es urgente: {{texto}}"
      tools: [crear_incidencia]
      returns: {area: {enum: [cobros, red]}, urgente: {type: boolean}}
    next: {tool: archivar_queja, with: {area: "{{area}}", texto: "{{input.texto}}"}}

  crear_incidencia:
    description: Abre una incidencia urgente para los técnicos.
    integration: facturacion
    parameters: {resumen: {required: true}}
    request: {method: POST, url: /incidents}
    idempotent: true

  archivar_queja:
    integration: facturacion
    parameters: {area: {required: true}, texto: {required: true}}
    request: {method: POST, url: /complaints}
    idempotent: true

triggers:
  queja:  # POST /triggers/queja
    type: webhook
    secret: "{{COMPLAINTS_SECRET}}"
    id: "{{body.id}}"
    tool: clasificar_queja
    with: {texto: "{{body.text}}"}
  cobranza:
    type: schedule
    cron: "0 10 * * 1"
    each: por_cobrar
    tool: recordar_pago
    phone: "{{item.phone}}"
    with: {contrato: "{{item.id}}"}
