"""Tools from what an API's vendor hands out: cURL commands and OpenAPI files."""
