"""From a manifest to a Ready cluster, and what the status says on the way."""

import json
import re

import pytest

from tests.harness import (
    Cluster,
    consistently,
    eventually,
    name_of,
    names,
    ray_cluster,
    worker_group,
)

pytestmark = pytest.mark.usefixtures("operator")

SIGNAL = "rayway.dev/head-address"


def test_a_new_cluster_gets_its_pods_and_service_at_once(create):
    cluster = create(workers=2)

    workers = cluster.await_workers(2)

    assert re.fullmatch("demo-head-[a-z0-9]{5}", name_of(cluster.head()))
    assert all(re.fullmatch("demo-workers-worker-[a-z0-9]{5}", name) for name in workers)
    for child in [*cluster.pods(), cluster.head_service()]:
        (owner,) = child["metadata"]["ownerReferences"]
        assert (owner["uid"], owner["controller"]) == (cluster.get()["metadata"]["uid"], True)
    cluster.await_condition("Ready", False, saying=[name_of(cluster.head())])
    cluster.await_condition("RayClusterProvisioned", False, "RayClusterPodsProvisioning")
    assert not cluster.status().get("state")
    reasons = {"CreatedService", "CreatedHeadPod", "CreatedWorkerPod"}
    eventually(lambda: {event["reason"] for event in cluster.events()} == reasons)


def test_a_ready_cluster_has_the_status_that_other_tools_read(create, control_plane, api):
    groups = [
        worker_group("small", 2, minReplicas=1, maxReplicas=5),
        worker_group("wide", 1, maxReplicas=2, numOfHosts=2),
    ]
    cluster = create(workers=groups).bring_up()

    head = cluster.head()
    address = head["status"]["podIP"]
    ports = {"client": 10001, "dashboard": 8265, "gcs-server": 6379, "metrics": 8080, "serve": 8000}
    cluster.await_status(
        state="ready",
        observedGeneration=1,
        desiredWorkerReplicas=4,
        minWorkerReplicas=1,
        maxWorkerReplicas=9,
        readyWorkerReplicas=4,
        availableWorkerReplicas=4,
        desiredCPU="5",
        desiredMemory="10Gi",
        endpoints={name: str(port) for name, port in ports.items()},
        head={
            "podName": name_of(head),
            "podIP": address,
            "serviceName": "demo-head-svc",
            "serviceIP": address,
        },
    )
    assert list(cluster.status()["stateTransitionTimes"]) == ["ready"]
    cluster.await_condition("HeadPodReady", True, "HeadPodRunningAndReady")
    cluster.await_condition("RayClusterProvisioned", True, "AllPodRunningAndReadyFirstTime")
    assert cluster.condition("ReplicaFailure") is None
    control_plane.kubectl("wait", "-n", api.namespace, "--for=condition=Ready", "raycluster/demo")


def test_kubectl_wait_does_not_take_an_earlier_generation_for_ready(
    create, operator, control_plane, api
):
    cluster = create().bring_up()
    operator.pause()

    cluster.edit_group(replicas=2)

    with pytest.raises(AssertionError, match="timed out"):
        control_plane.kubectl(
            "wait", "-n", api.namespace, "--for=condition=Ready", "--timeout=1s", "raycluster/demo"
        )


@pytest.mark.parametrize("role", ["head", "worker"])
def test_ready_follows_the_pods_while_state_stays(create, node, role):
    cluster = create().bring_up()
    (pod,) = cluster.pods(f"ray.io/node-type={role}")

    node.running(pod, ready=False)

    cluster.await_condition("Ready", False, saying=[name_of(pod)])
    cluster.await_condition("HeadPodReady", role != "head")
    cluster.await_condition("RayClusterProvisioned", True)
    assert cluster.status()["state"] == "ready"
    node.ready(pod)
    cluster.await_condition("Ready")


def test_the_message_names_every_pod_at_fault_and_the_cause(create, node):
    cluster = create(workers=3)
    fine, at_fault, _ = sorted(cluster.await_workers(3))
    head = name_of(cluster.head())

    node.initializing(fine)
    node.unschedulable(at_fault, "0/3 nodes are available: Insufficient nvidia.com/gpu")
    node.waiting(head, "ImagePullBackOff", "no such tag")

    causes = [at_fault, "Insufficient nvidia.com/gpu", head, "ImagePullBackOff", "no such tag"]
    cluster.await_condition("Ready", False, saying=causes)
    cluster.await_condition("HeadPodReady", False, "ImagePullBackOff")


@pytest.mark.parametrize("role", ["head", "worker"])
@pytest.mark.parametrize("phase", ["Failed", "Succeeded", "Running"])
def test_a_pod_whose_ray_has_ended_is_replaced_under_a_new_name(create, node, role, phase):
    manifest = ray_cluster()
    for group in (manifest["spec"]["headGroupSpec"], *manifest["spec"]["workerGroupSpecs"]):
        group["template"]["spec"]["restartPolicy"] = "Never"
    cluster = create(manifest).bring_up()
    before = names(cluster.pods())
    (pod,) = cluster.pods(f"ray.io/node-type={role}")

    node.failed(pod, "OOMKilled", 137, phase)

    (new,) = eventually(lambda: names(cluster.pods()) - before)
    assert names(cluster.pods()) == before - {name_of(pod)} | {new}
    (event,) = eventually(lambda: cluster.events(f"Deleted{role.title()}Pod"))
    assert name_of(pod) in event["message"]
    assert "OOMKilled" in event["message"]


