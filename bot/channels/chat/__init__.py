"""Conversations held in talcual's own pages and terminal."""
