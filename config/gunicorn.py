"""gunicorn's settings, for `talcual serve` and the Procfile alike."""

worker_class = "gevent"
worker_connections = 2000
keepalive = 75  # longer than a proxy's usual 60 s, so that the proxy closes first
graceful_timeout = 5
control_socket_disable = True
loglevel = "warning"
