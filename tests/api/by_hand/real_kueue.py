"""Real Kueue, with its webhooks, against the operator. No suite collects this file.

    KUEUE_BIN=kueue KUEUE_SOURCE=CHECKOUT pytest tests/api/by_hand/real_kueue.py

The checkout gives the CRDs and webhook configurations of the binary's release.
"""

import base64
import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.harness import (
    ApiError,
    Cluster,
    ControlPlane,
    consistently,
    eventually,
    free_port,
    name_of,
    ray_cluster,
    ray_job,
    rayway_crds,
)
from tests.harness.node import endpoint_slice, running_status
from tests.harness.process import spawn, tail
from tests.harness.stand_in_jobs import StandInJobs

KUEUE = "kueue.x-k8s.io/v1beta2"
FRAMEWORKS = ["batch/job", "ray.io/raycluster", "ray.io/rayjob", "ray.io/rayservice"]

pytestmark = pytest.mark.usefixtures("operator")


def kueue_object(kind, name, **fields):
    return {"apiVersion": KUEUE, "kind": kind, "metadata": {"name": name}, **fields}


def install_webhooks(plane, components, port):
    for configuration in yaml.safe_load_all((components / "webhook/manifests.yaml").read_text()):
        hooks = configuration["webhooks"]
        hooks[:] = [
            hook
            for hook in hooks
            if hook["rules"][0]["apiGroups"][0] in ("batch", "ray.io", "kueue.x-k8s.io")
        ]
        for hook in hooks:
            url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
            authority = base64.b64encode(plane.ca.read_bytes()).decode()
            hook["clientConfig"] = {"url": url, "caBundle": authority}
        plane.admin.create(configuration)


def start_kueue(plane, port):
    etc = plane.directory / "etc"
    certificates = etc / "kueue/metrics/certs"
    certificates.mkdir(parents=True)
    for suffix in ("crt", "key"):
        shutil.copy(plane.directory / f"server.{suffix}", certificates / f"tls.{suffix}")
    configuration = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "namespace": "default",
        "health": {"healthProbeBindAddress": f"127.0.0.1:{free_port()}"},
        "metrics": {"bindAddress": "0"},
        "webhook": {"host": "127.0.0.1", "port": port, "certDir": str(certificates)},
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
        "integrations": {"frameworks": FRAMEWORKS},
        "featureGates": {"VisibilityOnDemand": False, "ElasticJobsViaWorkloadSlices": True},
    }
    file = plane.directory / "kueue.yaml"
    file.write_text(json.dumps(configuration))
    # Kueue reads a certificate from a fixed path, so it gets an /etc of its own.
    script = 'mount --bind "$0" /etc && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, etc, os.environ["KUEUE_BIN"]]
    flags = [f"--config={file}", f"--kubeconfig={plane.kubeconfig}"]
    return spawn([*command, *flags], plane.directory / "kueue.log")


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    components = Path(os.environ["KUEUE_SOURCE"]) / "config/components"
    with contextlib.ExitStack() as stack:
        directory = tmp_path_factory.mktemp("control-plane")
        plane = stack.enter_context(ControlPlane(directory, audit=True))
        crds = [yaml.safe_load(file.read_text()) for file in components.glob("crd/bases/*.yaml")]
        plane.install_crds([*rayway_crds(), *crds])
        port = free_port()
        install_webhooks(plane, components, port)
        kueue = start_kueue(plane, port)
        stack.callback(kueue.wait)
        stack.callback(kueue.kill)

        def add_flavor():
            assert kueue.poll() is None, tail(directory / "kueue.log")
            flavor = kueue_object("ResourceFlavor", "spot", spec={"nodeLabels": {"pool": "spot"}})
            with contextlib.suppress(ApiError):
                return plane.admin.create(flavor)

        eventually(add_flavor, timeout=60, what="Kueue's webhooks")
        plane.admin.create(kueue_object("WorkloadPriorityClass", "urgent", value=100))
        yield plane


class Queue:
    """A LocalQueue named "queue", with a ClusterQueue of its own."""

    def __init__(self, api):
        self.api = api
        api.within(None).create(kueue_object("ClusterQueue", api.namespace, spec=self._spec(2)))
        api.create(kueue_object("LocalQueue", "queue", spec={"clusterQueue": api.namespace}))

    def set_quota(self, cpus):
        path = self.api.within(None).path("clusterqueues", self.api.namespace, KUEUE)
        self.api.request("PATCH", path, {"spec": self._spec(cpus)}, "application/merge-patch+json")

    def add(self, manifest, urgent=False):
        labels = {"kueue.x-k8s.io/queue-name": "queue"}
        if urgent:
            labels["kueue.x-k8s.io/priority-class"] = "urgent"
        manifest["metadata"]["labels"] = labels
        return self.api.create(manifest)

    def holds(self, owner, condition):
        """Whether a Workload of the object has that condition."""
        workloads = self.api.request("GET", self.api.path("workloads", "", KUEUE))["items"]
        return any(
            (found["type"], found["status"]) == (condition, "True")
            for workload in workloads
            if workload["metadata"]["ownerReferences"][0]["name"] == owner
            for found in workload.get("status", {}).get("conditions", [])
        )

    @staticmethod
    def _spec(cpus):
        quotas = {"cpu": cpus, "memory": "1Ti"}
        resources = [{"name": name, "nominalQuota": quota} for name, quota in quotas.items()]
        flavors = [{"name": "spot", "resources": resources}]
        return {
            "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority"},
            "resourceGroups": [{"coveredResources": list(quotas), "flavors": flavors}],
        }


