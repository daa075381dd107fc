"""The one HTTP client and its retry policy."""
