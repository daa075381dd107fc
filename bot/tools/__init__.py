"""The gate, the chain runner, the journal and the HTTP tool."""
