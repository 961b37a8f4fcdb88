"""Whether a large scale-up holds back a small one."""

import math
import time
from pathlib import Path

from tests.harness import rayway_crds

from .arena import Arena, Contender, contenders, fresh_arena, tuning_note
from .results import Results, Sample

PODS_AT_START = 2  # A head and a worker.


def _add_workers(arena: Arena, cluster: str, count: int) -> float:
    """Return the time just before the request."""
    patch = {"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 1 + count}
    start = time.monotonic()
    arena.api.patch("rayclusters", cluster, [patch])
    return start


def _seconds_until_added(arena: Arena, cluster: str, count: int, start: float) -> float:
    seen = arena.stand_in
    done = seen.wait(lambda: seen.pod_count(cluster) >= PODS_AT_START + count, timeout=300)
    return time.monotonic() - start if done else math.inf


def _measure(arena: Arena, contender: Contender, surge: int) -> Sample:
    arena.create_clusters(["large", "small"], workers=1)
    with arena.operator(contender):
        arena.stand_in.require_ready(2)
        arena.settled_writes()
        surge_start = _add_workers(arena, "large", surge)
        _seconds_until_added(arena, "large", math.ceil(surge / 20), surge_start)
        latency = _seconds_until_added(arena, "small", 1, _add_workers(arena, "small", 1))
        return {
            "The one pod exists, s": latency,
            f"All {surge:,} exist, s": _seconds_until_added(arena, "large", surge, surge_start),
        }


def run(rayway: Path, kuberay: Path | None, rounds: int, surge: int) -> str:
    crds = rayway_crds(rayway)
    results = Results()
    for contender in contenders(rayway, kuberay) * rounds:
        with fresh_arena(crds) as arena:
            results.add(contender.name, _measure(arena, contender, surge))
    return results.markdown(
        f"One more pod while another cluster adds {surge:,}",
        "The small cluster is edited once a twentieth of the large one's new pods exist. Times run "
        f"from each edit until a watch shows the pods.{tuning_note(kuberay)}",
    )
