# yaml-language-server: $schema=talcual.schema.json
#
# This works as it is: `talcual apply bot.yaml`, then `talcual chat`.
# Uncomment the rest to add your own API and a WhatsApp number.

# secrets: [API_TOKEN, WHATSAPP_TOKEN, WHATSAPP_APP_SECRET, WHATSAPP_VERIFY_TOKEN]

# channels:
#   main:
#     type: whatsapp
#     bot: soporte
#     phone_number_id: "100000000000001"
#     access_token: "{{WHATSAPP_TOKEN}}"
#     app_secret: "{{WHATSAPP_APP_SECRET}}"
#     verify_token: "{{WHATSAPP_VERIFY_TOKEN}}"

bots:
  soporte:
    locale: es_MX
    instructions: Atiendes a los clientes de mi negocio.
    tools: [horario]  # add consultar_saldo here too

tools:
  horario:
    title: Horario
    description: Dice a qué hora atendemos.
    examples: ["¿A qué hora abren?", cuál es su horario, hasta qué hora atienden]
    reply: Atendemos de lunes a viernes, de 9:00 a 18:00.
    direct: true

#   buscar_cliente:
#     request:
#       url: "https://api.example.com/customers?phone={{phone}}"
#       headers: {Authorization: "Bearer {{API_TOKEN}}"}
#     response_path: results.0
#     grants: identified

#   consultar_saldo:
#     title: Consultar saldo
#     description: Dice cuánto debe el cliente.
#     examples: ["¿Cuánto debo?", quiero saber mi saldo, estado de cuenta]
#     requires: buscar_cliente
#     request:
#       url: "https://api.example.com/customers/{{buscar_cliente.id}}/balance"
#       headers: {Authorization: "Bearer {{API_TOKEN}}"}
#     reply: "{{buscar_cliente.name}}, debes {{amount | money('MXN')}}."
#     direct: true
