"""The floor for `scale`: an operator's accepted writes, sent again with no watching or deciding."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.harness import Client, Object

from .stand_in import CLUSTER_LABEL, HEAD_ADDRESS

CONNECTIONS = 32
CLIENT_METADATA = ("name", "namespace", "labels", "annotations", "ownerReferences")


@dataclass
class Script:
    """The writes for one cluster."""

    creates: list[Object] = field(default_factory=list)
    pod_patches: list[tuple[str, Object]] = field(default_factory=list)
    statuses: list[Object] = field(default_factory=list)


def _as_sent(stored: Object) -> Object:
    metadata = {key: value for key, value in stored["metadata"].items() if key in CLIENT_METADATA}
    return {key: value for key, value in stored.items() if key != "status"} | {"metadata": metadata}


def record(api: Client, writes: list[Object]) -> dict[str, Script]:
    """Rebuild each cluster's writes from the audit log and the objects that they left."""
    edits = Counter(
        (write["objectRef"]["resource"], write["objectRef"]["name"])
        for write in writes
        if write["verb"] in ("update", "patch") and write["responseStatus"]["code"] < 300
    )
    scripts: dict[str, Script] = defaultdict(Script)
    for child in map(_as_sent, api.list("services") + api.list("pods")):
        metadata = child["metadata"]
        script = scripts[metadata["labels"][CLUSTER_LABEL]]
        script.creates.append(child)
        if edits["pods", metadata["name"]]:
            annotation = {HEAD_ADDRESS: metadata["annotations"].pop(HEAD_ADDRESS)}
            script.pod_patches.append((metadata["name"], {"metadata": {"annotations": annotation}}))
    for event in api.list("events", fields="involvedObject.kind=RayCluster"):
        scripts[event["involvedObject"]["name"]].creates.append(_as_sent(event))
    for cluster in api.list("rayclusters"):
        name, last = cluster["metadata"]["name"], cluster["status"]
        # Each differs from the one before, since the API server does not store a repeat.
        earlier = range(1, edits["rayclusters", name])
        scripts[name].statuses = [*(last | {"state": "", "reason": str(n)} for n in earlier), last]
    return scripts


def replay(api: Client, clusters: list[Object], scripts: dict[str, Script]) -> None:
    def play(cluster: Object) -> None:
        script = scripts[cluster["metadata"]["name"]]
        for manifest in script.creates:
            api.create(manifest)
        for name, patch in script.pod_patches:
            api.patch("pods", name, patch)
        for status in script.statuses:
            cluster["metadata"].pop("managedFields", None)
            cluster = api.replace(cluster | {"status": status}, "status")

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(play, clusters))
