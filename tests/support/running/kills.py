from bot.store.messaging import conversations


def kill_everything(server):
    """Also ends the dead workers' leases, as some seconds would."""
    server.program.kill()
    leased = [row.id for row in server.rows("conversations") if row.lease]
    server.database.write(lambda db: [conversations.change(db, n, lease_until=0) for n in leased])
