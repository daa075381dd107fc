"""Settings, logging and gunicorn's configuration."""
