"""Objects as a running KubeRay 1.7 leaves them: its labels, annotations, finalizers and status."""

from .client import Client, Object
from .cluster import name_of, owner_reference
from .node import Node, endpoint_slice, running_status

HASH = "0123456789ABCDEFGHIJKLMNOPQRSTUV"
STAMP = {"ray.io/kuberay-version": "1.7.0"}
MADE_BY = {"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/created-by": "kuberay-operator"}
TIME = "2026-01-01T00:00:00Z"


def origin(owner: Object) -> Object:
    return {
        "ray.io/originated-from-cr-name": name_of(owner),
        "ray.io/originated-from-crd": owner["kind"],
    }


def role_labels(cluster: str, role: str) -> Object:
    return MADE_BY | {
        "ray.io/cluster": cluster,
        "ray.io/node-type": role,
        "ray.io/identifier": f"{cluster}-{role}",
    }


def condition(kind: str, reason: str, true: bool = True) -> Object:
    said = {"reason": reason, "message": ""}
    return {"type": kind, "status": str(true), "lastTransitionTime": TIME, **said}


class KubeRay:
    """Each method stores objects in the client's namespace."""

    def __init__(self, api: Client) -> None:
        self._api = api

    def child(
        self, owner: Object, kind: str, name: str, metadata: Object, **fields: object
    ) -> Object:
        groups = {"Job": "batch/v1", "RayCluster": "ray.io/v1"}
        owners = [owner_reference(owner) | {"apiVersion": owner["apiVersion"]}]
        named = metadata | {"name": name, "ownerReferences": owners}
        manifest = {"apiVersion": groups.get(kind, "v1"), "kind": kind, "metadata": named}
        return self._api.create(manifest | fields)

    def service(
        self, owner: Object, name: str, labels: Object, selector: Object, port: int
    ) -> Object:
        ports = [{"name": "serve" if "serve" in name else "dashboard", "port": port}]
        spec = {"selector": selector, "ports": ports}
        return self.child(owner, "Service", name, {"labels": labels}, spec=spec)

    def pod(self, owner: Object, name: str, metadata: Object, spec: Object, ip: str = "") -> Object:
        pod = self.child(owner, "Pod", name, metadata, spec=spec)
        return Node(self._api).set_status(pod, running_status(pod | {"status": {"podIP": ip}}))

    def publish(self, service: Object, pod: Object) -> None:
        # Only a slice of names may list a loopback address.
        self._api.create(endpoint_slice(service, [pod]) | {"addressType": "FQDN"})

    def run(self, cluster: Object, ip: str = "", labels: Object | None = None) -> Object:
        """Its Service, pods and status. Workers lack an index, as in older releases. Returns the
        head, which has the address `ip`."""
        name, spec = name_of(cluster), cluster["spec"]
        selector = role_labels(name, "head")
        service = self.service(cluster, f"{name}-head-svc", selector, selector, 8265)
        metadata = {
            "labels": selector | {"ray.io/group": "headgroup"} | (labels or {}),
            "annotations": STAMP | {"ray.io/upgrade-strategy-recreate-hash": HASH},
        }
        head_spec = spec["headGroupSpec"]["template"]["spec"]
        head = self.pod(cluster, f"{name}-head-x7k2p", metadata, head_spec, ip)
        self.publish(service, head)
        for group in spec["workerGroupSpecs"]:
            own = {"labels": role_labels(name, "worker") | {"ray.io/group": group["groupName"]}}
            for number in range(group["replicas"]):
                worker = f"{name}-{group['groupName']}-worker-b4q9{number}"
                self.pod(cluster, worker, own, group["template"]["spec"])
        conditions = [
            condition("HeadPodReady", "HeadPodRunningAndReady"),
            condition("RayClusterProvisioned", "AllPodRunningAndReadyFirstTime"),
        ]
        status = {"state": "ready", "lastUpdateTime": TIME, "conditions": conditions}
        self._api.patch("rayclusters/status", name, {"status": status})
        return head