@pytest.fixture
def queue(api):
    """Has room for 2 CPUs."""
    return Queue(api)


def job_status(api, name="demo"):
    return api.get("rayjobs", name)["status"]


def await_phase(api, phase):
    eventually(lambda: job_status(api)["jobDeploymentStatus"] == phase, what=phase)


def test_a_preempted_cluster_keeps_its_quota_until_its_last_pod_is_gone(api, node, queue):
    assert queue.add(ray_cluster("first"))["spec"]["suspend"]
    first = Cluster(api, "first")
    (slow,) = first.await_workers(1)
    node.bind(slow)
    assert first.bring_up().head()["spec"]["nodeSelector"] == {"pool": "spot"}

    queue.add(ray_cluster("second"), urgent=True)
    second = Cluster(api, "second")
    eventually(lambda: not first.pods(), what="the preemption")
    consistently(lambda: queue.holds("first", "QuotaReserved") and not second.pods(), 2)

    node.remove(slow)
    second.bring_up()
    assert first.status()["state"] == "suspended"

    queue.set_quota(4)
    first.bring_up()


def test_a_job_waits_runs_and_makes_room_for_the_next(api, node, queue):
    with StandInJobs() as ray:
        spec = ray_cluster(workers=0)["spec"]
        spec["headGroupSpec"]["rayStartParams"] = {"dashboard-port": str(ray.port)}
        queue.set_quota(0)
        options = {"submissionMode": "HTTPMode", "shutdownAfterJobFinishes": True}
        queue.add(ray_job(rayClusterSpec=spec, **options))
        await_phase(api, "Suspended")
        consistently(lambda: not api.list("rayclusters"))

        queue.set_quota(1)
        cluster = Cluster(api, eventually(lambda: job_status(api)["rayClusterName"]))
        head = cluster.head()
        assert head["spec"]["nodeSelector"] == {"pool": "spot"}
        head = node.set_status(head, running_status({**head, "status": {"podIP": "127.0.0.1"}}))
        api.create(endpoint_slice(cluster.head_service(), [head]) | {"addressType": "FQDN"})
        eventually(lambda: job_status(api)["jobStatus"] == "RUNNING")
        queue.add(ray_cluster("next", workers=0))
        consistently(lambda: not Cluster(api, "next").pods())

        ray.finish("SUCCEEDED")
        await_phase(api, "Complete")
    eventually(lambda: queue.holds("demo", "Finished"))
    Cluster(api, "next").head()


def test_a_preempted_job_keeps_its_quota_until_its_last_pod_is_gone(api, node, queue):
    queue.add(ray_job(shutdownAfterJobFinishes=True))
    earlier = eventually(lambda: job_status(api)["rayClusterName"])
    head = Cluster(api, earlier).head()
    node.bind(head)
    submitter = eventually(lambda: api.get("jobs", "demo"))
    consistently(lambda: not api.get("jobs", "demo")["spec"]["suspend"])

    queue.add(ray_cluster("urgent"), urgent=True)
    urgent = Cluster(api, "urgent")
    eventually(lambda: not api.list("jobs") and not api.find("rayclusters", earlier))
    # The garbage collector's part.
    api.delete("pods", name_of(head))
    consistently(lambda: queue.holds("demo", "QuotaReserved") and not urgent.pods(), 2)

    node.remove(head)
    await_phase(api, "Suspended")
    urgent.bring_up()

    queue.set_quota(4)
    later = eventually(lambda: job_status(api)["rayClusterName"])
    node.bind(Cluster(api, later).head())
    assert later != earlier
    eventually(lambda: api.get("jobs", "demo")["metadata"]["uid"] != submitter["metadata"]["uid"])


def test_a_scale_up_beyond_the_quota_is_gated_and_the_status_says_so(api, queue):
    def gated():
        return [pod for pod in cluster.pods() if pod["spec"].get("schedulingGates")]

    manifest = ray_cluster()
    manifest["metadata"]["annotations"] = {"kueue.x-k8s.io/elastic-job": "true"}
    queue.add(manifest)
    cluster = Cluster(api, "demo")
    cluster.await_workers(1)
    eventually(lambda: not gated(), what="the gates to go")
    cluster.bring_up()

    cluster.edit_group(replicas=2)
    cluster.await_condition("Ready", False, saying=["kueue.x-k8s.io/elastic-job", "quota"])
    consistently(lambda: len(gated()) == 1 and cluster.status()["state"] == "ready")

    queue.set_quota(3)
    eventually(lambda: not gated(), what="the gate to go")
    cluster.bring_up()


def test_a_service_gets_pods_once_admitted_and_loses_them_when_preempted(api, queue):
    def pods():
        return api.list("pods", "ray.io/serve")

    queue.set_quota(0)
    spec = {"rayClusterConfig": ray_cluster()["spec"], "serveConfigV2": "applications: []"}
    queue.add(
        {"apiVersion": "ray.io/v1", "kind": "RayService", "metadata": {"name": "web"}, "spec": spec}
    )
    eventually(lambda: api.list("rayclusters"))
    consistently(lambda: not pods())

    queue.set_quota(2)
    eventually(lambda: len(pods()) == 2, what="the service's pods")
    assert all(pod["spec"]["nodeSelector"] == {"pool": "spot"} for pod in pods())

    queue.add(ray_cluster("urgent"), urgent=True)
    Cluster(api, "urgent").bring_up()
    eventually(lambda: not pods(), what="the service's pods to go")

    queue.set_quota(4)
    eventually(lambda: len(pods()) == 2, what="the service's pods")
