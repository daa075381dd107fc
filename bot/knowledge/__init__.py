"""The documents that a bot answers from."""
