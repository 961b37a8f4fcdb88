"""Runs every pod: the scheduler, the kubelet and the EndpointSlice controller, and Ray's heads."""

import base64
import contextlib
import time
from collections.abc import Iterator
from typing import Self

from tests.harness import Client, Node, Object
from tests.harness.cluster import is_terminating
from tests.harness.node import endpoint_slice, is_ready, running_status
from tests.harness.stand_in_head import new_host
from tests.harness.stand_in_jobs import StandInJobs
from tests.harness.stand_in_serve import StandInServe

from .background import despite_faults, repeating
from .workloads import PORTS

JOB_SECONDS = 2
TERMINATION_SECONDS = 1


def uid(subject: Object) -> str:
    return subject["metadata"]["uid"]


def namespace(subject: Object) -> str:
    return subject["metadata"]["namespace"]


def label(subject: Object, name: str) -> str:
    return subject["metadata"].get("labels", {}).get(f"ray.io/{name}", "")


def cluster_of(pod: Object) -> tuple[str, str]:
    return namespace(pod), label(pod, "cluster")


def is_head(pod: Object) -> bool:
    return label(pod, "node-type") == "head"


def has_ended(pod: Object) -> bool:
    return pod["status"]["phase"] in ("Failed", "Succeeded")


def token_in(secret: Object) -> str:
    return base64.b64decode(secret["data"]["auth_token"]).decode()


class Kubelet:
    """A job ends after JOB_SECONDS, and fails if its entrypoint starts with "false"."""

    def __init__(self, admin: Client) -> None:
        self._admin = admin
        # By the uid of the pod: those that run now, and all that ever took jobs.
        self.heads: dict[str, StandInJobs | StandInServe] = {}
        self.job_heads: dict[str, StandInJobs] = {}
        self._joined: dict[str, str] = {}
        self._slices: dict[str, Object] = {}
        self._first_seen: dict[str, float] = {}

    @contextlib.contextmanager
    def running(self) -> Iterator[Self]:
        try:
            with repeating(self._step, pause=0.3):
                yield self
        finally:
            self._stop_heads(but=set())

    def _step(self) -> None:
        with despite_faults():
            pods, services = self._admin.list("pods"), self._admin.list("services")
            self._stop_heads(but={uid(pod) for pod in pods if not has_ended(pod)})
            self._end_jobs()
            heads = {cluster_of(pod): uid(pod) for pod in pods if is_head(pod) and is_ready(pod)}
            for pod in pods:
                with despite_faults():
                    self._run(pod, heads.get(cluster_of(pod)))
            for service in services:
                with despite_faults():
                    self._publish(service, pods)

    def _run(self, pod: Object, head: str | None) -> None:
        api = self._admin.within(namespace(pod))
        name = pod["metadata"]["name"]
        if is_terminating(pod):
            if self._has_lasted(uid(pod), TERMINATION_SECONDS):
                api.delete("pods", name, gracePeriodSeconds=0, preconditions={"uid": uid(pod)})
        elif not pod["spec"].get("nodeName"):
            Node(api).bind(pod)
        elif has_ended(pod):
            pass
        elif is_head(pod):
            if not is_ready(pod):
                address = {"podIP": self._start_head(pod).ip}
                api.replace(pod | {"status": running_status(pod | {"status": address})}, "status")
        # Workers start again when they find a new head.
        elif head and self._joined.get(uid(pod)) != head:
            api.replace(pod | {"status": running_status(pod)}, "status")
            self._joined[uid(pod)] = head

    def _start_head(self, pod: Object) -> StandInJobs | StandInServe:
        if uid(pod) not in self.heads:
            api, name = self._admin.within(namespace(pod)), label(pod, "cluster")
            owners = api.get("rayclusters", name)["metadata"].get("ownerReferences", [])
            secret = api.find("secrets", name)
            if any(owner["kind"] == "RayJob" for owner in owners):
                head = self.job_heads[uid(pod)] = StandInJobs(new_host(), PORTS["dashboard"])
                head.session = f"session_{uid(pod)}"
            else:
                head = StandInServe(PORTS["dashboard"], PORTS["serve"])
            head.token = token_in(secret) if secret else ""
            self.heads[uid(pod)] = head.__enter__()
        return self.heads[uid(pod)]

    def _stop_heads(self, but: set[str]) -> None:
        for pod in self.heads.keys() - but:
            self.heads.pop(pod).__exit__()

    def _end_jobs(self) -> None:
        for pod in self.heads.keys() & self.job_heads.keys():
            head = self.job_heads[pod]
            running = any(job["status"] == "RUNNING" for job in list(head.jobs.values()))
            if running and self._has_lasted(head.session, JOB_SECONDS):
                fails = head.submissions[0][1]["entrypoint"].startswith("false")
                head.finish("FAILED" if fails else "SUCCEEDED")

    def _publish(self, service: Object, pods: list[Object]) -> None:
        if not (selector := service["spec"].get("selector")):
            return
        chosen = [
            pod
            for pod in pods
            if namespace(pod) == namespace(service)
            and selector.items() <= pod["metadata"]["labels"].items()
        ]
        # Only a slice of names may list a loopback address.
        wanted = endpoint_slice(service, chosen) | {"addressType": "FQDN"}
        name = wanted["metadata"]["name"] = uid(service)
        if self._slices.get(name) == wanted:
            return
        api = self._admin.within(namespace(service))
        if api.find("endpointslices", name):
            api.patch("endpointslices", name, wanted)
        else:
            api.create(wanted)
        self._slices[name] = wanted

    def _has_lasted(self, what: str, seconds: float) -> bool:
        now = time.monotonic()
        return now - self._first_seen.setdefault(what, now) >= seconds
