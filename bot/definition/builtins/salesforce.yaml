integration:
  path: /services/data/v66.0
  personal_for_staff: true
  auth:
    authorization_code:
      authorize_url: /services/oauth2/authorize
      token_url: /services/oauth2/token
      client_auth: body
      scopes: [api, refresh_token]
      per_person: true
    client_credentials:
      token_url: /services/oauth2/token

# Shapes that several tools share.
shared:
  - &object
    description: {es: Objeto, en: Object, pt: Objeto}
    hint: Its API name, such as Account or Invoice__c
    required: true
    pattern: '[A-Za-z][A-Za-z0-9_]*'
  - &field {pattern: '[A-Za-z][A-Za-z0-9_.]*'}
  - &some_id {pattern: '[A-Za-z0-9]{15}([A-Za-z0-9]{3})?'}
  - &id
    <<: *some_id
    description: {es: Registro, en: Record, pt: Registro}
    hint: Its Id
    required: true
  - &fields
    type: list
    description: {es: Campos, en: Fields, pt: Campos}
    hint: API names, such as Name or Account.Name
    items: *field
  - &filters
    type: list
    description: {es: Filtros, en: Filters, pt: Filtros}
    hint: A record must meet them all
    items:
      type: object
      properties:
        field: {<<: *field, required: true}
        op: {enum: ["=", "!=", "<", "<=", ">", ">=", in, not_in, contains, starts_with, is_null]}
        value:
          type: any
          required: true
          hint: >-
            In the field's own JSON type. A list for in, true or false for is_null.
            A date is 2027-01-31, 2027-01-31T09:00:00Z, TODAY, THIS_MONTH or LAST_N_DAYS:7
  - &values
    type: object
    description: {es: Valores, en: Values, pt: Valores}
    hint: By the API name of each field; null clears one
    required: true
  - &subject
    description: {es: Asunto, en: Subject, pt: Assunto}
    required: true
  - &activity
    description:
      description: {es: Descripción, en: Description, pt: Descrição}
    who_id:
      <<: *some_id
      description: {es: Contacto o prospecto, en: Contact or lead, pt: Contato ou lead}
    what_id:
      <<: *some_id
      description: {es: Relacionado con, en: Related to, pt: Relativo a}
      hint: The Id of an account, opportunity, case or the like
    owner_id:
      <<: *some_id
      description: {es: Asignado a, en: Assigned to, pt: Atribuído a}
      hint: A user's Id; the person's own by default
  - &records "{'records': records | without('attributes'), 'more': more}"
  - &created "body | pick('id')"
  - &addresses
    type: list
    items: {pattern: "[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(\\.[A-Za-z0-9-]+)+"}

defaults:
  reaches_records: true
  # An action may fail with HTTP 200.
  error_when: "body.0.errorCode or body.0.errors.0.statusCode or body.0.isSuccess == false"
  explains:
    INSUFFICIENT_ACCESS: &forbidden
      es: Tu usuario de Salesforce no tiene permiso para eso. Pide acceso a quien lo administra.
      en: Your Salesforce user lacks permission for that. Ask its administrator for access.
      pt: Seu usuário do Salesforce não tem permissão para isso. Peça acesso ao administrador.
    INSUFFICIENT_ACCESS_OR_READONLY: *forbidden
    INSUFFICIENT_ACCESS_ON_CROSS_REFERENCE_ENTITY: *forbidden
    API_DISABLED_FOR_ORG: *forbidden
    # Salesforce answers the same for what does not exist and for what the user may not see.
    INVALID_TYPE: &unseen
      es: "Ese objeto o campo no existe, o tu usuario de Salesforce no tiene permiso. {{result.0.message | truncate(500)}}"
      en: "That object or field does not exist, or your Salesforce user lacks permission. {{result.0.message | truncate(500)}}"
      pt: "Esse objeto ou campo não existe, ou seu usuário do Salesforce não tem permissão. {{result.0.message | truncate(500)}}"
    INVALID_FIELD: *unseen
    INVALID_FIELD_FOR_INSERT_UPDATE: *unseen
    not_found:
      es: No existe en Salesforce, o tu usuario no puede verlo.
      en: It does not exist in Salesforce, or your user may not see it.
      pt: Não existe no Salesforce, ou seu usuário não pode vê-lo.
    default: "Salesforce: {{(result.0.message or result.0.errors.0.message) | truncate(500)}}"

