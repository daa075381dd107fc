# A clinic: book, move and cancel appointments, with reminders that have buttons.
secrets: [CLINIC_TOKEN]

bots:
  clinica:
    locale: es_MX
    instructions: Atiendes a los pacientes de Clínica Arce. No das consejos médicos.
    tools: [agendar, mis_citas, cambiar, anular]
    preapproved: [confirmar_cita]
    hours: {weekdays: 08:00-20:00, sat: 09:00-14:00}
    messages:
      greeting: ¡Hola! Soy el asistente de Clínica Arce. ¿En qué te ayudo?

integrations:
  agenda:
    base_url: http://127.0.0.1:8000/demo/clinic
    headers: {Authorization: "Bearer {{CLINIC_TOKEN}}"}

tools:
  # What a patient asks for.

  agendar:
    title: Agendar una cita
    description: Reserva una cita nueva.
    when_not_to_use: El paciente ya tiene la cita y quiere cambiarla.
    examples:
      - Quiero agendar una cita
      - agendar
      - quiero una cita
      - necesito una consulta
      - sacar cita
      - me pueden dar una cita para mi hijo
      - quiero hacer una cita con el doctor
      - tienen lugar para consulta
      - qué horarios tienen disponibles
      - quisiera reservar una consulta
      - necesito ver a la pediatra
      - quiero una cita con la doctora
      - hay citas disponibles
      - quiero programar otra cita
    integration: agenda
    requires: horario
    parameters:
      paciente: {description: Paciente, required: true, ask: "¿A nombre de quién es la cita?"}
    request:
      method: POST
      url: /patients/{{phone}}/appointments
      body: {doctor: "{{doctor.id}}", start: "{{horario.start}}", patient: "{{paciente}}"}
    idempotent: true
    confirm: >-
      ¿Agendo a *{{paciente}}* con {{doctor.name}} el
      *{{horario.start | date("EEEE d 'de' MMMM, HH:mm")}}*?
    on_error: &taken
      "409": Ese horario se acaba de ocupar.
    reply:
      text: &booked >-
        Listo. {{patient}} tiene cita con {{doctor_name}} el
        *{{start | date("EEEE d 'de' MMMM, HH:mm")}}*.
      buttons: &changes
        - {title: Cambiarla, tool: mover_cita, with: {cita: "{{id}}"}}
        - {title: Cancelarla, tool: cancelar_cita, with: {cita: "{{id}}"}}
    for_agents: true

  mis_citas:
    title: Mis citas
    description: Muestra las próximas citas de la familia.
    examples:
      - ¿Cuándo es mi cita?
      - mis citas
      - a qué hora es mi cita
      - qué día tengo consulta
      - tengo alguna cita pendiente
      - quiero ver mis citas
      - cuándo le toca a mi hija
      - se me olvidó la hora de mi cita
      - me recuerdas mi próxima cita
      - para cuándo quedó mi consulta
      - con qué doctor es mi cita
    integration: agenda
    request: {url: "/patients/{{phone}}/appointments"}
    reply:
      - each: appointments
        text: >-
          {{item.patient}}, con {{item.doctor_name}}:
          *{{item.start | date("EEEE d 'de' MMMM, HH:mm")}}*
        buttons:
          - {title: Cambiarla, tool: mover_cita, with: {cita: "{{item.id}}"}}
          - {title: Cancelarla, tool: cancelar_cita, with: {cita: "{{item.id}}"}}
      - text: "{% if not appointments %}No tienes citas próximas.{% endif %}"
        buttons: {title: Agendar una cita, tool: agendar}
    for_agents: true

  cambiar:
    title: Cambiar una cita
    description: Pasa una cita a otro día u hora.
    examples:
      - Quiero cambiar mi cita
      - reagendar
      - mover mi cita
      - necesito reprogramar la consulta
      - puedo pasar mi cita a otro día
      - cambiar la hora de mi cita
      - me la pueden cambiar para otro día
      - quiero recorrer la cita de mi hijo
      - se puede adelantar mi consulta
      - necesito posponer mi cita
      - quiero cambiar la fecha de la consulta
    requires: cual_cita
    next: {tool: mover_cita, with: {cita: "{{cual_cita.id}}"}}

  anular:
    title: Cancelar una cita
    description: Cancela una cita.
    examples:
      - Quiero cancelar mi cita
      - cancelar cita
      - cancela mi consulta
      - anular la cita
      - ya no voy a ir a la cita
      - no voy a poder asistir, cancélenla
      - necesito cancelar la cita de mi hija
      - ya no necesito la consulta
      - borren mi cita
      - me pueden cancelar la cita
      - quisiera cancelar mi consulta con el doctor
    requires: cual_cita
    next: {tool: cancelar_cita, with: {cita: "{{cual_cita.id}}"}}

  # Live lists to pick from.

  doctor:
    integration: agenda
    request: {url: /doctors}
    choose: {label: "{{name}} · {{specialty}}", ask: "¿Con quién quieres la cita?"}

  horario:
    integration: agenda
    requires: doctor
    parameters: &day
      dia: {description: Día, type: date, required: true, min: 0, max: 60, ask: "¿Qué día te conviene?"}
    request: {url: "/doctors/{{doctor.id}}/slots?day={{dia}}"}
    response_path: slots
    choose: &hour {label: "{{start | date('HH:mm')}}", ask: "¿A qué hora?"}
    on_error: &full
      not_found: No hay horarios libres el {{input.dia | date}}.

  cual_cita:
    integration: agenda
    request: {url: "/patients/{{phone}}/appointments"}
    response_path: appointments
    choose: {label: "{{patient}} · {{start | date('d MMM, HH:mm')}}", ask: "¿Cuál cita?"}
    on_error: {not_found: No tienes citas próximas.}

  nuevo_horario:
    integration: agenda
    requires: la_cita
    parameters: *day
    request: {url: "/doctors/{{la_cita.doctor}}/slots?day={{dia}}"}
    response_path: slots
    choose: *hour
    on_error: *full

  # What buttons and `next` lead to. They are not in the bot's `tools`, so nobody can type a `cita`.

  la_cita:
    integration: agenda
    parameters: {cita: {required: true}}
    request: {url: "/patients/{{phone}}/appointments/{{cita}}"}
    on_error: {not_found: Esa cita ya pasó o fue cancelada.}

  confirmar_cita:
    title: Confirmar la cita
    integration: agenda
    requires: la_cita
    request: {method: PUT, url: "/patients/{{phone}}/appointments/{{la_cita.id}}/confirmation"}
    idempotent: true
    reply: >-
      Gracias. Esperamos a {{patient}} el *{{start | date("EEEE d 'de' MMMM, HH:mm")}}*.
    direct: true

  mover_cita:
    title: Cambiar la cita
    integration: agenda
    requires: nuevo_horario
    request:
      method: PATCH
      url: /patients/{{phone}}/appointments/{{la_cita.id}}
      body: {start: "{{nuevo_horario.start}}"}
    idempotent: true
    confirm: >-
      ¿Paso la cita de *{{la_cita.patient}}* al
      *{{nuevo_horario.start | date("EEEE d 'de' MMMM, HH:mm")}}*?
    on_error: *taken
    reply: {text: *booked, buttons: *changes}

  cancelar_cita:
    title: Cancelar la cita
    integration: agenda
    requires: la_cita
    request: {method: DELETE, url: "/patients/{{phone}}/appointments/{{la_cita.id}}"}
    idempotent: true
    confirm: >-
      ¿Cancelo la cita de *{{la_cita.patient}}* del
      {{la_cita.start | date("EEEE d 'de' MMMM, HH:mm")}}?
    reply:
      text: Cancelé la cita de {{la_cita.patient}}.
      buttons: {title: Agendar otra, tool: agendar}

  # What the clinic sends.

  recordatorio:
    title: Recordatorio de cita
    requires: la_cita
    reply:
      - text: >-
          Te recordamos la cita de {{la_cita.patient}} el
          {{la_cita.start | date("EEEE d 'de' MMMM, HH:mm")}}.
        buttons: &answers
          - {title: "Sí, ahí estaré", tool: confirmar_cita, with: {cita: "{{la_cita.id}}"}}
          - {title: Cambiarla, tool: mover_cita, with: {cita: "{{la_cita.id}}"}}
          - {title: Cancelarla, tool: cancelar_cita, with: {cita: "{{la_cita.id}}"}}
      - template: recordatorio_cita  # goes instead, once WhatsApp's 24 hours are over
        values:
          - "{{la_cita.patient}}"
          - >-
            {{la_cita.start | date("EEEE d 'de' MMMM, HH:mm")}}
        buttons: *answers

  citas_de_manana:
    integration: agenda
    request: {url: "/appointments?day={{now | plus(days=1) | date('yyyy-MM-dd')}}"}
    response_path: appointments

triggers:
  recordatorios:
    type: schedule
    cron: "0 18 * * *"
    each: citas_de_manana
    tool: recordatorio
    phone: "{{item.phone}}"
    with: {cita: "{{item.id}}"}
