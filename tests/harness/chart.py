"""The chart that `make chart` assembles, installed by Helm."""

import json
import subprocess
from pathlib import Path

from .client import Credentials, Object
from .control_plane import ControlPlane

DOMAIN = "ray.example"
CHART = Path(__file__).parents[2] / "build" / "chart"
VERBS = "get list watch create patch delete update deletecollection escalate bind impersonate"


def helm(*arguments: str | Path, values: Object | None = None) -> subprocess.CompletedProcess[str]:
    if values is not None:
        arguments = (*arguments, "--values=-")
    result = subprocess.run(
        ["helm", *arguments], input=json.dumps(values), capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result


class Release:
    """Named "rayway", in a namespace of its own."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.api = plane.create_namespace()
        self.namespace = str(self.api.namespace)
        self.installed = False

    def apply(self, **values: object) -> None:
        self.helm("upgrade", "--install", "rayway", CHART, values=values)
        self.installed = True

    def uninstall(self) -> None:
        if self.installed:
            self.helm("uninstall", "rayway")
        self.installed = False

    def helm(
        self, *arguments: str | Path, values: Object | None = None
    ) -> subprocess.CompletedProcess[str]:
        options = (f"--kubeconfig={self.plane.kubeconfig}", f"--namespace={self.namespace}")
        return helm(*arguments, *options, values=values)

    def pod_template(self, deployment: str = "rayway") -> Object:
        return dict(self.api.get("deployments", deployment)["spec"]["template"])

    def arguments(self, deployment: str = "rayway") -> list[str]:
        return list(self.pod_template(deployment)["spec"]["containers"][0]["args"])

    def credentials(self, account: str) -> Credentials:
        return self.plane.service_account(self.namespace, account)

    def verbs(
        self, namespace: str, group: str, resource: str, name: str = "", account: str = "rayway"
    ) -> set[str]:
        """What the API server would let a service account of this namespace do."""
        resource, _, subresource = resource.partition("/")
        target = {"group": group, "resource": resource, "subresource": subresource, "name": name}

        def allowed(verb: str) -> bool:
            spec = {
                "user": f"system:serviceaccount:{self.namespace}:{account}",
                "resourceAttributes": {**target, "namespace": namespace, "verb": verb},
            }
            path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
            return bool(self.api.request("POST", path, {"spec": spec})["status"]["allowed"])

        return set(filter(allowed, [*VERBS.split(), "ray:write"]))
