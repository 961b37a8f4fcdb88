"""Rayway starts on what a running KubeRay has left, and leaves what KubeRay can take back."""

import pytest

from tests.harness import Cluster, eventually, free_port, name_of, ray_cluster, ray_job
from tests.harness.kuberay import HASH, MADE_BY, STAMP, KubeRay, condition, origin, role_labels
from tests.harness.stand_in_jobs import StandInJobs
from tests.harness.stand_in_serve import StandInServe


@pytest.fixture
def kuberay(api):
    return KubeRay(api)


@pytest.fixture
def take_over(api, start_operator, settle):
    """Starts Rayway, waits for `done`, and checks that it has replaced nothing."""

    def identities():
        found = {}
        for kind in ("pods", "services", "jobs", "rayclusters", "secrets"):
            for item in api.list(kind):
                spec, metadata = item.get("spec", {}), item["metadata"]
                found[kind, name_of(item)] = [
                    *(metadata["uid"], metadata.get("deletionTimestamp"), item.get("data")),
                    *(spec.get("clusterIP"), spec.get("selector")),
                    # KubeRay's caches hold only what has these labels.
                    *map(metadata.get("labels", {}).get, ["ray.io/node-type", *MADE_BY]),
                ]
        return found

    def take_over(done):
        before = identities()
        start_operator()
        eventually(done)
        writes = settle()
        after = identities()
        assert {key: after.get(key) for key in before} == before
        made = {f"create {kind}" for kind in ("pods", "services", "jobs", "rayclusters")}
        assert [each for each in writes if each in made or each.startswith("delete")] == []

    return take_over


def spec_with_dashboard(port):
    spec = ray_cluster(workers=1)["spec"]
    spec["headGroupSpec"]["rayStartParams"] = {"dashboard-port": str(port)}
    return spec


def assert_kuberay_will_restamp(item):
    """It takes a hash of another version on trust, and replaces nothing for it."""
    assert item["metadata"]["annotations"]["ray.io/kuberay-version"] not in ("", *STAMP.values())


def test_a_cluster_keeps_its_pods_address_and_token(api, kuberay, take_over):
    manifest = ray_cluster(
        workers=2,
        upgradeStrategy={"type": "Recreate"},
        authOptions={"mode": "token"},
        gcsFaultToleranceOptions={"redisAddress": "redis:6379"},
    )
    manifest["metadata"]["finalizers"] = ["ray.io/gcs-ft-redis-cleanup-finalizer"]
    stored = api.create(manifest)
    kuberay.run(stored)
    kuberay.child(stored, "Secret", "demo", {}, stringData={"auth_token": "theirs"})
    cluster = Cluster(api, "demo")

    take_over(lambda: cluster.await_condition("Ready"))

    assert cluster.get()["spec"] == stored["spec"]
    assert cluster.condition("SpecNotApplied") is None
    assert_kuberay_will_restamp(cluster.head())

    cluster.edit_group(replicas=3)
    cluster.await_workers(3)


@pytest.mark.parametrize("mode", ["K8sJobMode", "HTTPMode"])
def test_a_running_job_is_followed_and_not_submitted_again(api, kuberay, take_over, mode):
    with StandInJobs() as ray:
        ray.jobs["theirs"] = {"status": "RUNNING"}
        spec = spec_with_dashboard(ray.port)
        manifest = ray_job(rayClusterSpec=spec, submissionMode=mode)
        manifest["metadata"]["finalizers"] = ["ray.io/rayjob-finalizer"]
        job = api.create(manifest)
        labels = {"labels": origin(job)}
        kuberay.run(kuberay.child(job, "RayCluster", "demo-9fz2c", labels, spec=spec), ray.ip)
        own = origin(job) | {"ray.io/node-type": "head", "ray.io/identifier": "demo-head"}
        kuberay.service(job, "demo-head-svc", own, role_labels("demo-9fz2c", "head"), 8265)
        pod = {"restartPolicy": "Never", "containers": [{"name": "submitter", "image": "ray"}]}
        labels = {"labels": origin(job) | MADE_BY}
        template = {"template": {"metadata": labels, "spec": pod}}
        if mode == "K8sJobMode":
            submitter = kuberay.child(job, "Job", "demo", labels, spec=template)
            kuberay.pod(submitter, "demo-1", labels, pod)
        status = {"jobDeploymentStatus": "Running", "jobStatus": "RUNNING", "jobId": "theirs"}
        api.patch("rayjobs/status", "demo", {"status": status | {"rayClusterName": "demo-9fz2c"}})

        def current():
            return api.get("rayjobs", "demo")

        take_over(lambda: "rayway.dev/session" in current()["metadata"]["annotations"])

        assert status.items() <= current()["status"].items()
        ray.finish("SUCCEEDED")
        eventually(lambda: current()["status"]["jobStatus"] == "SUCCEEDED")
        assert ray.submissions == []


def test_a_service_keeps_its_cluster_and_addresses_until_it_is_edited(api, kuberay, take_over):
    dashboard, proxy = free_port(), free_port()
    with StandInServe(dashboard, proxy) as serve:
        serve.config = {"applications": [{"name": "app", "import_path": "v1"}]}
        config = spec_with_dashboard(dashboard)
        ports = [{"name": "serve", "containerPort": proxy}]
        config["headGroupSpec"]["template"]["spec"]["containers"][0]["ports"] = ports
        spec = {"rayClusterConfig": config, "serveConfigV2": str(serve.config)}
        service = api.create(ray_cluster() | {"kind": "RayService", "spec": spec})
        name = "demo-9fz2c"
        stamp = STAMP | {
            "ray.io/hash-without-replicas-and-workers-to-delete": HASH,
            "ray.io/num-worker-groups": "1",
        }
        metadata = {"labels": origin(service), "annotations": stamp}
        cluster = kuberay.child(service, "RayCluster", name, metadata, spec=config)
        head = kuberay.run(cluster, serve.ip, {"ray.io/serve": "true"})
        own = origin(service) | {"ray.io/node-type": "head", "ray.io/identifier": "demo-head"}
        kuberay.service(service, "demo-head-svc", own, role_labels(name, "head"), 8265)
        own = origin(service) | {"ray.io/serve": "demo-serve"}
        selector = {"ray.io/cluster": name, "ray.io/serve": "true"}
        kuberay.publish(kuberay.service(service, "demo-serve-svc", own, selector, proxy), head)
        status = {
            "serviceStatus": "Running",
            "observedGeneration": 1,
            "activeServiceStatus": {"rayClusterName": name},
            "conditions": [condition("Ready", "NonZeroServeEndpoints")],
        }
        api.patch("rayservices/status", "demo", {"status": status})

        def current():
            return api.get("rayservices", "demo")["status"]

        take_over(lambda: current()["activeServiceStatus"]["applicationStatuses"])

        assert current()["serviceStatus"] == "Running"
        assert Cluster(api, name).head()["metadata"]["labels"]["ray.io/serve"] == "true"
        assert_kuberay_will_restamp(api.get("rayclusters", name))

        edit = {"rayClusterConfig": {"headServiceAnnotations": {"version": "2"}}}
        api.patch("rayservices", "demo", {"spec": edit})
        eventually(lambda: current()["pendingServiceStatus"]["rayClusterName"])
