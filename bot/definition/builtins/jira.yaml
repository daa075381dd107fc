integration:
  auth:
    basic: {}
    authorization_code:
      authorize_url: https://auth.atlassian.com/authorize
      token_url: https://auth.atlassian.com/oauth/token
      client_auth: body
      scopes: [read:jira-work, write:jira-work, offline_access]
      params: {audience: api.atlassian.com, prompt: consent}
      per_person: true

defaults:
  reaches_records: true
  explains:
    "403": {es: No tienes permiso para eso en Jira., en: You lack permission for that in Jira., pt: Você não tem permissão para isso no Jira.}
    "400": "Jira: {{ ((errorMessages | default([])) + (errors | default({})).values()) | join(' ') }}"

tools:
  search:
    title: {es: Buscar en Jira, en: Search Jira, pt: Pesquisar no Jira}
    description: Finds Jira issues that meet every filter, the most recently updated first.
    confined: {owner: [filters], pinned: [filters], open: [limit]}
    parameters:
      filters:
        type: list
        description: {es: Filtros, en: Filters, pt: Filtros}
        items:
          type: object
          properties:
            field:
              required: true
              pattern: '[A-Za-z][A-Za-z0-9_.]*|cf\[[0-9]+\]'
              hint: Such as project, key, status, assignee, labels, text or updated
            op: {enum: ["=", "!=", "<", "<=", ">", ">=", in, not_in, contains, is_null]}
            value:
              type: any
              required: true
              hint: A list for in, true or false for is_null. Also currentUser() or -7d
      limit: {type: integer, pattern: '[1-9][0-9]{0,2}', hint: "20 by default"}
    effect: read
    request:
      method: POST
      url: /rest/api/3/search/jql
      body:
        jql: "{{ (filters | jql_where) or 'project IS NOT EMPTY' }} ORDER BY updated DESC"
        maxResults: "{{ [limit | default(20), 100] | min }}"
        fields: [summary, status, issuetype, priority, assignee, updated]
      pages: {items: issues, next: nextPageToken, parameter: nextPageToken, most: "{{limit | default(20)}}"}
    response_path: >-
      {'issues': issues | pick('key', summary='fields.summary', status='fields.status.name',
      type='fields.issuetype.name', priority='fields.priority.name',
      assignee='fields.assignee.displayName', updated='fields.updated'), 'more': more}

  create:
    title: {es: Crear una incidencia en Jira, en: Create a Jira issue, pt: Criar um item no Jira}
    description: Creates a Jira issue.
    confined: {owner: [labels], open: [summary, description]}
    parameters:
      project:
        description: {es: Proyecto, en: Project, pt: Projeto}
        hint: Its key, such as OPS
        required: true
        pattern: '[A-Z][A-Z0-9_]*'
      type:
        description: {es: Tipo, en: Type, pt: Tipo}
        hint: Its name; Task by default
      summary:
        description: {es: Resumen, en: Summary, pt: Resumo}
        required: true
        pattern: '[^\r\n]{1,255}'
      description:
        description: {es: Descripción, en: Description, pt: Descrição}
      labels:
        type: list
        description: {es: Etiquetas, en: Labels, pt: Rótulos}
        items: {pattern: '\S{1,255}'}
    request:
      method: POST
      url: /rest/api/3/issue
      body:
        fields:
          project: {key: "{{project}}"}
          issuetype: {name: "{{type | default('Task')}}"}
          summary: "{{summary}}"
          description: "{{description | adf}}"
          labels: "{{labels}}"
    response_path: "body | pick('key')"
