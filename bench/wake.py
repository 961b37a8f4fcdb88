"""From a client's call to its first task's result: a sleeping cluster against a new one."""

import time

from tests.harness import Cluster, eventually
from tests.harness.hosts import DOMAIN, Host, Ingress
from tests.harness.lab import OPERATOR_NAMESPACE, Lab, example

from .in_lab import clear, ray_processes
from .results import Results

COLD = "Cold start"
WAKE = "Wake"
FIRST_TASK = "ray.init({!r}); ray.get(ray.remote(lambda: 1).remote())"


def one_round(lab: Lab, results: Results) -> None:
    namespace = lab.create_namespace()
    account = f"--serviceaccount={namespace.name}:default"
    namespace.kubectl("create", "rolebinding", "user", "--clusterrole=rayway-gateway-user", account)
    manifest = example("cluster")
    cluster = Cluster(namespace.api, manifest["metadata"]["name"])
    laptop = Host(
        lab, "laptop", RAYWAY_TOKEN=namespace.kubectl("create", "token", "default").strip()
    )
    manifest["metadata"]["annotations"] = {"rayway.dev/sleep-after": "1h"}
    address = f"rayway://{DOMAIN}/{namespace.name}/{cluster.name}"

    def first_task(contender: str) -> None:
        with laptop.python() as python:
            python.run("import ray, ray.util.client, rayway")
            start = time.monotonic()
            if contender == COLD:
                namespace.api.create(manifest)
            python.run(FIRST_TASK.format(address))
            results.add(contender, {"To the first result, s": time.monotonic() - start})
            python.run("ray.shutdown()")

    def sleeps() -> bool:
        ready = cluster.condition("Ready")
        return ready is not None and ready["reason"] == "Asleep" and not ray_processes(lab)

    first_task(COLD)
    annotations = {"rayway.dev/sleep-after": "5s"}
    namespace.api.patch("rayclusters", cluster.name, {"metadata": {"annotations": annotations}})
    eventually(sleeps, 120, "the cluster to sleep")
    first_task(WAKE)
    clear(namespace)


def run(rounds: int) -> str:
    results = Results([(WAKE, COLD)])
    with Lab(LAB_DNS_CACHE="on") as lab:
        lab.install_operator(f"--set=gateway.enabled=true,gateway.domain={DOMAIN}")
        with Ingress(lab, 443, f"rayway-gateway.{OPERATOR_NAMESPACE}:80"):
            for _ in range(rounds):
                one_round(lab, results)
    method = (
        "`examples/cluster.yaml`, with the chart and image in build/. A client behind nginx calls "
        '`ray.init("rayway://...")` and runs a task on the worker. A cold start counts from the '
        "creation of the RayCluster, a wake from `ray.init`, as soon as the pods have gone. "
        "Target: within 1.2."
    )
    return results.markdown("Wake to first task", method)
