"""No writes while nothing changes."""

from tests.harness import (
    consistently,
    name_of,
    owner_reference,
    plain_pod,
    ray_cluster,
    worker_group,
)


def everything():
    groups = [worker_group("a", 2), worker_group("b", numOfHosts=2)]
    manifest = ray_cluster("rich", groups, enableInTreeAutoscaling=True, authOptions={})
    manifest["metadata"]["annotations"] = {"ray.io/enable-serve-service": "true"}
    manifest["spec"]["upgradeStrategy"] = {"type": "Recreate"}
    ports = [{"name": "extra", "port": 81, "targetPort": 0, "nodePort": 0}]
    service = {"spec": {"type": "LoadBalancer", "ports": ports, "sessionAffinity": "ClientIP"}}
    manifest["spec"]["headGroupSpec"] |= {"enableIngress": True, "headService": service}
    return manifest


def test_settled_clusters_cause_no_writes_even_across_a_restart(
    operator, create, api, node, settle
):
    rich = create(everything()).bring_up()
    create(name="suspended", suspend=True)
    create(name="invalid", workers=[worker_group(maxReplicas=-1)])
    node.waiting(create(name="stuck").head(), "ImagePullBackOff")
    api.create(ray_cluster("job") | {"kind": "RayJob", "spec": {"entrypoint": "true"}})
    before = settle()

    api.patch("rayclusters", "rich", {"metadata": {"labels": {"touched": "yes"}}})
    api.patch("pods", name_of(rich.head()), {"metadata": {"annotations": {"touched": "yes"}}})
    api.patch("services", "rich-head-svc", {"metadata": {"annotations": {"touched": "yes"}}})
    assert settle() == before

    operator.kill()
    operator.start()
    assert settle() == before


def test_a_restart_does_not_rewrite_a_failure(operator, create):
    group = worker_group()
    group["template"]["spec"]["serviceAccountName"] = "absent"
    cluster = create(workers=[group])
    cluster.await_condition("ReplicaFailure")
    cluster.await_condition("Ready", False, saying=["absent", name_of(cluster.head())])
    before = cluster.get()["metadata"]["resourceVersion"]

    operator.stop()
    operator.start()

    consistently(lambda: cluster.get()["metadata"]["resourceVersion"] == before, 1.2)


def test_kuberays_pods_are_adopted_untouched(start_operator, create, api, node, settle):
    cluster = create(workers=2, upgradeStrategy={"type": "Recreate"})
    owners = [owner_reference(cluster.get())]
    stamp = {"ray.io/upgrade-strategy-recreate-hash": "A" * 32, "ray.io/kuberay-version": "v1.7.0"}
    for role, group in [("head", "headgroup"), ("worker", "workers"), ("worker", "workers")]:
        labels = {"ray.io/cluster": "demo", "ray.io/node-type": role, "ray.io/group": group}
        metadata = {"generateName": f"demo-{role}-", "labels": labels, "ownerReferences": owners}
        api.create(plain_pod(metadata | {"annotations": stamp if role == "head" else {}}))
    node.ready_all()
    workers = cluster.workers()

    operator = start_operator()

    cluster.await_condition("Ready")
    adoption = settle()
    # Only the head's hash, which is KubeRay's own, is written anew.
    assert [write for write in adoption if "pods" in write] == ["patch pods"]
    assert cluster.workers() == workers
    operator.stop()
    operator.start()
    assert settle() == adoption
