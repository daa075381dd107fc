# A shop: products with pictures, a cart, a payment link, order status and returns.
secrets: [SHOP_TOKEN, SHOP_WEBHOOK_SECRET]

bots:
  tienda:
    locale: es_MX
    instructions: Atiendes a los clientes de Casa Barro, una tienda de cerámica.
    tools: [productos, ver_carrito, comprar, estado_del_pedido, devolver]
    preapproved: [agregar, vaciar, recibir_carrito]
    on_order: recibir_carrito
    messages:
      greeting: ¡Hola! Soy el asistente de Casa Barro. ¿En qué te ayudo?

integrations:
  tienda:
    base_url: http://127.0.0.1:8000/demo/shop
    headers: {Authorization: "Bearer {{SHOP_TOKEN}}"}

tools:
  # What a customer asks for.

  productos:
    title: Ver productos
    description: Muestra los productos, con foto y precio.
    examples:
      - ¿Qué venden?
      - catálogo
      - quiero ver los productos
      - qué tienen disponible
      - mándame fotos de lo que tienen
      - me pasas los precios
      - cuánto cuestan las tazas
      - tienen platos
      - quiero comprar algo
      - me interesa un florero
      - muéstrame el catálogo
      - quiero hacer un pedido
    integration: tienda
    request: {url: /products}
    reply:
      each: products
      file: /products/{{item.id}}/picture
      name: "{{item.id}}"
      text: "*{{item.name}}* · {{item.price | money}}{{'' if item.stock else ' · Agotado'}}"
      buttons: {title: Agregar, tool: agregar, with: {producto: "{{item.id}}"}, when: item.stock}

  ver_carrito:
    title: Mi carrito
    description: Muestra lo que hay en el carrito y su total.
    examples:
      - Ver mi carrito
      - carrito
      - qué llevo
      - cuánto llevo
      - qué tengo en el carrito
      - cuál es mi total
      - cuánto va a ser
      - muéstrame lo que agregué
      - quiero revisar mi carrito
      - cuánto es por todo
    integration: tienda
    request: {url: "/customers/{{phone}}/cart"}
    reply: &cart
      text: |
        {% for line in lines %}{{line.quantity}} × {{line.name}}: {{line.amount | money}}
        {% endfor %}{{'Total: *' ~ total | money ~ '*' if lines else 'Tu carrito está vacío.'}}
      buttons:
        - {title: Pagar, tool: comprar, when: lines}
        - {title: Ver productos, tool: productos}
        - {title: Vaciar carrito, tool: vaciar, when: lines}

  comprar:
    title: Pagar mi compra
    description: Hace el pedido con lo que hay en el carrito y da el enlace de pago.
    examples:
      - Quiero pagar
      - pagar
      - finalizar compra
      - cómo pago
      - mándame el link de pago
      - ya quiero pagar mi carrito
      - cerrar mi compra
      - dónde pago
      - proceder al pago
      - puedo pagar con tarjeta
      - listo, cóbrame
    integration: tienda
    requires: ver_carrito
    refuse: {when: not ver_carrito.lines, reply: Tu carrito está vacío. Escribe «catálogo» para ver los productos.}
    parameters:
      entrega:
        description: Dirección de entrega
        type: location
        required: true
        ask: ¿A dónde lo enviamos? Escribe la dirección o comparte tu ubicación.
    request:
      method: POST
      url: /customers/{{phone}}/orders
      # With the total, the shop can refuse a cart that changed after the card was shown.
      body: {total: "{{ver_carrito.total}}", delivery: "{{entrega}}"}
    idempotent: true
    confirm: |
      ¿Hago este pedido por *{{ver_carrito.total | money}}*?
      {% for line in ver_carrito.lines %}{{line.quantity}} × {{line.name}}
      {% endfor %}
    on_error: {"409": Tu carrito cambió. Escribe «pagar» para ver el nuevo total.}
    reply:
      text: Tu pedido *{{number}}* por {{total | money}} está apartado. Sale en cuanto lo pagues.
      buttons: {title: Pagar en línea, url: "{{payment_url}}"}

  estado_del_pedido:
    title: Mi pedido
    description: Dice cómo va un pedido.
    examples:
      - ¿Dónde está mi pedido?
      - mi pedido
      - estado de mi pedido
      - cuándo llega mi paquete
      - ya enviaron mi compra
      - no me ha llegado el pedido
      - quiero rastrear mi envío
      - me pasas el número de guía
      - cómo va mi orden
      - ya salió mi paquete
      - cuánto falta para que llegue
    requires: pedido
    reply:
      text: >-
        Tu pedido *{{pedido.number}}*
        {{ {'unpaid': 'espera tu pago', 'shipped': 'va en camino', 'delivered': 'ya fue entregado'}[pedido.status] }}.
      buttons:
        - {title: Pagar en línea, url: "{{pedido.payment_url}}", when: pedido.status == 'unpaid'}
        - {title: Rastrear, url: "{{pedido.tracking_url}}", when: pedido.status == 'shipped'}
    for_agents: true

  devolver:
    title: Hacer una devolución
    description: Pide la devolución de un pedido entregado, con una foto.
    examples:
      - Quiero hacer una devolución
      - devolución
      - quiero devolver un producto
      - me llegó roto
      - la taza llegó quebrada
      - me mandaron otra cosa
      - quiero mi reembolso
      - el producto vino dañado
      - cómo regreso mi compra
      - no me gustó y lo quiero regresar
      - llegó con un defecto
    integration: tienda
    requires: entregado
    parameters:
      motivo:
        description: Motivo
        required: true
        enum: [Llegó dañado, No es lo que pedí, Ya no lo quiero]
        ask: ¿Por qué lo devuelves?
      foto:
        description: Foto
        type: file
        accept: image
        max_mb: 5
        required: true
        ask: Mándame una foto del producto.
    request:
      method: POST
      url: /customers/{{phone}}/orders/{{entregado.number}}/returns
      form: {reason: "{{motivo}}", photo: "{{foto}}"}
    idempotent: true
    confirm: ¿Pido la devolución del pedido *{{entregado.number}}*?
    reply: Tu devolución es la *{{number}}*. Pasaremos a recogerlo en 2 días hábiles.
    direct: true

  # Live lists to pick from.

  pedido:
    integration: tienda
    request: {url: "/customers/{{phone}}/orders"}
    response_path: orders
    choose: &order {label: "{{number}} · {{placed | date('d MMM')}}", ask: "¿Cuál pedido?"}
    on_error: {not_found: No encontré pedidos con este teléfono.}

  entregado:
    integration: tienda
    request: {url: "/customers/{{phone}}/orders"}
    response_path: orders | selectattr('status', 'eq', 'delivered') | list
    choose: *order
    on_error: {not_found: No tienes pedidos entregados que se puedan devolver.}

  # What buttons and WhatsApp's own cart lead to.

  agregar:
    title: Agregar al carrito
    integration: tienda
    parameters:
      producto: {required: true}
      cantidad: {description: Cantidad, type: integer, required: true, min: 1, max: 20, ask: "¿Cuántas piezas quieres?"}
    request:
      method: PUT
      url: /customers/{{phone}}/cart/{{producto}}
      body: {quantity: "{{cantidad}}"}
    idempotent: true
    on_error: {"409": "Solo nos quedan {{stock}}."}
    reply: *cart

  vaciar:
    title: Vaciar el carrito
    integration: tienda
    request: {method: DELETE, url: "/customers/{{phone}}/cart"}
    idempotent: true
    reply: *cart

  recibir_carrito:
    title: Usar este carrito
    integration: tienda
    parameters:
      product_items: {description: Productos, type: list, items: {type: object}, required: true}
    request: {method: PUT, url: "/customers/{{phone}}/cart"}
    idempotent: true
    next: {tool: comprar}

  # What the shop sends.

  avisar_envio:
    title: Aviso de envío
    parameters: {numero: {required: true}, guia: {required: true}}
    reply:
      - text: Tu pedido {{input.numero}} ya va en camino.
        buttons: &track {title: Rastrear, url: "https://envios.example/guia/{{input.guia}}"}
      - template: pedido_enviado  # goes instead, once WhatsApp's 24 hours are over
        values: ["{{input.numero}}"]
        buttons: *track

triggers:
  pedido_enviado:  # POST /triggers/pedido_enviado
    type: webhook
    secret: "{{SHOP_WEBHOOK_SECRET}}"
    id: "{{body.id}}"
    when: body.status == 'shipped'
    tool: avisar_envio
    phone: "{{body.customer.phone}}"
    with: {numero: "{{body.number}}", guia: "{{body.tracking}}"}
