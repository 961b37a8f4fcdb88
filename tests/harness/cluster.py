"""A RayCluster as its user sees it, and the record of its pods."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from .client import Client, Object
from .node import Node
from .waiting import eventually


def name_of(subject: Object) -> str:
    return str(subject["metadata"]["name"])


def names(subjects: Iterable[Object]) -> set[str]:
    return set(map(name_of, subjects))


def is_terminating(subject: Object) -> bool:
    return "deletionTimestamp" in subject["metadata"]


def owner_reference(owner: Object) -> Object:
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": "ray.io/v1", "kind": owner["kind"], "controller": True, **identity}


def plain_pod(metadata: Object) -> Object:
    spec = {"containers": [{"name": "ray", "image": "ray"}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


class Cluster:
    """Every read asks the API server. Terminating pods are left out."""

    def __init__(self, api: Client, name: str) -> None:
        self.api = api
        self.name = name

    def get(self) -> Object:
        return self.api.get("rayclusters", self.name)

    def status(self) -> Object:
        return dict(self.get().get("status", {}))

    def condition(self, kind: str) -> Object | None:
        conditions = self.status().get("conditions", [])
        return next((each for each in conditions if each["type"] == kind), None)

    def pods(self, labels: str = "ray.io/node-type") -> list[Object]:
        found = self.api.list("pods", f"ray.io/cluster={self.name},{labels}")
        return [pod for pod in found if not is_terminating(pod)]

    def heads(self) -> list[Object]:
        return self.pods("ray.io/node-type=head")

    def head(self) -> Object:
        (head,) = eventually(self.heads, what="a head pod")
        return head

    def workers(self, group: str = "") -> list[Object]:
        return self.pods(f"ray.io/group={group}" if group else "ray.io/node-type=worker")

    def child(self, resource: str, suffix: str = "") -> Object:
        name = self.name + suffix
        return eventually(lambda: self.api.get(resource, name), what=f"{resource} {name}")

    def head_service(self) -> Object:
        return self.child("services", "-head-svc")

    def events(self, reason: str = "") -> list[Object]:
        fields = f"involvedObject.name={self.name}" + (f",reason={reason}" if reason else "")
        return self.api.list("events", fields=fields)

    def edit(self, **spec: object) -> None:
        self.api.patch("rayclusters", self.name, {"spec": spec})

    def edit_head(self, **fields: object) -> None:
        self.edit(headGroupSpec=fields)

    def edit_group(self, index: int = 0, **fields: object) -> None:
        path = f"/spec/workerGroupSpecs/{index}"
        steps = [{"op": "add", "path": f"{path}/{key}", "value": to} for key, to in fields.items()]
        self.api.patch("rayclusters", self.name, steps)

    def await_condition(
        self, kind: str, status: bool = True, reason: str = "", saying: Iterable[str] = ()
    ) -> Object:
        def check() -> Object:
            found = self.condition(kind)
            assert found, "it is absent"
            assert found["status"] == str(status), found
            assert reason in ("", found["reason"]), found
            assert all(words in found["message"] for words in saying), found
            return found

        return eventually(check, what=f"{kind}={status} {reason} {list(saying)}")

    def await_status(self, **fields: object) -> None:
        """None stands for a field that is absent."""

        def check() -> bool:
            status = self.status()
            found = {key: status.get(key) for key in fields}
            assert found == fields, found
            return True

        eventually(check, what=f"status {fields}")

    def await_observed(self) -> None:
        self.await_status(observedGeneration=self.get()["metadata"]["generation"])

    def await_workers(self, count: int, group: str = "", without: Iterable[str] = ()) -> set[str]:
        def check() -> list[set[str]]:
            found = names(self.workers(group))
            assert len(found) == count, found
            assert found.isdisjoint(without), found
            return [found]

        return eventually(check, what=f"{count} workers")[0]

    def await_new_head(self, old: Object) -> Object:
        uid = old["metadata"]["uid"]
        eventually(lambda: self.heads()[0]["metadata"]["uid"] != uid, what="another head")
        return self.head()

    def bring_up(self) -> Self:
        """Play the kubelet until the cluster is Ready at its present generation."""

        def check() -> bool:
            Node(self.api).ready_all(f"ray.io/cluster={self.name}")
            ready = self.condition("Ready")
            assert ready, "no Ready condition"
            assert ready["status"] == "True", ready
            return bool(ready["observedGeneration"] == self.get()["metadata"]["generation"])

        eventually(check, what=f"{self.name} to be Ready")
        return self


@dataclass
class Peaks:
    heads: int = 0
    workers: int = 0


class PodHistory:
    """Everything that happens to a namespace's pods, from before it has any."""

    def __init__(self, api: Client) -> None:
        self._api = api
        page = api.request("GET", api.path("pods"))
        assert not page["items"]
        self._start = page["metadata"]["resourceVersion"]

    def changes(self) -> list[tuple[str, Object]]:
        """Replay a watch up to the present, which a pod made for the purpose marks."""
        marker = name_of(self._api.create(plain_pod({"generateName": "marker-"})))
        changes: list[tuple[str, Object]] = []
        for change, pod in self._api.watch("pods", resourceVersion=self._start):
            assert change != "ERROR", pod
            if name_of(pod) == marker:
                return changes
            if "ray.io/node-type" in pod["metadata"].get("labels", {}):
                changes.append((change, pod))
        raise AssertionError("the watch ended early")

    def made(self) -> list[str]:
        return [name_of(pod) for change, pod in self.changes() if change == "ADDED"]

    def peaks(self) -> Peaks:
        """The most at any one time. A terminating head counts until it has ended."""
        peaks = Peaks()
        live: dict[str, str] = {}
        for change, pod in self.changes():
            role = pod["metadata"]["labels"]["ray.io/node-type"]
            ended = role == "worker" or pod["status"]["phase"] in ("Failed", "Succeeded")
            gone = change == "DELETED" or (is_terminating(pod) and ended)
            live[name_of(pod)] = "" if gone else role
            roles = list(live.values())
            peaks.heads = max(peaks.heads, roles.count("head"))
            peaks.workers = max(peaks.workers, roles.count("worker"))
        return peaks
