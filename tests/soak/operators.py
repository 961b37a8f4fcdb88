"""Two replicas of the operator, behind a proxy that counts the replies and can replace them."""

import collections
import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from tests.harness import ControlPlane, Operator, Proxy, eventually
from tests.harness.proxy import Fault, Reply, Request

WRITES = ("POST", "PUT", "PATCH", "DELETE")
LEADING = 'leader_election_master_status{name="ray-operator-leader"}'


class Operators:
    """Wait through `until` or `work_for`, which start a replica again after it lost the Lease."""

    def __init__(self, plane: ControlPlane, directory: Path) -> None:
        self.proxy = Proxy(plane)
        kubeconfig = self.proxy.credentials.write_kubeconfig(
            directory / "kubeconfig", plane.create_namespace().namespace
        )
        self.replicas = [
            Operator(kubeconfig, directory / f"{name}.log", ["--enable-leader-election=true"])
            for name in ("first", "second")
        ]
        # Of requests other than for Leases and events: each status, "writes" and "lists of pods".
        self.counts: collections.Counter[int | str] = collections.Counter()
        self._fault: Fault = self.proxy.forward
        self._applies: Callable[[Request], bool] = lambda _: False

    @contextlib.contextmanager
    def running(self) -> Iterator[Self]:
        with self.proxy, contextlib.ExitStack() as stack:
            self.proxy.on("", "", self._inject, where=lambda request: self._applies(request))
            self.proxy.on(" ".join([*WRITES, "LIST"]), "", self._forward)
            for replica in self.replicas:
                stack.enter_context(replica)
            yield self

    @contextlib.contextmanager
    def injecting(self, fault: Fault, where: Callable[[Request], bool]) -> Iterator[None]:
        self._fault, self._applies = fault, where
        try:
            yield
        finally:
            self._applies = lambda _: False

    def leader(self, but: Operator | None = None) -> Operator:
        def leads(replica: Operator) -> bool:
            with contextlib.suppress(OSError):
                return replica is not but and replica.metrics()[LEADING] == 1 and replica.healthy()
            return False

        return self.until(lambda: next(filter(leads, self.replicas), None), "a leader")

    def until(self, check, what: str, timeout: float = 90):
        def step():
            self._revive()
            time.sleep(0.2)
            return check()

        return eventually(step, timeout, what)

    def until_more(self, counted: int | str, by: int = 1) -> None:
        goal = self.counts[counted] + by
        self.until(lambda: self.counts[counted] >= goal, f"{by} more of {counted}")

    def work_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, "time to pass", seconds + 90)

    def _revive(self) -> None:
        self.proxy.requests.clear()
        for replica in self.replicas:
            if replica.process.poll() is not None:
                code, last_words = replica.wait(), replica.output()[-2000:]
                if code != 1 or "lost the lease" not in last_words:
                    raise RuntimeError(f"an operator exited with {code}:\n{last_words}")
                replica.start()

    def _inject(self, request: Request) -> Reply | None:
        self.counts["injected"] += 1
        return self._fault(request)

    def _forward(self, request: Request) -> Reply:
        reply = self.proxy.forward(request)
        if request.resource not in ("leases", "events"):
            self.counts[reply.status] += 1
            self.counts["writes"] += request.verb in WRITES
            self.counts["lists of pods"] += (request.verb, request.resource) == ("LIST", "pods")
        return reply
