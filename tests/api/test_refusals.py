"""Objects that the operator must not run, and how it says so."""

import pytest

from tests.harness import eventually, names, ray_cluster, worker_group

pytestmark = pytest.mark.usefixtures("operator")

GROUP = "spec.workerGroupSpecs[0]"
NO_CONTAINERS = {"spec": {"containers": []}}


@pytest.mark.parametrize(
    ("field", "spec"),
    [
        (f"{GROUP}.minReplicas", {"workers": [worker_group(minReplicas=3, maxReplicas=2)]}),
        (f"{GROUP}.maxReplicas", {"workers": [worker_group(maxReplicas=-1)]}),
        (f"{GROUP}.template", {"workers": [worker_group(template=NO_CONTAINERS)]}),
        ("spec.workerGroupSpecs[1].groupName", {"workers": [worker_group(), worker_group()]}),
        (f"{GROUP}.groupName", {"workers": [worker_group("a_b")]}),
        ("spec.workerGroupSpecs", {"workers": 2**31 - 1}),
        ("spec.rayVersion", {"rayVersion": "2.9.0", "authOptions": {"mode": "token"}}),
        ("metadata.name", {"name": "c" * 54}),
        ("metadata.name", {"name": "dotted.name"}),
    ],
)
def test_an_invalid_cluster_is_told_the_field_and_gets_nothing(create, api, field, spec):
    cluster = create(**spec)

    cluster.await_condition("Ready", False, "InvalidSpec", saying=[field])

    (event,) = eventually(cluster.events)
    part = "Metadata" if field.startswith("metadata") else "Spec"
    assert (event["type"], event["reason"]) == ("Warning", f"InvalidRayCluster{part}")
    assert api.list("pods") == api.list("services") == []


def test_an_invalid_edit_leaves_the_pods_alone_until_it_is_corrected(create, settle):
    cluster = create(workers=2).bring_up()
    before = names(cluster.pods())

    cluster.edit_group(replicas=0, minReplicas=1, maxReplicas=0)

    cluster.await_condition("SpecNotApplied", True, "InvalidSpec", [f"{GROUP}.minReplicas"])
    settle()
    assert names(cluster.pods()) == before
    assert cluster.status()["state"] == "ready"
    assert len(cluster.events("InvalidRayClusterSpec")) == 1

    cluster.edit_group(replicas=3, maxReplicas=3)
    cluster.bring_up()
    assert names(cluster.pods()) > before
    assert cluster.condition("SpecNotApplied") is None


def test_a_template_that_the_api_server_refuses_is_reported_and_can_be_corrected(create):
    group = worker_group()
    group["template"]["spec"]["containers"][0]["volumeMounts"] = [{"name": "no", "mountPath": "/x"}]
    cluster = create(workers=[group])

    cluster.await_condition("ReplicaFailure", True, "FailedCreateWorkerPod", ["volumeMounts"])
    cluster.await_condition("Ready", False, saying=["volumeMounts"])

    cluster.edit(workerGroupSpecs=[worker_group()])
    cluster.bring_up()
    assert cluster.condition("ReplicaFailure") is None


def test_managed_by_decides_who_acts(create, api):
    multikueue = "kueue.x-k8s.io/multikueue"
    theirs = create(name="theirs", managedBy=multikueue)
    job = {"rayClusterSpec": ray_cluster()["spec"], "managedBy": multikueue}
    api.create(ray_cluster("theirs") | {"kind": "RayJob", "spec": job})

    create(name="ours", managedBy="ray.io/kuberay-operator").bring_up()

    assert not theirs.status()
    assert theirs.pods() == theirs.events() == []
    assert names(api.list("services")) == {"ours-head-svc"}
    assert "status" not in api.get("rayjobs", "theirs")
