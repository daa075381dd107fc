tools:
  schedule_action:
    function: schedule.book
    card: schedule.no_card
    effect: write
    idempotent: true
    auto_parameters: {template: null}
    title: {es: Programar un aviso, pt: Agendar um lembrete, en: Set a reminder}
    description: >-
      Send the customer a reminder, or run one of your other tools for them, at a later time.
      Give `message`, or `tool` with its `arguments`; and `in_minutes`, or `date` and `time`.
    parameters:
      message:
        description: {es: Recordatorio, pt: Lembrete, en: Reminder}
        hint: What to remind them of, in their own words.
        ask: {es: "¿Qué quieres que te recuerde?", pt: "Do que devo lembrar você?", en: "What shall I remind you of?"}
      tool:
        hint: The name of the tool to run then.
      arguments:
        type: object
        hint: That tool's arguments.
      date:
        type: date
        description: {es: Día, pt: Dia, en: Day}
        hint: Without it, the next time that the clock reads `time`.
        ask: {es: "¿Qué día?", pt: "Em que dia?", en: "On what day?"}
      time:
        description: {es: Hora, pt: Hora, en: Time}
        hint: HH:MM, on the business's 24-hour clock.
        # The words around the figures stay, since they may say which half of the day.
        pattern: "[^0-9]*([01]?[0-9]|2[0-3])[:.h][0-5][0-9](:00)?[^0-9]*\
          |([aA] las? |[aAàÀ]s |[aA]t )?((0?[1-9]|1[0-2]) ?[apAP][.]? ?[mM]\
          |(0?[1-9]|1[0-2])h? (de la|da) (mañana|manhã|tarde|noche|noite|madrugada)\
          |([01]?[0-9]|2[0-3]) ?(h|hs|hrs|horas)|1[3-9]|2[0-3])[.]?"
        ask: {es: "¿A qué hora? Por ejemplo, 17:30.", pt: "A que horas? Por exemplo, 17:30.", en: "At what time? For example, 17:30."}
      in_minutes:
        type: integer
        hint: Instead of a date and time, this long from now.
      template:
        hint: An approved template with one variable, for when the 24-hour window has closed.
    reply:
      es: >-
        Programado para el {{at | date('full')}}, {{at | date('HH:mm')}}: {{what}} (n.º {{id}}).{% if needs_window %}
        Solo podré avisarte si me escribes en las 24 horas anteriores.{% endif %}
      pt: >-
        Agendado para {{at | date('full')}}, {{at | date('HH:mm')}}: {{what}} (n.º {{id}}).{% if needs_window %}
        Só poderei avisar se você me escrever nas 24 horas anteriores.{% endif %}
      en: >-
        Scheduled for {{at | date('full')}}, {{at | date('HH:mm')}}: {{what}} (no. {{id}}).{% if needs_window %}
        I can tell you only if you write to me in the 24 hours before.{% endif %}
    direct: true
    on_error:
      past:
        es: Ese momento ya pasó, así que no programé nada.
        pt: Esse momento já passou, então não agendei nada.
        en: That time has passed, so I scheduled nothing.
      too_far:
        es: Solo puedo programar hasta {{most}} días adelante.
        pt: Só posso agendar até {{most}} dias à frente.
        en: I can schedule only up to {{most}} days ahead.
      too_many:
        es: Ya tienes {{most}} cosas programadas. Cancela alguna primero.
        pt: Você já tem {{most}} agendamentos. Cancele algum primeiro.
        en: You already have {{most}} things scheduled. Cancel one first.
      too_long:
        es: Un recordatorio puede tener hasta {{most}} caracteres.
        pt: Um lembrete pode ter até {{most}} caracteres.
        en: A reminder can have up to {{most}} characters.
      opted_out:
        es: Pediste no recibir avisos, así que no programé nada.
        pt: Você pediu para não receber avisos, então não agendei nada.
        en: You asked not to be sent notices, so I scheduled nothing.
      not_schedulable:
        es: Eso no lo puedo programar.
        pt: Não posso agendar isso.
        en: I can't schedule that.

  list:
    function: schedule.pending
    effect: read
    title: {es: Ver lo programado, pt: Ver agendamentos, en: See what is scheduled}
    description: List the reminders and actions that are scheduled for this customer.
    reply:
      es: "{% for one in result %}{{one.line}}\n{% else %}No tienes nada programado.{% endfor %}"
      pt: "{% for one in result %}{{one.line}}\n{% else %}Você não tem nada agendado.{% endfor %}"
      en: "{% for one in result %}{{one.line}}\n{% else %}You have nothing scheduled.{% endfor %}"

  cancel:
    function: schedule.cancel
    card: schedule.no_card
    effect: write
    idempotent: true
    title: {es: Cancelar lo programado, pt: Cancelar agendamento, en: Cancel a scheduled item}
    description: Cancel a scheduled reminder or action.
    parameters:
      id:
        type: integer
        description: {es: Número, pt: Número, en: Number}
        hint: Its number in the list. Without it, the customer is asked which.
        ask: {es: "¿Cuál cancelo? Escribe su número.", pt: "Qual devo cancelar? Escreva o número.", en: "Which shall I cancel? Type its number."}
    reply:
      es: "Cancelado: {{line}}"
      pt: "Cancelado: {{line}}"
      en: "Cancelled: {{line}}"
    direct: true
    on_error:
      not_found:
        es: No tienes nada programado con ese número.
        pt: Você não tem nada agendado com esse número.
        en: You have nothing scheduled with that number.
      none:
        es: No tienes nada programado.
        pt: Você não tem nada agendado.
        en: You have nothing scheduled.
