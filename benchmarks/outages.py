"""`talcual serve` through an outage of billing, then of Meta, then of the model."""

import contextlib
import tempfile
from pathlib import Path

import click

from tests.support.businesses.sample import serve_api
from tests.support.running.server import Server
from tests.support.running.soak import CHANGES, Soak
from tests.support.stand_ins.fake_services import World


@click.command()
@click.option("--seconds", default=180, help="Of each outage.")
@click.option("--gap", default=0.5, help="Seconds between two customers.")
def main(seconds, gap):
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        serve_api(world)
        server = Server(world, Path(folder), None, CHANGES, model=True, workers=2)
        with contextlib.closing(server):
            server.start()
            soak = Soak(server, gap)
            soak.run(seconds)
            endings, alarms = soak.endings(), soak.alarms()
    for one in soak.outages:
        raised = f"after {one.raised_after:.0f} s" if one.alarms else "never"
        print(f"{one.name}: {', '.join(sorted(one.alarms))} raised {raised},", end=" ")
        print(f"cleared {one.cleared_after:.0f} s after it ended")
    print(f"{len(soak.customers)} customers:", {name: len(all_) for name, all_ in endings.items()})
    print(f"written twice: {len(soak.written_twice())}, told twice: {len(soak.told_twice())}")
    if endings["stranded"] or soak.written_twice() or alarms:
        raise click.ClickException(f"stranded: {endings['stranded'][:5]}, alarms: {alarms}")


if __name__ == "__main__":
    main()
