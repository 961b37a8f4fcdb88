"""Plays kubelet and the EndpointSlice controller for thousands of pods that start at once.

It keeps the order of a real start, so that no operator is spared a write: a head is ready at
once, then its Service's slice lists it, and only then does a worker become ready. A worker that
reads the head's address from an annotation also waits for that.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self

from tests.harness import ApiError, Client, Object
from tests.harness.node import endpoint_slice, running_status

CLUSTER_LABEL = "ray.io/cluster"
HEAD_ADDRESS = "rayway.dev/head-address"
WRITERS = 32


@dataclass
class _Cluster:
    pods: set[str] = field(default_factory=set)
    started: set[str] = field(default_factory=set)
    ready_head: Object | None = None
    service: Object | None = None
    published: bool = False
    waiting_workers: list[Object] = field(default_factory=list)


def _awaits_annotation(pod: Object) -> bool:
    if pod["metadata"].get("annotations", {}).get(HEAD_ADDRESS):
        return False
    return HEAD_ADDRESS in str(pod["spec"].get("volumes"))


class StandIn:
    """Acts in the client's namespace during a `with` block, and counts what it sees."""

    def __init__(self, api: Client) -> None:
        self.ready_pods = 0
        self.ready_clusters: set[str] = set()
        self._api = api
        self._clusters: dict[str, _Cluster] = defaultdict(_Cluster)
        self._changed = threading.Condition()
        self._writers = ThreadPoolExecutor(WRITERS)
        self._failure: Exception | None = None
        self._stopped = False

    def __enter__(self) -> Self:
        handlers = {"pods": self._on_pod, "services": self._on_service, "rayclusters": self._on_ray}
        for watch in handlers.items():
            threading.Thread(target=self._guard, args=(self._follow, *watch), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._writers.shutdown(cancel_futures=True)

    def pod_count(self, cluster: str) -> int:
        return len(self._clusters[cluster].pods)

    def wait(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Whether a condition on the counts came true in time."""
        with self._changed:
            reached = self._changed.wait_for(lambda: bool(self._failure) or condition(), timeout)
        if self._failure:
            raise RuntimeError("the stand-in failed") from self._failure
        return reached

    def require_ready(self, clusters: int) -> None:
        if not self.wait(lambda: len(self.ready_clusters) == clusters, timeout=120):
            raise TimeoutError(f"only {len(self.ready_clusters)} of {clusters} clusters got ready")

    def _guard(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:  # `wait` raises it in the main thread.
            with self._changed:
                self._failure = self._failure or error
                self._changed.notify_all()

    def _submit(self, write: Callable[..., None], *arguments: object) -> None:
        self._writers.submit(self._guard, write, *arguments)

    def _follow(self, resource: str, handle: Callable[[Object], None]) -> None:
        # A new watch begins with every object again, which the handlers take in their stride.
        while not self._stopped:
            for kind, subject in self._api.watch(resource, seconds=3600, resourceVersion="0"):
                if kind in ("ADDED", "MODIFIED"):
                    with self._changed:
                        handle(subject)
                        self._changed.notify_all()

    def _on_ray(self, cluster: Object) -> None:
        if cluster.get("status", {}).get("state") == "ready":
            self.ready_clusters.add(cluster["metadata"]["name"])

    def _on_service(self, service: Object) -> None:
        cluster = self._clusters[service["spec"]["selector"][CLUSTER_LABEL]]
        if cluster.service is None:
            cluster.service = service
            self._publish_when_due(cluster)

    def _on_pod(self, pod: Object) -> None:
        name, labels = pod["metadata"]["name"], pod["metadata"]["labels"]
        cluster = self._clusters[labels[CLUSTER_LABEL]]
        cluster.pods.add(name)
        if name in cluster.started or _awaits_annotation(pod):
            return
        cluster.started.add(name)
        is_head = labels["ray.io/node-type"] == "head"
        if is_head or cluster.published:
            self._submit(self._make_ready, pod, cluster if is_head else None)
        else:
            cluster.waiting_workers.append(pod)

    def _make_ready(self, pod: Object, headed: _Cluster | None = None) -> None:
        patch = {"status": running_status(pod)}
        try:
            ready = self._api.patch("pods/status", pod["metadata"]["name"], patch)
        except ApiError as error:
            if error.status == 404:  # The operator took it back.
                return
            raise
        with self._changed:
            self.ready_pods += 1
            if headed:
                headed.ready_head = ready
                self._publish_when_due(headed)
            self._changed.notify_all()

    def _publish_when_due(self, cluster: _Cluster) -> None:
        if cluster.service and cluster.ready_head:
            wanted = endpoint_slice(cluster.service, [cluster.ready_head])
            self._submit(self._publish, cluster, wanted)

    def _publish(self, cluster: _Cluster, wanted: Object) -> None:
        self._api.create(wanted)
        with self._changed:
            cluster.published = True
            while cluster.waiting_workers:
                self._submit(self._make_ready, cluster.waiting_workers.pop())
