"""What must hold, whatever happened to the operator."""

import collections

from tests.harness import Client, Object, name_of
from tests.harness.cluster import is_terminating

from .background import despite_faults
from .kubelet import Kubelet, cluster_of, has_ended, is_head, namespace, uid
from .workloads import KINDS

CHILDREN = ("pods", "services", "secrets", "serviceaccounts", "roles", "rolebindings", "jobs")


class HeadWatch:
    """Follows every change of every pod, without a gap. A terminating head counts until it ends."""

    def __init__(self, admin: Client) -> None:
        self._admin = admin
        page = admin.request("GET", admin.path("pods"))
        self.version = int(page["metadata"]["resourceVersion"])
        self.seen: set[str] = set()
        self.doubles: list[set[str]] = []
        self._live: dict[tuple[str, str], set[str]] = collections.defaultdict(set)

    def follow(self) -> None:
        with despite_faults():
            for change, pod in self._admin.watch("pods", 2, resourceVersion=str(self.version)):
                if change == "ERROR":
                    assert pod["code"] != 410, f"the record of heads has a gap: {pod}"
                    return
                self.version = int(pod["metadata"]["resourceVersion"])
                if is_head(pod):
                    self._note(pod, change == "DELETED" or (is_terminating(pod) and has_ended(pod)))

    def _note(self, pod: Object, gone: bool) -> None:
        self.seen.add(uid(pod))
        live = self._live[cluster_of(pod)]
        (live.discard if gone else live.add)(f"{namespace(pod)}/{name_of(pod)} {uid(pod)}")
        if len(live) > 1:
            self.doubles.append(set(live))


def starts(kubelet: Kubelet) -> dict[str, list[str]]:
    """For each entrypoint, the id of each start. A head starts an id once, however often told."""
    started = {
        (submission["entrypoint"], submission["submission_id"], session)
        for head in list(kubelet.job_heads.values())
        for session, submission in head.submissions
    }
    ids = collections.defaultdict(list)
    for entrypoint, submission_id, _ in started:
        ids[entrypoint].append(submission_id)
    return ids


def is_true(subject: Object, condition: str) -> bool:
    conditions = subject.get("status", {}).get("conditions", [])
    return any(each["type"] == condition and each["status"] == "True" for each in conditions)


class Snapshot:
    """All that is in the tests' namespaces. Each `check` raises AssertionError, or returns True."""

    def __init__(self, admin: Client, kubelet: Kubelet) -> None:
        self._kubelet = kubelet
        self._namespaces = admin.list("namespaces")
        self.objects = [
            each
            for resource in (*KINDS, *CHILDREN)
            for each in admin.list(resource)
            if namespace(each).startswith("test-") and name_of(each) != "default"
        ]

    def check_converged(self) -> bool:
        for each in self._namespaces + self.objects:
            assert not is_terminating(each), f"stuck: {each['kind']} {each['metadata']}"
        present = set(map(uid, self.objects))
        checks = {"RayCluster": self._cluster, "RayJob": self._job, "RayService": self._service}
        for each in self.objects:
            what = f"{each['kind']} {namespace(each)}/{name_of(each)}"
            owners = {owner["uid"] for owner in each["metadata"].get("ownerReferences", [])}
            assert owners <= present and (owners or each["kind"] in checks), f"orphan: {what}"
            if check := checks.get(each["kind"]):
                assert check(each), f"not converged: {what}: {each.get('status')}"
        return True

    def check_empty(self) -> bool:
        assert not self.objects, f"left: {[(one['kind'], name_of(one)) for one in self.objects]}"
        return True

    def _owned(self, owner: Object, kind: str) -> list[Object]:
        return [
            each
            for each in self.objects
            if each["kind"] == kind
            and any(one["uid"] == uid(owner) for one in each["metadata"].get("ownerReferences", []))
        ]

    def _cluster(self, cluster: Object) -> bool:
        spec, pods = cluster["spec"], self._owned(cluster, "Pod")
        if cluster["status"]["observedGeneration"] != cluster["metadata"]["generation"]:
            return False
        if spec.get("suspend"):
            return cluster["status"].get("state") == "suspended" and not pods
        wanted = 1 + sum(each["replicas"] * each["numOfHosts"] for each in spec["workerGroupSpecs"])
        # No autoscaler runs, and only that may choose which workers go.
        fits = len(pods) >= wanted if spec.get("enableInTreeAutoscaling") else len(pods) == wanted
        return fits and is_true(cluster, "Ready") and not any(map(has_ended, pods))

    def _job(self, job: Object) -> bool:
        phase, entrypoint = job["status"]["jobDeploymentStatus"], job["spec"]["entrypoint"]
        if self._owned(job, "RayCluster"):
            return False
        if phase == "Suspended":
            return job["spec"]["suspend"]
        if phase == "Complete" and job["status"]["jobId"] not in starts(self._kubelet)[entrypoint]:
            return False
        return phase in ("Complete", "Failed") and not job["metadata"].get("finalizers")

    def _service(self, service: Object) -> bool:
        clusters = self._owned(service, "RayCluster")
        active = service["status"]["activeServiceStatus"]["rayClusterName"]
        if list(map(name_of, clusters)) != [active] or is_true(service, "UpgradeInProgress"):
            return False
        heads = filter(is_head, self._owned(clusters[0], "Pod"))
        versions = [self._kubelet.heads[uid(pod)].version for pod in heads]
        serves = f"import_path: {versions[0]}}}" in service["spec"]["serveConfigV2"]
        return serves and is_true(service, "Ready")
