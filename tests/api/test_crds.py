import json
import subprocess
from pathlib import Path

import pytest

from tests.harness import (
    ApiError,
    ControlPlane,
    eventually,
    ray_cluster,
    rayway_binary,
    rayway_crds,
)
from tests.harness.manifests import pod_template

ANNOTATION_LIMIT = 262_144
REPLICAS = "/spec/workerGroupSpecs/0/replicas"


def rayway(*arguments):
    return subprocess.check_output([rayway_binary(), *arguments], text=True, timeout=60)


def manifest(kind, spec, version="v1"):
    metadata = {"name": "demo"}
    return {"apiVersion": f"ray.io/{version}", "kind": kind, "metadata": metadata, "spec": spec}


def refusal(request):
    with pytest.raises(ApiError) as caught:
        request()
    assert caught.value.status == 422
    return caught.value.message


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "api.md"
    assert page.read_text() == rayway("crds", "--reference"), (
        "run: build/rayway crds --reference > docs/api.md"
    )


def test_plain_kubectl_apply_installs_the_crds_and_then_changes_nothing(tmp_path):
    with ControlPlane(tmp_path) as plane:
        assert plane.kubectl("apply", "-f", "-", stdin=rayway("crds")).count(" created") == 4
        installed = plane.admin.list("customresourcedefinitions")
        plane.kubectl("apply", "-f", "-", stdin=rayway("crds"))
        for definition in installed:
            metadata = definition["metadata"]
            again = plane.admin.get("customresourcedefinitions", metadata["name"])
            assert again["metadata"]["generation"] == 1
            # Tools such as Helm and Argo CD add annotations of their own.
            assert sum(map(len, metadata["annotations"].values())) < ANNOTATION_LIMIT - 4096


def test_every_kind_has_a_status_and_is_in_the_category_all():
    definitions = {each["spec"]["names"]["kind"]: each["spec"] for each in rayway_crds()}
    assert sorted(definitions) == ["RayCluster", "RayCronJob", "RayJob", "RayService"]
    for spec in definitions.values():
        assert spec["names"]["categories"] == ["all"]
        assert all("status" in version["subresources"] for version in spec["versions"])


def test_defaults_that_the_autoscaler_needs_are_filled_in(api):
    group = {"groupName": "workers", "template": pod_template("ray")}
    [stored] = api.create(ray_cluster(workers=[group]))["spec"]["workerGroupSpecs"]
    defaults = {"replicas": 0, "minReplicas": 0, "maxReplicas": 2**31 - 1}
    assert stored == group | defaults | {"numOfHosts": 1, "priority": 0}


def test_a_job_template_gets_a_jobs_defaults(api):
    stored = api.create(manifest("RayCronJob", {"schedule": "@hourly", "jobTemplate": {}}))
    defaults = {"submissionMode": "K8sJobMode", "backoffLimit": 0, "ttlSecondsAfterFinished": 0}
    assert stored["spec"]["jobTemplate"] == defaults


def test_pod_fields_are_kept_and_unknown_ones_pruned(api):
    cluster = ray_cluster()
    template = cluster["spec"]["headGroupSpec"]["template"]
    template["metadata"] = {"labels": {"team": "a"}, "annotations": {"note": "b"}}
    template["spec"]["schedulingGroup"] = {"podGroupName": "new-in-kubernetes-1-36"}
    template["spec"]["containers"][0]["readinessProbe"] = {"tcpSocket": {"port": "dashboard"}}
    expected = json.loads(json.dumps(template))
    template["spec"]["noSuchField"] = True
    assert api.create(cluster)["spec"]["headGroupSpec"]["template"] == expected


@pytest.mark.parametrize("quantity", [2, "500m", "1.5Gi", ".5", "1e3", "+1k"])
def test_quantities_are_accepted(api, quantity):
    options = {"resources": {"limits": {"cpu": quantity}}}
    stored = api.create(ray_cluster(autoscalerOptions=options))
    assert stored["spec"]["autoscalerOptions"] == options


