"""The document that describes a deployment: models, checks, templates and versions."""
