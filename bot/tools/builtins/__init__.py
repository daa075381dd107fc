"""Built-in tools that need code. Each module is imported when its tool first runs."""
