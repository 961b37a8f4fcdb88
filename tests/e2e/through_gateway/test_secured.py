"""Real Ray with mutual TLS, and with Kubernetes reviewing its tokens."""

import pytest
import yaml

from tests.e2e.through_gateway.support import WHERE_A_TASK_RUNS, Served, session
from tests.harness import eventually, ray_job
from tests.harness.cert_manager import CertManager
from tests.harness.hosts import Host
from tests.harness.lab import ROOT, example

IS_PLAIN_GRPC_ANSWERED = """
import grpc
try:
    grpc.channel_ready_future(grpc.insecure_channel("127.0.0.1:6379")).result(timeout=1)
    print("yes")
except grpc.FutureTimeoutError:
    print("no")
"""


@pytest.fixture
def cert_manager(namespace, tmp_path):
    with CertManager(namespace.api, tmp_path).running():
        yield


@pytest.fixture
def secured(namespace, cert_manager):
    """The example's cluster, not yet applied, with what its comment and its first objects give."""
    *access, _ = yaml.safe_load_all((ROOT / "examples" / "secured.yaml").read_text())
    namespace.apply(*access)
    namespace.kubectl(
        *("create", "clusterrolebinding", namespace.name, "--clusterrole=system:auth-delegator"),
        f"--serviceaccount={namespace.name}:secured",
    )
    cluster = example("secured")
    head = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["env"] = [{"name": "GRPC_ENABLE_FORK_SUPPORT", "value": "0"}]
    return cluster


def test_a_user_reaches_a_secured_cluster_that_scales_up(ingress, namespace, secured):
    secured["spec"]["enableInTreeAutoscaling"] = True
    secured["spec"]["workerGroupSpecs"][0] |= {"replicas": 0, "maxReplicas": 1}
    cluster = Served(namespace, secured).wait()

    laptop = Host(namespace.lab, "laptop", RAYWAY_TOKEN=cluster.kubernetes_token("alice"))
    with session(laptop, cluster.address) as python:
        assert python.run(WHERE_A_TASK_RUNS) == cluster.worker

    def status_at_head(token):
        headers = {"Authorization": f"Bearer {token}"}
        return namespace.lab.http_get((cluster.head_ip, 8265), "/api/jobs/", headers)[0]

    assert status_at_head(cluster.kubernetes_token("bob")) == 200
    assert status_at_head(cluster.kubernetes_token("carol", with_access=False)) == 403
    assert namespace.run_ray("secured", IS_PLAIN_GRPC_ANSWERED) == "no"

    namespace.apply(ray_job("guest", on="secured"))
    namespace.wait("rayjob/guest", "jsonpath={.status.jobStatus}=SUCCEEDED")


@pytest.mark.full
def test_a_job_runs_on_a_secured_cluster_of_its_own_and_leaves_no_key(namespace, secured):
    # Its cluster's name is not known ahead.
    everywhere = [{"op": "remove", "path": "/rules/0/resourceNames"}]
    namespace.api.patch("roles", "secured-user", everywhere)
    job = example("job")
    job["spec"]["rayClusterSpec"] = secured["spec"]

    namespace.apply(job)

    namespace.wait("rayjob/hello", "jsonpath={.status.jobStatus}=SUCCEEDED")
    eventually(lambda: namespace.api.list("secrets") == [], 60, "the Secrets to go")
