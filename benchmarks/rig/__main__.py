"""`python -m benchmarks.rig SCENARIO`, from the project's root, in the rig's own environment."""

import argparse
import json
import shlex
import sys
from pathlib import Path

import uvloop

from benchmarks.rig import endurance, load, phrasings

BASELINES = shlex.quote(str(Path(__file__).resolve().parent / "baselines"))
SERVICES = {
    "talcual": ".venv/bin/talcual serve {file} --port {port}",
    "pywa-agents": f"uvicorn pywa_agents:app --app-dir {BASELINES} --port {{port}} "
    "--workers 2 --log-level warning",
    "stock-rq": f"{BASELINES}/stock_rq.sh {{port}}",
}
FAULTS = ("failed", "unanswered", "answered_twice", "written_twice")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=["speed", "phrasings", "faults", "soak", "backlog"])
    parser.add_argument("--services", nargs="+", choices=SERVICES, default=["talcual"])
    parser.add_argument("--model-only", action="store_true", help="speed: local_routing off")
    parser.add_argument("--customers", type=int, default=300, help="speed: how many always wait")
    parser.add_argument("--tickets", action="store_true", help="faults: a write that can't repeat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=20, help="soak: its length")
    parser.add_argument("--data", type=Path, help="phrasings: has train.csv and test.csv")
    args = parser.parse_args()
    if args.scenario == "phrasings" and not args.data:
        parser.error("phrasings needs --data")
    scenarios = {
        "speed": lambda command: load.speed(command, not args.model_only, args.customers),
        "phrasings": lambda command: phrasings.measure(command, args.data, args.seed),
        "faults": lambda command: load.faults(command, 300, 2, args.tickets, args.seed),
        "soak": lambda command: endurance.soak(command, args.minutes),
        "backlog": lambda command: endurance.backlog(command, 10_000),
    }
    is_faulty = False
    for name in args.services:
        figures = uvloop.run(scenarios[args.scenario](SERVICES[name]))
        rounded = {key: round(value, 2) for key, value in figures.items()}
        print(f"{name:12}", json.dumps(rounded), flush=True)
        is_faulty |= name == "talcual" and any(figures.get(key) for key in FAULTS)
    return is_faulty


sys.exit(main())
