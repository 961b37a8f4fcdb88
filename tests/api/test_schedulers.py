"""Batch schedulers, with schemaless CRDs in place of theirs, and the steps that Kueue takes."""

import pytest

from tests.harness import (
    Cluster,
    ControlPlane,
    consistently,
    eventually,
    name_of,
    owner_reference,
    ray_cluster,
    ray_job,
    rayway_crds,
)
from tests.harness.chart import Release
from tests.harness.manifests import schemaless_crd
from tests.harness.node import endpoint_slice, running_status
from tests.harness.stand_in_jobs import StandInJobs

VOLCANO = "scheduling.volcano.sh/v1beta1"
PLUGINS = "scheduling.x-k8s.io/v1alpha1"
KUBERNETES = "scheduling.k8s.io/v1alpha2"
GANG = {"ray.io/gang-scheduling-enabled": "true"}
PROTECTION = "scheduling.k8s.io/podgroup-protection"
FOR_VOLCANO = {"batchScheduler": "volcano"}
FOR_PLUGINS = {"batchScheduler": "scheduler-plugins"}
FOR_KUBERNETES = {"featureGates": {"KubernetesWAS": True}}


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    """This Kubernetes lacks the workload API, and a CRD can have its group only if that is free."""
    flags = ["--runtime-config=scheduling.k8s.io/v1=false", "--disable-admission-plugins=Priority"]
    with ControlPlane(tmp_path_factory.mktemp("control-plane"), audit=True, flags=flags) as plane:
        kinds = [(VOLCANO, "PodGroup"), (KUBERNETES, "PodGroup"), (KUBERNETES, "Workload")]
        plane.install_crds([*rayway_crds(), *(schemaless_crd(*kind) for kind in kinds)])
        yield plane


@pytest.fixture
def install(control_plane, api, start_operator):
    """Runs the operator with the chart's scheduler flags and rights. Returns its user's name."""
    release = Release(control_plane)

    def install(values):
        release.apply(watchNamespaces=[api.namespace], installCRDs=False, **values)
        wanted = ("--batch-scheduler", "--feature-gates")
        flags = [flag for flag in release.arguments() if flag.startswith(wanted)]
        start_operator(*flags, credentials=release.credentials("rayway"))
        return f"system:serviceaccount:{release.namespace}:rayway"

    return install


def labelled(manifest, labels):
    manifest["metadata"]["labels"] = labels
    return manifest


def read(api, api_version, name, resource="podgroups"):
    return api.request("GET", api.path(resource, name, api_version))


def await_group(api, name, members, cpu, api_version=VOLCANO):
    def check():
        spec = read(api, api_version, name)["spec"]
        assert (spec.get("minMember"), spec["minResources"].get("cpu")) == (members, cpu), spec
        return True

    eventually(check, what=f"PodGroup {name}")


def job_status(api):
    return api.get("rayjobs", "demo")["status"]


def await_phase(api, phase):
    eventually(lambda: job_status(api)["jobDeploymentStatus"] == phase, what=phase)


def job_cluster(api):
    return Cluster(api, eventually(lambda: job_status(api)["rayClusterName"]))


def ray_service():
    spec = {"rayClusterConfig": ray_cluster()["spec"], "serveConfigV2": "applications: []"}
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayService",
        "metadata": {"name": "web"},
        "spec": spec,
    }


def test_volcanos_group_follows_the_cluster(install, api, create, settle):
    user = install(FOR_VOLCANO)
    cluster = create(labelled(ray_cluster(), {"volcano.sh/queue-name": "research"})).bring_up()
    await_group(api, "ray-demo-pg", 2, "2")
    assert read(api, VOLCANO, "ray-demo-pg")["spec"]["queue"] == "research"
    assert {pod["spec"]["schedulerName"] for pod in cluster.pods()} == {"volcano"}
    assert not cluster.condition("SpecNotApplied")

    cluster.edit_group(replicas=3)
    await_group(api, "ray-demo-pg", 4, "4")
    cluster.edit(suspend=True)
    await_group(api, "ray-demo-pg", None, None)
    cluster.edit(suspend=False)
    await_group(api, "ray-demo-pg", 4, "4")
    cluster.bring_up()
    assert [write for write in settle(user) if "podgroups" in write] == [
        "create podgroups",
        *["patch podgroups"] * 3,
    ]


