"""Real Ray in a lab of its own, whose pods and Services have only IPv6 addresses."""

import pytest

from tests.harness import eventually, ray_job
from tests.harness.hosts import DOMAIN
from tests.harness.lab import Lab, example
from tests.harness.serving import Service, example_code, service_spec

pytestmark = pytest.mark.full

NODES = "import ray; ray.init(); print(*(node['NodeManagerAddress'] for node in ray.nodes()))"


@pytest.fixture(scope="module")
def bare_lab():
    with Lab(LAB_IP_FAMILY="IPv6") as lab:
        yield lab


@pytest.fixture(scope="module")
def lab(bare_lab):
    bare_lab.install_operator(
        f"--set=gateway.enabled=true,gateway.domain={DOMAIN},gateway.replicas=1"
    )
    return bare_lab


def succeeded(namespace, job):
    namespace.apply(job)
    name = job["metadata"]["name"]
    eventually(lambda: namespace.api.get("rayjobs", name)["status"]["endTime"], 90)
    return namespace.api.get("rayjobs", name)["status"]["jobStatus"] == "SUCCEEDED"


def test_a_cluster_runs_tasks_and_jobs(namespace):
    cluster = example("cluster")
    # Ray must also work on the ports that a mesh is told of.
    cluster["metadata"]["annotations"] = {"rayway.dev/mesh": "istio"}
    namespace.apply(cluster)
    namespace.wait("raycluster/demo")

    assert "-worker-" in namespace.run_ray("demo")
    addresses = {pod["status"]["podIP"] for pod in namespace.api.list("pods")}
    assert set(namespace.run_ray("demo", NODES).split()) == addresses
    assert all(":" in address for address in addresses)
    assert succeeded(namespace, ray_job("job", on="demo"))


def test_a_service_is_deployed_through_the_api_server_and_serves(lab, namespace):
    lab.install_operator("--reuse-values", "--set=useKubernetesProxy=true")
    namespace.apply(example_code())
    service = Service(namespace)
    service.create(service_spec("1", worker=False))
    cluster = service.await_version("1")

    for endpoint in (service.through_plain_service(), service.through_gateway()):
        assert service.wait(endpoint.try_get, "an answer", 20)["version"] == "1"
    assert succeeded(namespace, ray_job("job", on=cluster, submissionMode="HTTPMode"))
