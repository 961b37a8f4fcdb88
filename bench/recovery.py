"""Seconds from the loss of a fault-tolerant cluster's head until it serves again, in the lab."""

import time
import uuid
from pathlib import Path

from tests.harness import Object, eventually, name_of
from tests.harness.lab import RAY_VERSION, Namespace, has_condition
from tests.harness.redis import KEEP_COUNTER, Redis, fault_tolerance

from .arena import contenders
from .in_lab import clear, lab_with_crds, operating, turns
from .results import Results, Sample
from .startup import READY_TIMEOUT, render

# It needs the worker's raylet to have found the new GCS, which a call to a live actor does not.
NEW_ACTOR = """
@ray.remote(num_cpus=0)
class Fresh:
    def node(self):
        return ray.get_runtime_context().get_node_id()

from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
(worker,) = [n["NodeID"] for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")]
fresh = Fresh.options(scheduling_strategy=NodeAffinitySchedulingStrategy(worker, False)).remote()
assert ray.get(fresh.node.remote()) == worker
"""


def await_head(namespace: Namespace, cluster: str, other_than: str = "") -> Object:
    def find() -> Object | None:
        head = namespace.head(cluster)
        return head if name_of(head) != other_than and has_condition(head) else None

    return eventually(find, READY_TIMEOUT, "a ready head")


def measure(namespace: Namespace, manifests: str) -> Sample:
    name = f"c{uuid.uuid4().hex[:8]}"
    Redis(namespace).start()
    (cluster,) = render(manifests, name, held=False)
    cluster["spec"]["gcsFaultToleranceOptions"] = fault_tolerance()
    namespace.api.create(cluster)
    old = name_of(await_head(namespace, name))
    eventually(lambda: has_condition(namespace.pods(name, "worker")[0]), READY_TIMEOUT)
    assert "1" in namespace.run_ray(name, KEEP_COUNTER).splitlines()

    start = time.monotonic()
    namespace.api.delete("pods", old)
    await_head(namespace, name, other_than=old)
    ready = time.monotonic() - start
    assert "2" in namespace.run_ray(name, KEEP_COUNTER + NEW_ACTOR).splitlines()
    return {"Head ready, s": ready, "Old and new actor answer, s": time.monotonic() - start}


def run(rayway: Path, kuberay: Path | None, rounds: int) -> str:
    results = Results()
    with lab_with_crds(rayway) as lab:
        for name, command, manifests in turns(contenders(rayway, kuberay), rounds):
            namespace = lab.create_namespace()
            with operating(lab, command):
                results.add(name, measure(namespace, manifests))
            clear(namespace)
    method = (
        f"Ray {RAY_VERSION} with Redis, a head and a worker of 1 CPU each. From deleting the head "
        "pod; a driver starts on the new head once that is ready."
    )
    return results.markdown("Head loss", method)