def test_a_group_that_kuberay_made_is_kept_and_resized(install, api, create):
    cluster = create()
    metadata = {"name": "ray-demo-pg", "ownerReferences": [owner_reference(cluster.get())]}
    spec = {"minMember": 2, "minResources": {"cpu": "2", "memory": "4Gi"}, "queue": "default"}
    theirs = {"apiVersion": VOLCANO, "kind": "PodGroup", "metadata": metadata, "spec": spec}
    theirs = api.create(theirs | {"status": {"phase": "Running"}})
    install(FOR_VOLCANO)
    cluster.edit_group(replicas=2)
    await_group(api, "ray-demo-pg", 3, "3")
    ours = read(api, VOLCANO, "ray-demo-pg")
    assert ours["metadata"]["uid"] == theirs["metadata"]["uid"]
    assert (ours["spec"]["queue"], ours["status"]["phase"]) == ("default", "Running")


def test_a_jobs_group_has_room_for_the_submitter_until_it_is_suspended(install, api, node):
    install(FOR_VOLCANO)
    api.create(ray_job(shutdownAfterJobFinishes=True))
    head = job_cluster(api).head()
    await_group(api, "ray-demo-pg", 1, "1500m")
    node.bind(head)
    for pod in (head, eventually(lambda: api.get("jobs", "demo"))["spec"]["template"]):
        assert pod["spec"]["schedulerName"] == "volcano"
        assert pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] == "ray-demo-pg"
    assert len(read(api, VOLCANO, "")["items"]) == 1

    api.patch("rayjobs", "demo", {"spec": {"suspend": True}})
    await_group(api, "ray-demo-pg", None, None)
    node.remove(head)
    await_phase(api, "Suspended")
    api.patch("rayjobs", "demo", {"spec": {"suspend": False}})
    await_group(api, "ray-demo-pg", 1, "1500m")


def test_a_finished_job_holds_room_only_while_its_cluster_lasts(install, api, node, settle):
    user = install(FOR_VOLCANO)
    with StandInJobs() as ray:
        spec = ray_cluster(workers=0)["spec"]
        spec["headGroupSpec"]["rayStartParams"] = {"dashboard-port": str(ray.port)}
        api.create(ray_job(rayClusterSpec=spec, submissionMode="HTTPMode"))
        cluster = job_cluster(api)
        head = cluster.head()
        head = node.set_status(head, running_status({**head, "status": {"podIP": "127.0.0.1"}}))
        api.create(endpoint_slice(cluster.head_service(), [head]) | {"addressType": "FQDN"})
        eventually(lambda: ray.jobs)
        ray.finish("SUCCEEDED")
        await_phase(api, "Complete")
    settle(user)
    await_group(api, "ray-demo-pg", 1, "1")
    api.delete("rayclusters", cluster.name)
    await_group(api, "ray-demo-pg", None, None)


def test_a_services_cluster_has_a_group_of_its_own(install, api):
    install(FOR_VOLCANO)
    api.create(labelled(ray_service(), {"volcano.sh/queue-name": "web"}))
    (cluster,) = eventually(lambda: api.list("rayclusters"))
    group = eventually(lambda: read(api, VOLCANO, f"ray-{name_of(cluster)}-pg"))
    assert (group["spec"]["queue"], group["spec"]["minMember"]) == ("web", 2)


def test_pods_wait_for_a_scheduler_that_is_not_installed(install, control_plane, api, create):
    install(FOR_PLUGINS)
    cluster = create(labelled(ray_cluster(), GANG))
    cluster.await_condition("Ready", False, saying=[f"does not serve {PLUGINS}"])
    assert not cluster.pods()

    control_plane.install_crds([schemaless_crd(PLUGINS, "PodGroup")])
    cluster.await_condition("Ready", False, saying=["scheduler scheduler-plugins-scheduler"])
    cluster.edit_group(replicas=0)
    await_group(api, "demo", 1, "1", PLUGINS)


