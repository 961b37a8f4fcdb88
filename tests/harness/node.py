"""A stand-in for kubelet and the EndpointSlice controller that acts only when told to."""

import ipaddress
import itertools
from datetime import UTC, datetime

from .client import Client, Object

NODE_NAME = "node-1"

# Written into status only; nothing connects to them.
_addresses = itertools.count(int(ipaddress.IPv4Address("10.244.0.1")))


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _condition(kind: str, true: bool, **details: str) -> Object:
    return {"type": kind, "status": str(true), "lastTransitionTime": _now(), **details}


def _containers(containers: list[Object], state: Object, ready: bool = False) -> list[Object]:
    common = {"imageID": "", "restartCount": 0, "state": state, "ready": ready}
    return [{"name": each["name"], "image": each.get("image", ""), **common} for each in containers]


def _running() -> Object:
    return {"running": {"startedAt": _now()}}


def _terminated(reason: str, exit_code: int) -> Object:
    return {"terminated": {"reason": reason, "exitCode": exit_code, "finishedAt": _now()}}


def pod_status(
    pod: Object, phase: str, state: Object, ready: bool = False, init_state: Object | None = None
) -> Object:
    """Status with every container in `state`. Init containers are done, or in `init_state`."""
    address = pod.get("status", {}).get("podIP") or str(ipaddress.IPv4Address(next(_addresses)))
    unready = {} if ready else {"reason": "ContainersNotReady"}
    return {
        "phase": phase,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": [
            _condition("PodScheduled", True),
            _condition("Initialized", init_state is None),
            _condition("ContainersReady", ready, **unready),
            _condition("Ready", ready, **unready),
        ],
        "initContainerStatuses": _containers(
            pod["spec"].get("initContainers", []), init_state or _terminated("Completed", 0)
        ),
        "containerStatuses": _containers(pod["spec"]["containers"], state, ready),
    }


def running_status(pod: Object, ready: bool = True) -> Object:
    return pod_status(pod, "Running", _running(), ready)


def is_ready(pod: Object) -> bool:
    conditions = pod["status"].get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def endpoint_slice(service: Object, pods: list[Object]) -> Object:
    """The slice for those of a Service's pods that have an address."""
    metadata, spec = service["metadata"], service["spec"]
    labels = metadata.get("labels", {}) | {
        "kubernetes.io/service-name": metadata["name"],
        "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    }
    if spec.get("clusterIP") == "None":
        labels["service.kubernetes.io/headless"] = ""
    owner = {"apiVersion": "v1", "kind": "Service", "controller": True}
    return {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {
            "name": f"{metadata['name']}-slice",
            "namespace": metadata["namespace"],
            "labels": labels,
            "ownerReferences": [owner | {"name": metadata["name"], "uid": metadata["uid"]}],
        },
        "addressType": "IPv4",
        "ports": [{"name": port.get("name", ""), "port": port["port"]} for port in spec["ports"]]
        if "ports" in spec
        else [],
        "endpoints": [
            _endpoint(pod, spec.get("publishNotReadyAddresses", False))
            for pod in pods
            if pod["status"].get("podIP") and pod["status"]["phase"] in ("Pending", "Running")
        ],
    }


def _endpoint(pod: Object, publish_unready: bool) -> Object:
    metadata = pod["metadata"]
    terminating = "deletionTimestamp" in metadata
    ready = publish_unready or (is_ready(pod) and not terminating)
    return {
        "addresses": [pod["status"]["podIP"]],
        "conditions": {"ready": ready, "serving": is_ready(pod), "terminating": terminating},
        "targetRef": {"kind": "Pod"} | {key: metadata[key] for key in ("name", "namespace", "uid")},
    }


class Node:
    """Acts in the client's namespace. Methods take a pod or its name; setters return the pod.

    A pod that was never bound vanishes as soon as it is deleted. One that was stays terminating
    until `remove`.
    """

    def __init__(self, api: Client) -> None:
        self._api = api

    def ready(self, pod: Object | str) -> Object:
        return self.running(pod, ready=True)

    def running(self, pod: Object | str, ready: bool = False) -> Object:
        return self.set_status(pod, running_status(self._fresh(pod), ready))

    def initializing(self, pod: Object | str) -> Object:
        """Its init containers are running."""
        state = {"waiting": {"reason": "PodInitializing"}}
        return self.set_status(
            pod, pod_status(self._fresh(pod), "Pending", state, False, _running())
        )

    def waiting(self, pod: Object | str, reason: str, message: str = "") -> Object:
        """Its containers wait, for a reason such as ImagePullBackOff or CrashLoopBackOff."""
        phase = "Running" if reason == "CrashLoopBackOff" else "Pending"
        state = {"waiting": {"reason": reason, "message": message}}
        return self.set_status(pod, pod_status(self._fresh(pod), phase, state))

    def failed(
        self, pod: Object | str, reason: str = "Error", exit_code: int = 1, phase: str = "Failed"
    ) -> Object:
        """Its containers have ended. With phase "Running" only the first has."""
        current = self._fresh(pod)
        status = pod_status(current, phase, _terminated(reason, exit_code))
        if phase == "Running":
            sidecars = current["spec"]["containers"][1:]
            status["containerStatuses"][1:] = _containers(sidecars, _running(), ready=True)
        return self.set_status(pod, status)

    def succeeded(self, pod: Object | str) -> Object:
        return self.failed(pod, "Completed", 0, "Succeeded")

    def unschedulable(self, pod: Object | str, message: str) -> Object:
        condition = _condition("PodScheduled", False, reason="Unschedulable", message=message)
        return self.set_status(pod, {"phase": "Pending", "conditions": [condition]})

    def set_status(self, pod: Object | str, status: Object) -> Object:
        return self._api.patch("pods/status", _name(pod), {"status": status})

    def bind(self, pod: Object | str, node: str = NODE_NAME) -> None:
        binding = {"metadata": {"name": _name(pod)}, "target": {"kind": "Node", "name": node}}
        self._api.request("POST", self._api.path("pods/binding", _name(pod)), binding)

    def remove(self, pod: Object | str) -> None:
        self._api.delete("pods", _name(pod), gracePeriodSeconds=0)

    def publish_endpoints(self) -> None:
        """Bring the EndpointSlice of every Service up to date."""
        for service in self._api.list("services"):
            if selector := service["spec"].get("selector"):
                labels = ",".join(f"{key}={value}" for key, value in selector.items())
                wanted = endpoint_slice(service, self._api.list("pods", labels))
                if self._api.find("endpointslices", _name(wanted)):
                    self._api.patch("endpointslices", _name(wanted), wanted)
                else:
                    self._api.create(wanted)

    def ready_all(self, labels: str = "") -> None:
        """Make the pods that exist now ready, and publish them."""
        pods = self._api.list("pods", labels)
        pods = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
        new_head = any(_is_head(pod) and not is_ready(pod) for pod in pods)
        # Workers start again when they find a new head.
        for pod in sorted(pods, key=_is_head, reverse=True):
            if not is_ready(pod) or (new_head and not _is_head(pod)):
                self.ready(pod)
        self.publish_endpoints()

    def _fresh(self, pod: Object | str) -> Object:
        return self._api.get("pods", _name(pod))


def _is_head(pod: Object) -> bool:
    return bool(pod["metadata"].get("labels", {}).get("ray.io/node-type") == "head")


def _name(subject: Object | str) -> str:
    return subject if isinstance(subject, str) else str(subject["metadata"]["name"])
