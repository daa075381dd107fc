"""The pages behind a login. Each package in this one is a section, found by `app.furnish`."""
