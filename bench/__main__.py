"""Measure Rayway, and KubeRay in the same run, and print Markdown tables.

RAYWAY_BIN names Rayway's binary (default: build/rayway). KUBERAY_BIN names KubeRay's operator;
without it, only Rayway is measured.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from tests.harness import rayway_binary

from . import fairness, idle, scale, startup

NAMES = ["startup", "scale", "fairness", "idle"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)} (all)")
    for flag, default, meaning in [
        ("--rounds", 3, "runs of each contender"),
        ("--clusters", 1000, "scale: how many clusters"),
        ("--surge", 2000, "fairness: pods added to the large cluster"),
        ("--idle-seconds", 60, "idle: how long to watch"),
    ]:
        text = f"{meaning} ({default})"
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=text)
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")
    try:
        rayway = rayway_binary()
    except FileNotFoundError as error:
        parser.error(str(error))
    kuberay = Path(given).resolve() if (given := os.environ.get("KUBERAY_BIN")) else None
    if kuberay is None:
        print("KUBERAY_BIN does not name KubeRay's operator, so only Rayway is measured.\n")
    elif not kuberay.is_file():
        parser.error(f"KUBERAY_BIN names {kuberay}, which is not a file")

    common = (rayway, kuberay, options.rounds)
    benchmarks: dict[str, Callable[[], str]] = {
        "startup": lambda: startup.run(*common),
        "scale": lambda: scale.run(*common, options.clusters),
        "fairness": lambda: fairness.run(*common, options.surge),
        "idle": lambda: idle.run(*common, options.idle_seconds),
    }
    for name in options.names or NAMES:
        print(benchmarks[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
