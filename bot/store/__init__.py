"""Tables, queries, migrations, secrets and the wake-up."""
