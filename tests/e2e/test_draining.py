"""A task that may not be retried outlives whatever takes its worker away."""

import json
import time

import pytest

from tests.e2e.pods import name
from tests.harness import Cluster, consistently, eventually
from tests.harness.lab import CommandError, example, has_condition

# The task runs until the test lets it end.
DRIVER = """
import pathlib, socket, time, ray

@ray.remote(max_retries=0)
def work():
    pathlib.Path("/tmp/busy").touch()
    while not pathlib.Path("/tmp/finish").exists():
        time.sleep(0.1)
    return socket.gethostname()

print("ran on", ray.get(work.remote()))
"""

SIGN = """
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=ray -CA /ca/ca.crt -CAkey /ca/ca.key \
  -addext "subjectAltName=DNS:localhost,DNS:{head},IP:127.0.0.1,IP:$(hostname -i)" \
  -addext basicConstraints=CA:FALSE -keyout /tmp/tls.key -out /tmp/tls.crt
"""


class Busy:
    """A cluster whose only worker runs the task."""

    def __init__(self, namespace, cluster):
        self.namespace, self.cluster = namespace, cluster
        eventually(
            lambda: has_condition(cluster.get()) and has_condition(cluster.workers()[0]), 120
        )
        self.head = name(cluster.head())
        (self.worker,) = map(name, cluster.workers())
        start = "cat >/tmp/driver.py; nohup python /tmp/driver.py >/tmp/driver.log 2>&1 &"
        namespace.exec(self.head, "bash", "-c", start, stdin=DRIVER)
        eventually(lambda: namespace.exec(self.worker, "ls", "/tmp/busy"), 60)

    def evict(self):
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": self.worker},
        }
        path = self.namespace.api.path("pods/eviction", self.worker)
        self.namespace.kubectl(
            "create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction)
        )

    def assert_survives(self):
        """Ray knows of the drain, the pod waits for the task, and then for nothing else."""
        api, run = self.namespace.api, self.namespace.exec
        log = "/tmp/ray/session_latest/logs/raylet.out"
        eventually(lambda: run(self.worker, "grep", "Drain raylet RPC", log), 60)
        consistently(lambda: api.get("pods", self.worker), 2)
        # The container may end before the command has reported.
        run(self.worker, "bash", "-c", "(sleep 0.3; touch /tmp/finish) &>/dev/null &")
        eventually(lambda: f"ran on {self.worker}" in run(self.head, "cat", "/tmp/driver.log"))
        eventually(lambda: not api.find("pods", self.worker), 15)


def annotate(cluster, **values):
    annotations = {f"rayway.dev/{key.replace('_', '-')}": value for key, value in values.items()}
    cluster.api.patch("rayclusters", cluster.name, {"metadata": {"annotations": annotations}})


def roll(cluster):
    annotate(cluster, roll_workers="1")
    cluster.edit_group(rayStartParams={"num-cpus": "2"})


def test_a_task_survives_an_eviction_a_roll_and_a_scale_down(namespace):
    namespace.apply(example("cluster"))
    cluster = Cluster(namespace.api, "demo")

    busy = Busy(namespace, cluster)
    busy.evict()
    busy.assert_survives()

    busy = Busy(namespace, cluster)
    roll(cluster)
    busy.assert_survives()
    eventually(lambda: cluster.condition("PodsOutdated") is None)

    busy = Busy(namespace, cluster)
    cluster.edit_group(replicas=0)
    busy.assert_survives()


@pytest.mark.full
def test_a_roll_beside_the_autoscaler_and_a_suspension_that_does_not_wait(namespace):
    manifest = example("autoscaler")
    manifest["spec"]["workerGroupSpecs"][0] |= {"replicas": 1, "minReplicas": 1}
    namespace.apply(manifest)
    cluster = Cluster(namespace.api, "elastic")

    busy = Busy(namespace, cluster)
    roll(cluster)
    replacement = cluster.await_workers(1, without=[busy.worker])
    time.sleep(6)  # one round of the autoscaler
    busy.assert_survives()
    busy = Busy(namespace, cluster)
    assert {busy.worker} == replacement
    assert cluster.get()["spec"]["workerGroupSpecs"][0]["replicas"] == 1

    # The worker has ten minutes to drain, and the head half a minute.
    cluster.edit(suspend=True)
    namespace.wait("raycluster/elastic", "condition=RayClusterSuspended", 45)


@pytest.mark.full
def test_under_tls_the_operator_drains_a_worker_without_the_hook(namespace):
    secret = ("create", "secret", "generic", "--from-file=/run/pki/ca.crt")
    namespace.kubectl(*secret, "ca", "--from-file=/run/pki/ca.key")
    namespace.kubectl(
        *(*secret, "caller", "--from-file=tls.crt=/run/pki/ingress.crt"),
        "--from-file=tls.key=/run/pki/ingress.key",
    )
    manifest = example("cluster")
    manifest["metadata"]["annotations"] = {
        "rayway.dev/gateway-tls-secret": "caller",
        "rayway.dev/worker-drain-timeout": "0",
        "rayway.dev/disruption-budget": "0",
    }
    for group in [manifest["spec"]["headGroupSpec"], *manifest["spec"]["workerGroupSpecs"]]:
        pod = group["template"]["spec"]
        pod["volumes"] = [{"name": "ca", "secret": {"secretName": "ca"}}]
        pod["containers"][0] |= {
            "volumeMounts": [{"name": "ca", "mountPath": "/ca"}],
            "args": [SIGN.format(head=f"demo-head-svc.{namespace.name}.svc.lab.test")],
            "env": [
                {"name": "RAY_USE_TLS", "value": "1"},
                {"name": "RAY_TLS_CA_CERT", "value": "/ca/ca.crt"},
                {"name": "RAY_TLS_SERVER_CERT", "value": "/tmp/tls.crt"},
                {"name": "RAY_TLS_SERVER_KEY", "value": "/tmp/tls.key"},
                {"name": "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "value": "0"},
            ],
        }
    namespace.apply(manifest)
    cluster = Cluster(namespace.api, "demo")

    busy = Busy(namespace, cluster)
    assert "lifecycle" not in cluster.workers()[0]["spec"]["containers"][0]
    annotate(cluster, worker_drain_timeout="5m")
    roll(cluster)
    busy.assert_survives()

    cluster.await_workers(1, without=[busy.worker])
    busy = Busy(namespace, cluster)
    with pytest.raises(CommandError, match="disruption budget"):
        busy.evict()
    annotate(cluster, disruption_budget="1")
    eventually(lambda: busy.evict() is None)
    busy.assert_survives()
