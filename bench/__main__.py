"""Measure Rayway, and its peers in the same run, and print Markdown tables.

RAYWAY_BIN names Rayway's binary (default: build/rayway). KUBERAY_BIN names KubeRay's operator;
without it, the operator has no peer. The gateway's benchmarks install theirs, and need root.
"""

import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path

from tests.harness import rayway_binary

from . import (
    doctor,
    fairness,
    idle,
    jobs,
    recovery,
    scale,
    serve_latency,
    services,
    startup,
    status,
    upgrades,
    wake,
)
from .gateway import memory, requests, routing, stall, traffic
from .gateway.proxies import Options

GROUPS = {
    "operator": ["startup", "recovery", "jobs", "scale", "fairness", "idle"],
    "gateway": ["traffic", "requests", "routing", "memory", "stall"],
    "serve": ["services", "upgrades", "serve-latency"],
    "wake": ["wake"],
    "doctor": ["doctor"],
    "status": ["status"],
}
NAMES = [name for group in GROUPS.values() for name in group]
FRONTS = {"cleartext": [False], "tls": [True], "both": [False, True]}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text} is not a regular expression: {error}") from None


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    groups = "; ".join(
        ", or ".join(dict.fromkeys([group, ", ".join(names)])) for group, names in GROUPS.items()
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{groups} (all)")
    parser.add_argument(
        "--front", choices=FRONTS, default="both", help="gateway: the way in (both)"
    )
    text = "gateway: the contenders whose names match, such as 'no log|nginx, tuned' (all)"
    parser.add_argument("--only", type=pattern, default="", metavar="REGEX", help=text)
    for flag, default, meaning in [
        ("--rounds", 3, "runs of each contender"),
        ("--clusters", 1000, "scale, status: how many clusters"),
        ("--surge", 2000, "fairness: pods added to the large cluster"),
        ("--upgrades", 10, "upgrades: how many, with half as many rollbacks"),
        ("--idle-seconds", 60, "idle: how long to watch"),
    ]:
        text = f"{meaning} ({default})"
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=text)
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    names = [name for given in options.names or GROUPS for name in GROUPS.get(given, [given])]
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")
    try:
        rayway = rayway_binary()
    except FileNotFoundError as error:
        parser.error(str(error))
    kuberay = Path(given).resolve() if (given := os.environ.get("KUBERAY_BIN")) else None
    if kuberay and not kuberay.is_file():
        parser.error(f"KUBERAY_BIN names {kuberay}, which is not a file")
    if not kuberay and set(names) & {*GROUPS["operator"], "services", "upgrades"}:
        print("KUBERAY_BIN does not name KubeRay's operator, so only Rayway's is measured.\n")
    if os.geteuid() != 0 and set(names) & set(GROUPS["gateway"]):
        parser.error("the gateway's benchmarks make a network namespace: run them as root")

    common = (rayway, kuberay, options.rounds)
    gateway = Options(rayway, options.rounds, FRONTS[options.front], options.only)
    benchmarks: dict[str, Callable[[], str]] = {
        "startup": lambda: startup.run(*common),
        "recovery": lambda: recovery.run(*common),
        "jobs": lambda: jobs.run(*common),
        "scale": lambda: scale.run(*common, options.clusters),
        "fairness": lambda: fairness.run(*common, options.surge),
        "idle": lambda: idle.run(*common, options.idle_seconds),
        "traffic": lambda: traffic.run(gateway),
        "requests": lambda: requests.run(gateway),
        "routing": lambda: routing.run(gateway),
        "memory": lambda: memory.run(gateway),
        "stall": lambda: stall.run(gateway),
        "services": lambda: services.run(*common),
        "upgrades": lambda: upgrades.run(rayway, kuberay, options.upgrades),
        "serve-latency": lambda: serve_latency.run(rayway, options.rounds),
        "wake": lambda: wake.run(options.rounds),
        "doctor": lambda: doctor.run(rayway, options.rounds),
        "status": lambda: status.run(rayway, options.rounds, options.clusters),
    }
    for name in names:
        print(benchmarks[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