def head_with(**container):
    return {"template": {"spec": {"containers": [{"name": "ray", **container}]}}}


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"headGroupSpec": {}}, "headGroupSpec.template"),
        ({"headGroupSpec": head_with(args="text")}, "containers[0].args"),
        ({"headGroupSpec": head_with(resources={"limits": {"memory": "1GB"}})}, "limits.memory"),
        ({"headGroupSpec": head_with(env=[{"name": "A"}, {"name": "A"}])}, "env[1]"),
        ({"headGroupSpec": head_with() | {"rayStartParams": {"port": 1}}}, "rayStartParams.port"),
        ({"workerGroupSpecs": [head_with()]}, "workerGroupSpecs[0].groupName"),
        ({"upgradeStrategy": {"type": "Rolling"}}, "upgradeStrategy.type"),
        ({"managedBy": "example.com/other"}, "managedBy"),
    ],
)
def test_an_ill_formed_cluster_is_refused_by_field(api, spec, field):
    assert field in refusal(lambda: api.create(ray_cluster(**spec)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"managedBy": "kueue.x-k8s.io/multikueue"}, {"managedBy": "ray.io/kuberay-operator"}),
        (
            {"gcsFaultToleranceOptions": {"backend": "redis"}},
            {"gcsFaultToleranceOptions": {"backend": "rocksdb"}},
        ),
    ],
)
def test_immutable_fields_cannot_change(api, before, after):
    api.create(ray_cluster(**before))
    assert "immutable" in refusal(lambda: api.patch("rayclusters", "demo", {"spec": after}))


def rules(**condition):
    return {"deletionRules": [{"policy": "DeleteSelf", "condition": condition}]}


KEEP = {"policy": "DeleteNone"}


@pytest.mark.parametrize(
    ("strategy", "valid"),
    [
        ({"onSuccess": KEEP, "onFailure": KEEP}, True),
        (rules(jobStatus="FAILED"), True),
        (rules(jobDeploymentStatus="Failed"), True),
        ({}, False),
        ({"onSuccess": KEEP}, False),
        ({"onFailure": KEEP} | rules(jobStatus="FAILED"), False),
        ({"deletionRules": []}, False),
        (rules(), False),
        (rules(jobStatus="FAILED", jobDeploymentStatus="Failed"), False),
        (rules(jobStatus="FAILED", ttlSeconds=-1), False),
    ],
)
def test_a_deletion_strategy_takes_one_of_two_forms(api, strategy, valid):
    job = manifest("RayJob", {"deletionStrategy": strategy})
    if valid:
        assert api.create(job)["spec"]["deletionStrategy"].keys() == strategy.keys()
    else:
        assert "deletionStrategy" in refusal(lambda: api.create(job))


@pytest.mark.parametrize("kind", ["RayCluster", "RayJob", "RayService"])
def test_v1alpha1_is_served_with_a_warning(control_plane, api, kind):
    spec = ray_cluster()["spec"] if kind == "RayCluster" else {}
    text = json.dumps(manifest(kind, spec, "v1alpha1"))
    output = control_plane.kubectl("create", "-n", api.namespace, "-f", "-", stdin=text)
    assert f"ray.io/v1alpha1 {kind} is deprecated" in output
    assert api.get(f"{kind.lower()}s", "demo")["apiVersion"] == "ray.io/v1"


def test_an_old_autoscalers_patch_through_v1alpha1_loses_nothing(api):
    spec = api.create(ray_cluster(authOptions={"mode": "token"}))["spec"]
    patch = [{"op": "replace", "path": REPLICAS, "value": 5}]
    path = api.path("rayclusters", "demo", "ray.io/v1alpha1")
    api.request("PATCH", path, patch, "application/json-patch+json")
    spec["workerGroupSpecs"][0]["replicas"] = 5
    assert api.get("rayclusters", "demo")["spec"] == spec


def test_kubectl_get_shows_the_ready_condition(control_plane, api):
    api.create(ray_cluster())
    common = {"reason": "Test", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    conditions = [
        {"type": "HeadPodReady", "status": "True", "message": "", **common},
        {"type": "Ready", "status": "False", "message": "waiting for a worker", **common},
    ]
    api.patch("rayclusters/status", "demo", {"status": {"conditions": conditions}})
    header, row = control_plane.kubectl("get", "rayclusters", "-n", api.namespace).splitlines()
    assert row[header.index("READY") :].startswith("False")
    assert "waiting" not in row
    wide = control_plane.kubectl("get", "rayclusters", "-n", api.namespace, "-o", "wide")
    assert wide.rstrip().endswith("waiting for a worker")


def test_kubectl_explain_describes_a_field(control_plane):
    field = "raycluster.spec.workerGroupSpecs.numOfHosts"
    assert "Pods per replica" in eventually(lambda: control_plane.kubectl("explain", field))