tools:
  soql_query:
    title: {es: Consultar Salesforce, en: Query Salesforce, pt: Consultar o Salesforce}
    description: Finds Salesforce records. `more` says whether others were left out.
    confined: {owner: [filters], pinned: [filters], open: [limit]}
    parameters:
      object: *object
      fields: {<<: *fields, required: true}
      filters: *filters
      order_by: {pattern: '[A-Za-z][A-Za-z0-9_.]*( (ASC|DESC|asc|desc))?', hint: "Such as CreatedDate DESC"}
      limit: {type: integer, pattern: '[1-9][0-9]{0,3}', hint: "20 by default"}
    request:
      # One more than is wanted, to learn whether there are more.
      url: "/query?q=SELECT {{fields | join(', ')}} FROM {{object}}\
        {% if filters %} WHERE {{filters | soql_where}}{% endif %}\
        {% if order_by %} ORDER BY {{order_by}}{% endif %} LIMIT {{(limit | default(20)) + 1}}"
      pages: {items: records, next: nextRecordsUrl, most: "{{limit | default(20)}}"}
    response_path: *records

  get_record:
    title: {es: Ver un registro de Salesforce, en: Get a Salesforce record, pt: Ver um registro do Salesforce}
    description: Gives one Salesforce record by its Id, with all its fields unless some are named.
    confined: {owner: [id]}
    parameters: {object: *object, id: *id, fields: *fields}
    request:
      url: "/sobjects/{{object}}/{{id}}{% if fields %}?fields={{fields | join(',')}}{% endif %}"
    response_path: "body | without('attributes')"

  count_records:
    title: {es: Contar registros de Salesforce, en: Count Salesforce records, pt: Contar registros do Salesforce}
    description: Counts the Salesforce records that meet the filters.
    confined: {owner: [filters], pinned: [filters]}
    parameters: {object: *object, filters: *filters}
    request:
      url: "/query?q=SELECT COUNT() FROM {{object}}{% if filters %} WHERE {{filters | soql_where}}{% endif %}"
    response_path: "{'count': totalSize}"

  describe_object:
    title: {es: Describir un objeto de Salesforce, en: Describe a Salesforce object, pt: Descrever um objeto do Salesforce}
    description: Lists the fields of a Salesforce object. Use it when unsure of a field's API name.
    confined: {}
    parameters: {object: *object}
    request: &describe {url: "/sobjects/{{object}}/describe"}
    response_path: >-
      {'name': name, 'label': label, 'createable': createable, 'updateable': updateable,
      'deletable': deletable, 'required': fields | selectattr('createable') | rejectattr('nillable')
      | rejectattr('defaultedOnCreate') | map(attribute='name') | list,
      'fields': fields | pick('name', 'label', 'type')}

  get_picklist_values:
    title: {es: Ver las opciones de un campo, en: Get a field's picklist values, pt: Ver as opções de um campo}
    description: Lists the active values of a Salesforce picklist field.
    confined: {}
    parameters:
      object: *object
      field:
        <<: *field
        description: {es: Campo, en: Field, pt: Campo}
        hint: Its API name, in its own letter case
        required: true
    request: *describe
    response_path: >-
      (fields | selectattr('name', 'eq', input.field) | first).picklistValues
      | selectattr('active') | pick('value', 'label') or none

  get_record_types:
    title: {es: Ver los tipos de registro, en: Get record types, pt: Ver os tipos de registro}
    description: Lists the record types of a Salesforce object that the user may use.
    confined: {}
    parameters: {object: *object}
    request: *describe
    response_path: >-
      recordTypeInfos | selectattr('available')
      | pick('name', id='recordTypeId', default='defaultRecordTypeMapping')

  create_record:
    title: {es: Crear un registro en Salesforce, en: Create a Salesforce record, pt: Criar um registro no Salesforce}
    description: Creates a Salesforce record.
    confined: {owner: [values], pinned: [values]}
    parameters: {object: *object, values: *values}
    request: {method: POST, url: "/sobjects/{{object}}", body: "{{values}}"}
    response_path: *created

  update_record:
    title: {es: Modificar un registro de Salesforce, en: Update a Salesforce record, pt: Alterar um registro do Salesforce}
    description: Changes some fields of a Salesforce record.
    confined: {owner: [id], pinned: [values]}
    parameters: {object: *object, id: *id, values: *values}
    request: {method: PATCH, url: "/sobjects/{{object}}/{{id}}", body: "{{values}}"}
    response_path: "{'updated': input.id}"

  delete_record:
    title: {es: Eliminar un registro de Salesforce, en: Delete a Salesforce record, pt: Excluir um registro do Salesforce}
    description: Deletes a Salesforce record.
    confined: {owner: [id]}
    parameters: {object: *object, id: *id}
    request: {method: DELETE, url: "/sobjects/{{object}}/{{id}}"}
    response_path: "{'deleted': input.id}"

  send_email:
    title: {es: Enviar un correo desde Salesforce, en: Send a mail from Salesforce, pt: Enviar um e-mail pelo Salesforce}
    description: Sends a plain-text mail from Salesforce.
    confined: {owner: [to], open: [subject, body]}
    parameters:
      to: {<<: *addresses, description: {es: Para, en: To, pt: Para}, required: true}
      cc: {<<: *addresses, description: Cc}
      subject: *subject
      body: {description: {es: Texto, en: Text, pt: Texto}, required: true}
    request:
      method: POST
      url: /actions/standard/emailSimple
      body:
        inputs:
          - recipientAddresses: "{{to | join(',')}}"
            ccAddresses: "{{cc and cc | join(',')}}"
            emailSubject: "{{subject}}"
            emailBody: "{{body}}"
    response_path: &sent "{'sent': true}"

  create_task:
    title: {es: Crear una tarea en Salesforce, en: Create a Salesforce task, pt: Criar uma tarefa no Salesforce}
    description: Creates a Salesforce task.
    confined: {owner: [who_id, what_id], open: [subject, description, due_date]}
    parameters:
      subject: *subject
      due_date: {type: date, description: {es: Vence, en: Due, pt: Vence}}
      priority: {description: {es: Prioridad, en: Priority, pt: Prioridade}, hint: Such as High}
      <<: *activity
    request:
      method: POST
      url: /sobjects/Task
      body:
        ActivityDate: "{{due_date}}"
        Priority: "{{priority}}"
        <<: &activity_body
          Subject: "{{subject}}"
          Description: "{{description}}"
          WhoId: "{{who_id}}"
          WhatId: "{{what_id}}"
          OwnerId: "{{owner_id}}"
    response_path: *created

  create_event:
    title: {es: Crear un evento en Salesforce, en: Create a Salesforce event, pt: Criar um evento no Salesforce}
    description: Creates an event in the Salesforce calendar.
    confined: {owner: [who_id, what_id], open: [subject, description, start, minutes]}
    parameters:
      subject: *subject
      start:
        description: {es: Inicio, en: Start, pt: Início}
        hint: Such as 2027-01-31T09:00, in local time
        required: true
        pattern: '\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:\d\d)?'
      minutes:
        type: integer
        description: {es: Minutos, en: Minutes, pt: Minutos}
        required: true
        pattern: '[1-9][0-9]{0,4}'
      location: {description: {es: Lugar, en: Location, pt: Local}}
      <<: *activity
    request:
      method: POST
      url: /sobjects/Event
      body:
        StartDateTime: "{{start | moment}}"
        DurationInMinutes: "{{minutes}}"
        Location: "{{location}}"
        <<: *activity_body
    response_path: *created

  link_file_to_record:
    title: {es: Vincular un archivo en Salesforce, en: Link a Salesforce file to a record, pt: Vincular um arquivo no Salesforce}
    description: >-
      Attaches to a Salesforce record the file that was sent last in this chat,
      or one that is already in Salesforce.
    function: salesforce_files.link
    card: salesforce_files.card
    takes_file: true
    effect: write
    confined: {owner: [id]}
    parameters:
      file_id:
        description: {es: Archivo, en: File, pt: Arquivo}
        hint: The Id of its ContentDocument, which starts with 069. Leave it out for the chat's file
        pattern: '069[A-Za-z0-9]{12}([A-Za-z0-9]{3})?'
      id: *id
    on_error:
      no_file: &no_file {es: Adjunta primero el archivo., en: Attach the file first., pt: Anexe primeiro o arquivo.}

  send_custom_notification:
    title: {es: Enviar una notificación de Salesforce, en: Send a Salesforce notification, pt: Enviar uma notificação do Salesforce}
    description: Sends a custom notification to Salesforce users, groups or queues.
    confined: {owner: [target_id], open: [title, body]}
    parameters:
      type_id:
        <<: *id
        description: {es: Tipo, en: Type, pt: Tipo}
        hint: The Id of a CustomNotificationType
      recipient_ids:
        type: list
        description: {es: Para, en: To, pt: Para}
        required: true
        items: *some_id
      title: {description: {es: Título, en: Title, pt: Título}, required: true, pattern: '[\s\S]{1,250}'}
      body: {description: {es: Texto, en: Text, pt: Texto}, required: true, pattern: '[\s\S]{1,750}'}
      target_id: {<<: *id, required: false, hint: The Id of the record that it opens}
    request:
      method: POST
      url: /actions/standard/customNotificationAction
      body:
        inputs:
          - customNotifTypeId: "{{type_id}}"
            recipientIds: "{{recipient_ids}}"
            title: "{{title}}"
            body: "{{body}}"
            targetId: "{{target_id | default('000000000000000AAA')}}"
    response_path: *sent

  soql_template:
    title: {es: Consultar Salesforce, en: Query Salesforce, pt: Consultar o Salesforce}
    authored: [soql]
    escaped: {soql: soql}
    confined: {owner: [soql]}
    parameters:
      soql: {description: SOQL, required: true, pattern: '\s*(?i:SELECT)\s[\s\S]*'}
    request:
      url: /query?q={{soql}}
      pages: {items: records, next: nextRecordsUrl, most: "2000"}
    response_path: *records

  apex_action:
    title: {es: Ejecutar una acción de Salesforce, en: Run a Salesforce action, pt: Executar uma ação do Salesforce}
    authored: [action, inputs, effect]
    confined: {owner: [inputs], pinned: [inputs]}
    parameters:
      action: {<<: *object, description: {es: Acción, en: Action, pt: Ação}}
      inputs: *values
    request: {method: POST, url: "/actions/custom/apex/{{action}}", body: {inputs: ["{{inputs}}"]}}
    response_path: "body.0.outputValues or {'done': true}"

  import_csv:
    title: {es: Importar un CSV a Salesforce, en: Import a CSV into Salesforce, pt: Importar um CSV para o Salesforce}
    description: Creates a Salesforce record for each row of the CSV file that was attached last.
    function: salesforce_csv.create
    card: salesforce_csv.card
    takes_file: true
    effect: write
    authored: [object, columns]
    parameters:
      object: *object
      columns:
        type: object
        description: {es: Columnas, en: Columns, pt: Colunas}
        required: true
    direct: true
    reply:
      es: "Registros creados: {{created}} de {{rows}}.{% for one in rejected %}\n\nLínea {{one.lines}}: {{one.why}}{% endfor %}"
      en: "Records created: {{created}} of {{rows}}.{% for one in rejected %}\n\nLine {{one.lines}}: {{one.why}}{% endfor %}"
      pt: "Registros criados: {{created}} de {{rows}}.{% for one in rejected %}\n\nLinha {{one.lines}}: {{one.why}}{% endfor %}"
    on_error:
      no_file: *no_file
      bad_file:
        es: "No importé nada: {{why}}."
        en: "Nothing was imported: {{why}}."
        pt: "Nada foi importado: {{why}}."
      no_column:
        es: "No importé nada: hace falta una sola columna «{{column}}», y hay: {{columns | join(', ')}}."
        en: "Nothing was imported: it needs one column “{{column}}”, and has: {{columns | join(', ')}}."
        pt: "Nada foi importado: é preciso uma única coluna “{{column}}”, e há: {{columns | join(', ')}}."
      total_row:
        es: "No importé nada: la línea {{line}} es un total. Quítala."
        en: "Nothing was imported: line {{line}} is a total. Remove it."
        pt: "Nada foi importado: a linha {{line}} é um total. Remova-a."
      bad_cell:
        es: "No importé nada: «{{cell}}» ({{column}}, línea {{line}}) no encaja en su columna. Escríbelo como {{like}}."
        en: "Nothing was imported: “{{cell}}” ({{column}}, line {{line}}) does not fit its column. Write it like {{like}}."
        pt: "Nada foi importado: “{{cell}}” ({{column}}, linha {{line}}) não combina com a coluna. Escreva como {{like}}."
      ambiguous_cell:
        es: "No importé nada: «{{cell}}» ({{column}}, línea {{line}}) se lee de dos maneras. Escríbelo como {{like}}."
        en: "Nothing was imported: “{{cell}}” ({{column}}, line {{line}}) can be read in two ways. Write it like {{like}}."
        pt: "Nada foi importado: “{{cell}}” ({{column}}, linha {{line}}) tem duas leituras. Escreva como {{like}}."
      lost_digits:
        es: "No importé nada: «{{cell}}» ({{column}}, línea {{line}}) perdió dígitos. Guarda esa columna como texto."
        en: "Nothing was imported: “{{cell}}” ({{column}}, line {{line}}) has lost digits. Save that column as text."
        pt: "Nada foi importado: “{{cell}}” ({{column}}, linha {{line}}) perdeu dígitos. Salve essa coluna como texto."

  _link:
    parameters: {file_id: {}, id: *id}
    request:
      method: POST
      url: /sobjects/ContentDocumentLink
      body: {ContentDocumentId: "{{file_id}}", LinkedEntityId: "{{id}}", ShareType: V}
    response_path: *created

  _upload:
    parameters: {name: {}, data: {}, id: *id}
    request:
      method: POST
      url: /sobjects/ContentVersion
      body: {PathOnClient: "{{name}}", Title: "{{name}}", VersionData: "{{data}}", FirstPublishLocationId: "{{id}}"}
      timeout_ms: 60000
    response_path: *created

  _describe:
    parameters: {object: *object}
    request: *describe
    response_path: fields

  _create_many:
    parameters: {records: {type: list}}
    error_when: body.0.errorCode
    request:
      method: POST
      url: /composite/sobjects
      body: {allOrNone: false, records: "{{records}}"}
      timeout_ms: 60000
