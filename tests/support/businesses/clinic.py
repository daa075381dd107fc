"""A clinic: doctors and slots from live lists, a family's appointments, and a few payments."""

DEFINITION = """
bots:
  soporte:
    tools: [agendar, confirmar, anular, horarios, abonar, reembolso, alta, promesa, revisar]
    preapproved: [confirmar, abonar, alta]
    verify_with: [paciente]
tools:
  paciente:
    request: {url: "http://WORLD/clinic/patient?phone={{phone}}"}
    grants: identified
  doctor:
    request: {url: "http://WORLD/clinic/doctors"}
    choose: {label: "{{name}}", ask: "¿Con quién?"}
  hora:
    requires: doctor
    parameters: {dia: {type: date, required: true, description: Día, ask: "¿Qué día?"}}
    request: {url: "http://WORLD/clinic/slots?doctor={{doctor.id}}&day={{dia}}"}
    choose: "{{hour}}"
    on_error: {not_found: No hay horarios ese día.}
  agendar:
    title: Agendar una cita
    examples: [quiero una cita, agendar cita, necesito una consulta, sacar cita con el doctor, me das una cita]
    requires: hora
    request:
      method: POST
      url: "http://WORLD/clinic/bookings"
      body: {customer_id: "{{customer.id}}", doctor_id: "{{doctor.id}}", day: "{{dia}}", hour: "{{hora.hour}}"}
    on_error: {"409": Ese horario se acaba de ocupar.}
    reply: "Cita con {{doctor.name}} a las {{hora.hour}}."
    direct: true
  cita:
    request: {url: "http://WORLD/clinic/patients/{{customer.id}}/appointments"}
    choose: "{{who}} · {{what}}"
  confirmar:
    title: Confirmar una cita
    examples: [confirmar mi cita, confirmar la cita, confirmo asistencia, allí estaré]
    requires: cita
    request: {method: POST, url: "http://WORLD/clinic/appointments/{{cita.id}}/confirmation"}
    reply: "Confirmada la cita de {{cita.who}}."
    direct: true
  anular:
    title: Cancelar una cita
    examples: [cancelar mi cita, no voy a poder ir, anular la cita]
    requires: cita
    request: {method: POST, url: "http://WORLD/clinic/appointments/{{cita.id}}/cancellation"}
    confirm: "¿Cancelo la cita de {{cita.who}}?"
    reply: Cita cancelada.
    direct: true
  horarios:
    title: Horario de atención
    examples: [a qué hora abren, horario de atención, cuál es su horario]
    reply: Abrimos de 9 a 18.
    direct: true
  abonar:
    title: Abonar
    examples: [quiero abonar, hacer un abono, abonar 100]
    parameters: {monto: {type: number, required: true, description: Monto}}
    request: {method: POST, url: "http://WORLD/clinic/patients/{{customer.id}}/payments"}
    reply: "Abono {{folio}}."
    direct: true
  reembolso:
    title: Pedir un reembolso
    examples: [quiero un reembolso, devuélvanme mi dinero, solicitar el reembolso]
    request: {method: POST, url: "http://WORLD/clinic/patients/{{customer.id}}/refunds"}
    approval: agent
    reply: "Reembolso {{folio}}."
    direct: true
  alta:
    title: Registrar mi empresa
    examples: [registrar mi empresa]
    parameters:
      cargo: {required: true, ask: "¿Cuál es tu cargo?"}
      urgencia: {required: true, ask: "¿Urgencia?"}
      producto: {required: true, ask: "¿Producto?"}
    request: {method: POST, url: "http://WORLD/clinic/companies"}
    reply: Registrada.
    direct: true
  promesa:
    title: Promesa de pago
    examples: [promesa de pago, pago después]
    parameters: {fecha_de_pago: {type: date, required: true}}
    request: {method: POST, url: "http://WORLD/clinic/patients/{{customer.id}}/promises"}
    reply: Anotado.
    direct: true
  revisar:
    title: Revisar el aparato
    examples: [revisar el aparato]
    parameters: {roja: {type: boolean, required: true, ask: "¿La luz está roja?"}}
    request: {url: "http://WORLD/clinic/device"}
    reply: "Roja: {{roja}}."
    direct: true
"""
LUIS, ANA = "Dr. Luis Pérez", "Dra. Ana Gómez"
HOURS = {"1": ["09:00", "11:00", "16:00"], "2": ["10:30", "17:00"]}
MONDAY = "2027-01-04"  # on Sundays there are no slots


def serve_clinic(world):
    def slots(request):
        is_sunday = request.query["day"] in ("2027-01-03", "2027-01-10")
        return [] if is_sunday else [{"hour": hour} for hour in HOURS[request.query["doctor"]]]

    family = [
        {"id": 71, "who": "Marta", "what": "Limpieza"},
        {"id": 72, "who": "Diego", "what": "Brackets"},
    ]
    world.route("/clinic/.*", lambda request: {"folio": f"F-{len(writes(world))}", **request.query})
    world.route("/clinic/patient", {"id": 88})
    world.route("/clinic/doctors", [{"id": 1, "name": LUIS}, {"id": 2, "name": ANA}])
    world.route("/clinic/slots", slots)
    world.route("/clinic/patients/88/appointments", family)


def writes(world):
    """The end of each write's path, with its body."""
    posts = [one for one in world.seen if one.method == "POST" and one.path.startswith("/clinic")]
    return [(one.path.removeprefix("/clinic/"), one.json if one.body else None) for one in posts]
