"""A sample internet provider: its billing API, its bot and a chat page."""
