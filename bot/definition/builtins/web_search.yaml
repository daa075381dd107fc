integration:
  base_url: https://api.search.brave.com/res/v1
  auth:
    api_key: {header: X-Subscription-Token}

tools:
  web_search:
    title: {es: Buscar en la web, en: Search the web, pt: Pesquisar na web}
    description: Searches the public web. Give the link of each page that you rely on.
    parameters:
      query:
        description: {es: Búsqueda, en: Search, pt: Pesquisa}
        hint: At most 400 characters and 50 words
        required: true
        pattern: '(?![\s\S]{401})\s*\S+(\s+\S+){0,49}\s*'
      site:
        description: {es: Sitio, en: Site, pt: Site}
        hint: Only pages of this domain
        pattern: '[A-Za-z0-9.-]+'
      count: {type: integer, pattern: '1?[1-9]|[12]0', hint: "Results, 1 to 20"}
      page: {type: integer, pattern: '[1-9]|10', hint: 1 to 10}
      freshness: {enum: [pd, pw, pm, py], hint: "Only from the past day, week, month or year"}
      language: {pattern: '[a-z]{2}(-[a-z]{2,4})?', hint: "Such as es, en or pt-br"}
      country: {pattern: '[A-Z]{2}|ALL', hint: "Such as MX, AR, CL, BR, ES or US; else ALL"}
    request:
      url: "/web/search?q={{query}}{% if site %} site:{{site}}{% endif %}\
        &count={{count | default(5)}}&offset={{(page | default(1)) - 1}}&freshness={{freshness}}\
        &search_lang={{language}}&country={{country | default('ALL')}}\
        &safesearch=strict&text_decorations=false&result_filter=web"
      headers: {Cache-Control: no-cache}
    response_path: "web.results | pick('title', 'url', 'description')"
