"""Webhooks, health checks and pages."""
