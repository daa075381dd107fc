"""Intake, the turn, dialogue state, the outbox and handoff."""
