"""The web process, for gunicorn: `gunicorn -c python:config.gunicorn wsgi:app`."""

from bot.web.app import create_app

app = create_app()
