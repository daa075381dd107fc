release: talcual migrate
web: gunicorn -c python:config.gunicorn --bind 0.0.0.0:${PORT:-8000} wsgi:app
worker: python -m workers
