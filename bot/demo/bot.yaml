# The bot of Fibra Nube, an invented internet provider. `talcual demo` runs it.
secrets: [DEMO_BILLING_TOKEN]

bots:
  soporte:
    locale: es_MX
    instructions: Atiendes a los clientes de Fibra Nube, un proveedor de internet.
    tools: [consultar_saldo, generar_referencia, cambiar_plan, reportar_falla]
    verify_with: [buscar_por_telefono, buscar_por_contrato, enviar_codigo]
    preapproved: [generar_referencia, enviar_codigo]
    hours:
      weekdays: 08:00-20:00
      sat: 09:00-14:00
    messages:
      greeting: ¡Hola! Soy el asistente de Fibra Nube. ¿En qué te ayudo?

integrations:
  facturacion:
    base_url: http://127.0.0.1:8000/demo/billing
    headers: {Authorization: "Bearer {{DEMO_BILLING_TOKEN}}"}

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
    examples:  # about thirty, as customers type them: short and long, and in different words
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
      - cuál es el monto de mi factura
      - de cuánto me llegó el recibo
      - hasta cuándo tengo para pagar
      - cuál es mi fecha límite de pago
      - quiero checar si debo algo
      - estoy al corriente con mis pagos
      - cuánto es mi deuda
      - necesito saber cuánto se debe del internet
      - en cuánto salió mi mensualidad
      - cuánto ando debiendo
      - quiero saber si tengo adeudos
      - para cuándo se vence mi pago
      - cuál es el total a pagar
      - cuánto es del internet este mes
      - de a cómo me toca
      - ya salió mi recibo
      - cuál es el importe de mi recibo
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
      - a qué cuenta hago la transferencia
      - genérame la ficha de pago
      - quiero liquidar mi adeudo
      - cómo le hago para pagar la mensualidad
      - pásame el código de barras para pagar en tienda
      - me gustaría pagar mi factura
      - cuáles son las formas de pago
      - ocupo la referencia del Oxxo
      - me pasas el número de cuenta para depositar
      - dónde puedo ir a pagar
      - quiero pagar lo que debo
      - cómo hago el pago
      - necesito pagar el recibo
      - se puede pagar por transferencia
      - perdí mi referencia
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
      - quisiera mejorar mi plan
      - quiero pasarme a un paquete más chico
      - me pueden subir la velocidad
      - solicitar un cambio de plan
      - quiero reducir mi paquete
      - se puede bajar el plan
      - quiero subirle la velocidad a mi internet
      - hay forma de pasarme a un plan más económico
      - me quiero cambiar a Fibra 300
      - necesito más megas
      - quisiera un paquete con más velocidad
      - cambio de paquete
      - quiero menos megas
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
    description: Abre un ticket por una falla del servicio.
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
      - el internet va y viene
      - no cargan las páginas
      - el módem no prende
      - necesito que venga un técnico
      - mi internet está fallando
      - no hay señal en mi casa
      - quiero reportar que no tengo servicio
      - llevo dos días sin internet
      - el wifi anda lentísimo
      - mi módem parpadea en rojo
      - se me va la señal
      - manden un técnico
      - se cayó el internet otra vez
      - la conexión falla mucho
      - no agarra el wifi
    integration: facturacion
    parameters:
      detalle:
        description: La falla, en palabras del cliente
        required: true
        ask: Cuéntame qué está pasando y desde cuándo.
    request:
      method: POST
      url: "/contracts/{{customer.id}}/tickets"
    confirm: "¿Abro este reporte para {{customer.address | default('el contrato ' ~ customer.id)}}?\n«{{detalle}}»"
    reply: Abrí el reporte *{{ticket}}*. Un técnico te contactará en menos de {{hours}} horas.
    direct: true
    for_agents: true
