"""The `talcual` command."""