def test_a_pod_that_the_kubelet_restarts_is_kept(create, node):
    cluster = create().bring_up()
    before = names(cluster.pods())

    node.failed(cluster.head(), phase="Running")

    cluster.await_condition("Ready", False, saying=["exit code 1"])
    assert names(cluster.pods()) == before


@pytest.mark.parametrize("role", ["head", "worker"])
def test_a_pod_deleted_as_soon_as_it_appears_never_lends_its_name(create, api, history, role):
    cluster = create()

    for _ in range(4):
        (pod,) = eventually(lambda: cluster.pods(f"ray.io/node-type={role}"))
        api.delete("pods", name_of(pod))
    cluster.bring_up()

    made = history.made()
    assert len(made) == len(set(made)) == 6


def test_workers_are_signalled_only_once_the_endpoint_slice_lists_the_head(create, node):
    cluster = create(workers=2)
    cluster.await_workers(2)

    def signals():
        return {pod["metadata"].get("annotations", {}).get(SIGNAL) for pod in cluster.workers()}

    node.publish_endpoints()
    head = node.running(cluster.head())
    eventually(lambda: cluster.status()["head"]["podIP"])
    assert signals() == {None}

    node.publish_endpoints()
    eventually(lambda: signals() == {head["status"]["podIP"]})

    cluster.edit_group(replicas=3)
    cluster.await_workers(3)
    assert signals() == {head["status"]["podIP"]}


def test_the_endpoint_of_an_earlier_head_is_no_signal(create, node):
    cluster = create().bring_up()
    old = cluster.head()
    worker = names(cluster.workers())
    node.remove(old)
    head = node.running(cluster.await_new_head(old))

    cluster.edit_group(replicas=2)

    (new,) = cluster.await_workers(2) - worker

    def signal():
        return cluster.api.get("pods", new)["metadata"].get("annotations", {}).get(SIGNAL)

    consistently(lambda: signal() is None, 0.3)
    node.publish_endpoints()
    eventually(lambda: signal() == head["status"]["podIP"])


def test_a_v1alpha1_manifest_runs(create):
    cluster = create(ray_cluster() | {"apiVersion": "ray.io/v1alpha1"}).bring_up()

    assert cluster.head()["metadata"]["ownerReferences"][0]["apiVersion"] == "ray.io/v1"


def test_the_longest_names_run(create):
    group = worker_group("G" + "g" * 62, numOfHosts=2)
    manifest = ray_cluster("c" * 53, [group], enableInTreeAutoscaling=True, authOptions={})
    manifest["spec"]["headGroupSpec"]["enableIngress"] = True

    cluster = create(manifest).bring_up()

    assert len(cluster.workers()) == 2
    assert cluster.condition("SpecNotApplied") is None


def test_a_cluster_without_worker_groups_becomes_ready(create):
    manifest = ray_cluster()
    del manifest["spec"]["workerGroupSpecs"]

    assert len(create(manifest).bring_up().pods()) == 1


def test_status_writes_leave_the_spec_to_whoever_applied_it(api, control_plane):
    def apply(workers):
        manifest = json.dumps(ray_cluster(workers=workers))
        control_plane.kubectl(
            "apply", "--server-side", "-n", api.namespace, "-f", "-", stdin=manifest
        )

    apply(1)
    cluster = Cluster(api, "demo").bring_up()

    live = cluster.get()
    assert live["metadata"]["generation"] == 1
    owners = {each["manager"]: each for each in live["metadata"]["managedFields"]}
    assert list(owners.pop("kubectl")["fieldsV1"]) == ["f:spec"]
    assert [list(each["fieldsV1"]) for each in owners.values()] == [["f:status"]]
    apply(2)
    cluster.await_workers(2)


def test_a_condition_of_another_controller_is_kept(create, api):
    cluster = create().bring_up()
    theirs = cluster.condition("Ready") | {"type": "example.com/Audited"}
    step = {"op": "add", "path": "/status/conditions/-", "value": theirs}
    api.patch("rayclusters/status", "demo", [step])

    cluster.edit_group(replicas=2)
    cluster.bring_up()

    assert cluster.condition("example.com/Audited") == theirs


def test_a_cluster_being_deleted_gets_no_new_pods(create, api, node):
    manifest = ray_cluster()
    manifest["metadata"]["finalizers"] = ["example.com/hold"]
    cluster = create(manifest).bring_up()

    api.delete("rayclusters", "demo")
    for pod in cluster.pods():
        node.remove(pod)

    consistently(lambda: not cluster.pods(), 0.5)


def test_a_cluster_made_again_waits_for_the_children_of_the_last(create, api, node, history):
    old = create().bring_up()
    leftovers, service = old.pods(), old.head_service()
    api.delete("rayclusters", "demo")

    cluster = create()

    cluster.await_condition("Ready", False, saying=["demo-head"])
    api.delete("services", name_of(service))
    cluster.await_condition("Ready", False, saying=[name_of(leftovers[0])])
    for pod in leftovers:
        node.remove(pod)
    cluster.bring_up()
    assert names(cluster.pods()).isdisjoint(names(leftovers))
    assert history.peaks().heads == 1
