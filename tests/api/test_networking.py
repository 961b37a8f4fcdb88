"""Dual-stack Services, and pods with Istio's proxy. No Istio runs here: the tests inject it."""

import pytest

from tests.api.test_jobs import cluster_spec, start_head
from tests.harness import (
    ControlPlane,
    consistently,
    eventually,
    name_of,
    ray_cluster,
    ray_job,
    rayway_crds,
)
from tests.harness.node import endpoint_slice
from tests.harness.stand_in_jobs import StandInJobs

SIGNAL = "rayway.dev/head-address"
PROXY = {"name": "istio-proxy", "image": "proxy"}


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    flags = ["--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112"]
    with ControlPlane(tmp_path_factory.mktemp("dual"), audit=True, flags=flags) as plane:
        plane.install_crds(rayway_crds())
        yield plane


def with_head_service(spec):
    manifest = ray_cluster()
    manifest["spec"]["headGroupSpec"]["headService"] = {"spec": spec}
    return manifest


def signal(cluster):
    return cluster.workers()[0]["metadata"]["annotations"].get(SIGNAL)


def test_a_head_service_gains_and_loses_a_family_and_keeps_its_address(operator, create, settle):
    cluster = create(with_head_service({"ipFamilyPolicy": "SingleStack"})).bring_up()
    (first,) = cluster.head_service()["spec"]["clusterIPs"]

    cluster.edit_head(headService={"spec": {"ipFamilyPolicy": "RequireDualStack"}})

    eventually(lambda: cluster.head_service()["spec"]["ipFamilies"] == ["IPv4", "IPv6"])
    before = settle()
    operator.stop()
    operator.start()
    assert settle() == before
    cluster.edit_head(headService={"spec": {"ipFamilyPolicy": "SingleStack"}})
    eventually(lambda: cluster.head_service()["spec"]["clusterIPs"] == [first])


def test_a_jobs_head_service_has_both_families_and_addresses_of_its_own(operator, api, node):
    spec = {"ipFamilyPolicy": "RequireDualStack", "ipFamilies": ["IPv6", "IPv4"]}
    with StandInJobs() as ray:
        cluster = cluster_spec(ray.port)
        cluster["headGroupSpec"]["headService"] = {"spec": spec}
        api.create(ray_job(rayClusterSpec=cluster, submissionMode="HTTPMode"))
        start_head(api, node)

        eventually(lambda: len(api.list("services")) == 2)
    services = [service["spec"] for service in api.list("services")]
    assert [each["ipFamilies"] for each in services] == [spec["ipFamilies"]] * 2
    assert len({address for each in services for address in each["clusterIPs"]}) == 4


def test_workers_are_signalled_when_the_service_lists_the_heads_second_address(
    operator, create, api, node
):
    cluster = create(with_head_service({"ipFamilies": ["IPv6"]}))
    head = node.running(cluster.head())
    node.initializing(eventually(cluster.workers)[0])
    listed = endpoint_slice(cluster.head_service(), [head]) | {"addressType": "IPv6"}
    listed["endpoints"][0]["addresses"] = ["fd00:244::2"]

    api.create(listed)

    eventually(lambda: signal(cluster) == head["status"]["podIP"])


def test_in_an_ipv6_cluster_ray_is_given_the_pods_address(start_operator, create):
    start_operator(env={"KUBERNETES_SERVICE_HOST": "fd00:96::1"})
    script = create().head()["spec"]["containers"][0]["args"][0]
    assert "--node-ip-address=$(RAYWAY_POD_IP)" in script
    assert "--dashboard-host=::" in script


def test_a_worker_behind_a_proxy_is_let_go_when_the_head_is_ready(operator, create, node):
    manifest = ray_cluster()
    manifest["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"].append(PROXY)
    cluster = create(manifest)
    head = node.running(cluster.head())
    node.initializing(eventually(cluster.workers)[0])
    node.publish_endpoints()
    consistently(lambda: signal(cluster) is None, 1)

    node.ready(head)

    eventually(lambda: signal(cluster) == f"{head['status']['podIP']}\nready")


def test_ray_is_found_behind_a_proxy_that_was_put_first(start_operator, create, api, node):
    first = start_operator()
    cluster = create().bring_up()
    first.stop()
    (worker,) = cluster.workers()
    api.delete("pods", name_of(worker))
    worker["metadata"].pop("resourceVersion")
    worker["spec"]["containers"].insert(0, PROXY)
    worker["spec"]["restartPolicy"] = "Never"
    status = node.ready(api.create({"apiVersion": "v1", "kind": "Pod", **worker}))["status"]
    status["containerStatuses"][1] |= {"state": {"terminated": {"exitCode": 1}}, "ready": False}
    node.set_status(worker, status)
    uid = cluster.workers()[0]["metadata"]["uid"]

    start_operator()

    eventually(lambda: cluster.workers()[0]["metadata"]["uid"] != uid)


def test_the_mesh_service_and_protocols_follow_the_annotations(operator, create, api, settle):
    manifest = ray_cluster()
    keys = {"rayway.dev/mesh": "istio", "rayway.dev/app-protocols": "true"}
    manifest["metadata"]["annotations"] = keys
    cluster = create(manifest).bring_up()

    def protocols():
        return {
            port["port"]: port["appProtocol"] for port in cluster.head_service()["spec"]["ports"]
        }

    service = cluster.child("services", "-mesh")
    assert service["metadata"]["annotations"]["networking.istio.io/exportTo"] == "."
    assert {6380, 10002, 10101, 52365} < {port["port"] for port in service["spec"]["ports"]}
    assert protocols() == {6379: "grpc", 10001: "grpc", 8265: "http", 8080: "http", 8000: "http"}
    before = settle()
    operator.stop()
    operator.start()
    assert settle() == before

    api.patch("rayclusters", "demo", {"metadata": {"annotations": dict.fromkeys(keys)}})

    eventually(lambda: not api.find("services", "demo-mesh"))
    eventually(lambda: set(protocols().values()) == {"tcp"})
