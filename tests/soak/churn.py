"""Users who keep making, editing and deleting things, and pods that keep dying."""

import collections
import itertools
import random

from tests.harness import Client, Cluster, ControlPlane, Node, Object, name_of, worker_group

from . import workloads
from .background import despite_faults

# Few, so that a new object often meets what the last of its name left behind.
NAMES = [
    *(("rayclusters", f"cluster-{number}") for number in range(2)),
    *(("rayjobs", f"job-{number}") for number in range(3)),
    ("rayservices", "service"),
]


class Churn:
    def __init__(self, plane: ControlPlane, dice: random.Random) -> None:
        self._plane = plane
        self._dice = random.Random(dice.random())
        self._numbers = itertools.count(1)
        self.namespaces = [plane.create_namespace() for _ in range(3)]
        # By entrypoint, which no two jobs share: how often each may start.
        self.allowed_starts: collections.Counter[str] = collections.Counter()
        self.steps = 0

    def step(self) -> None:
        # Dice of its own, so that what one step finds does not change the next.
        dice = random.Random(self._dice.random())
        api, (kind, name) = dice.choice(self.namespaces), dice.choice(NAMES)
        with despite_faults():
            found = api.find(kind, name)
            if not found:
                api.create(self._manifest(kind, name, dice))
            elif dice.random() < 0.2 or "endTime" in found.get("status", {}):
                api.delete(kind, name, propagationPolicy=dice.choice(["Background", "Foreground"]))
            elif dice.random() < 0.3:
                self._lose_pod(api, name, dice)
            else:
                self._edit(api, found, dice)
            self.steps += 1

    def replace_namespace(self, index: int) -> None:
        old, self.namespaces[index] = self.namespaces[index], self._plane.create_namespace()
        old.delete("namespaces", old.namespace)

    def _manifest(self, kind: str, name: str, dice: random.Random) -> Object:
        if kind == "rayclusters":
            groups = [worker_group("a", dice.randrange(3)), worker_group("b", numOfHosts=2)]
            extras = [{}, {"authOptions": {"mode": "token"}}, {"enableInTreeAutoscaling": True}]
            return workloads.cluster(name, groups, **dice.choice(extras))
        spec = workloads.cluster(name, dice.randrange(2))["spec"]
        if kind == "rayservices":
            return workloads.service(name, spec)
        entrypoint = f"{dice.choice(['true', 'true', 'false'])} {next(self._numbers)}"
        retries = dice.randrange(2)
        self.allowed_starts[entrypoint] = 1 + retries
        return workloads.job(name, spec, entrypoint=entrypoint, backoffLimit=retries)

    def _edit(self, api: Client, subject: Object, dice: random.Random) -> None:
        name, spec = name_of(subject), subject["spec"]
        if subject["kind"] == "RayService":
            version = f"v{next(self._numbers)}"
            upgrade = {"rayClusterConfig": {"headServiceAnnotations": {"version": version}}}
            edit = workloads.serve_config(version) | dice.choice([{}, upgrade])
            api.patch("rayservices", name, {"spec": edit})
        elif spec.get("suspend") or dice.random() < 0.2:
            if subject["kind"] == "RayJob" and spec.get("suspend"):
                self.allowed_starts[spec["entrypoint"]] += 1
            edit = {"suspend": not spec.get("suspend")}
            api.patch(f"{subject['kind'].lower()}s", name, {"spec": edit})
        elif subject["kind"] == "RayCluster":
            Cluster(api, name).edit_group(dice.randrange(2), replicas=dice.randrange(3))

    def _lose_pod(self, api: Client, owner: str, dice: random.Random) -> None:
        if pods := [pod for pod in api.list("pods") if name_of(pod).startswith(owner)]:
            pod = dice.choice(pods)
            if dice.random() < 0.5:
                Node(api).failed(pod)
            else:
                api.delete("pods", name_of(pod))