def test_kubernetes_own_objects_are_replaced_to_resize_them(install, api, create, settle):
    def size():
        (template,) = read(api, KUBERNETES, "demo", "workloads")["spec"]["podGroupTemplates"]
        assert template["schedulingPolicy"] == group()["spec"]["schedulingPolicy"]
        return template["schedulingPolicy"]["gang"]["minCount"]

    def group():
        return read(api, KUBERNETES, "demo-cluster")

    user = install(FOR_KUBERNETES)
    cluster = create(labelled(ray_cluster(), GANG)).bring_up()
    assert size() == 2
    head, protected = cluster.head(), group()
    protected["metadata"]["finalizers"] = [PROTECTION]
    api.replace(protected)

    cluster.edit_group(replicas=2)
    eventually(lambda: size() == 3)
    assert group()["metadata"]["uid"] != protected["metadata"]["uid"]
    assert cluster.bring_up().head()["metadata"]["uid"] == head["metadata"]["uid"]
    assert [write for write in settle(user) if write.endswith(("podgroups", "workloads"))] == [
        *("create workloads", "create podgroups", "delete workloads", "create workloads"),
        *("delete podgroups", "patch podgroups", "create podgroups"),
    ]


def test_each_kind_names_a_label_for_a_scheduler_that_is_not_selected(operator, api, create):
    labels, fix = {"yunikorn.apache.org/queue": "root.a"}, "--batch-scheduler=yunikorn"
    cluster = create(labelled(ray_cluster("plain"), labels)).bring_up()
    cluster.await_condition("SpecNotApplied", saying=[fix])
    api.create(labelled(ray_service(), labels))
    eventually(lambda: fix in str(api.get("rayservices", "web")["status"]["conditions"]))
    api.create(labelled(ray_job(), labels))
    warnings = "involvedObject.kind=RayJob,reason=SpecNotApplied"
    eventually(lambda: fix in api.list("events", fields=warnings)[0]["message"])


def test_the_chart_grants_only_the_selected_schedulers_kinds(control_plane, api):
    release = Release(control_plane)
    common = {"watchNamespaces": [api.namespace], "installCRDs": False}
    groups = [version.split("/")[0] for version in (VOLCANO, PLUGINS, KUBERNETES)]
    for values, granted in [
        ({}, []),
        ({"batchScheduler": "yunikorn"}, []),
        (FOR_PLUGINS, groups[1:2]),
    ]:
        release.apply(**common, **values)
        assert [
            each for each in groups if release.verbs(api.namespace, each, "podgroups")
        ] == granted
    with pytest.raises(AssertionError, match="batchScheduler"):
        release.apply(**common, batchScheduler="kueue")
    with pytest.raises(AssertionError, match="remove one"):
        release.apply(**common, **FOR_VOLCANO, **FOR_KUBERNETES)


def test_a_job_is_admitted_and_preempted_as_kueue_does_it(operator, api, node):
    def set_suspend(suspend, selector):
        head = {"template": {"spec": {"nodeSelector": selector}}}
        spec = {"suspend": suspend, "rayClusterSpec": {"headGroupSpec": head}}
        api.patch("rayjobs", "demo", {"spec": spec})

    job = ray_job(shutdownAfterJobFinishes=True, suspend=True)
    job["spec"]["rayClusterSpec"]["headGroupSpec"]["rayStartParams"] = None
    api.create(labelled(job, {"kueue.x-k8s.io/queue-name": "queue"}))
    await_phase(api, "Suspended")
    assert not api.list("rayclusters")

    set_suspend(False, {"pool": "spot"})
    head = job_cluster(api).head()
    assert head["spec"]["nodeSelector"] == {"pool": "spot"}
    node.bind(head)

    set_suspend(True, None)
    eventually(lambda: not api.list("rayclusters"))
    api.delete("pods", name_of(head))
    # Kueue frees the quota at Suspended.
    consistently(lambda: job_status(api)["jobDeploymentStatus"] == "Suspending")
    node.remove(head)
    await_phase(api, "Suspended")

    set_suspend(False, {"pool": "reserved"})
    assert job_cluster(api).head()["spec"]["nodeSelector"] == {"pool": "reserved"}


def test_a_scale_up_that_kueue_gates_shows_in_the_status(operator, api, create):
    gate = "kueue.x-k8s.io/elastic-job"
    cluster = create(workers=0).bring_up()
    template = cluster.get()["spec"]["workerGroupSpecs"][0]["template"]
    template["spec"]["schedulingGates"] = [{"name": gate}]
    cluster.edit_group(template=template, replicas=1)

    cluster.await_condition("Ready", False, "WorkersNotReady", saying=[gate, "quota"])
    assert cluster.status()["state"] == "ready"
    (worker,) = cluster.workers()
    api.patch("pods", name_of(worker), {"spec": {"schedulingGates": None}})
    assert list(map(name_of, cluster.bring_up().workers())) == [name_of(worker)]
