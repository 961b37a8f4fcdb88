"""A small JSON client for the Kubernetes API."""

from __future__ import annotations

import base64
import builtins
import copy
import http.client
import json
import select
import ssl
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

Object = dict[str, Any]

_API_VERSIONS = {
    "v1": "configmaps events namespaces nodes pods resourcequotas secrets serviceaccounts services",
    "admissionregistration.k8s.io/v1": (
        "validatingadmissionpolicies validatingadmissionpolicybindings"
    ),
    "apiextensions.k8s.io/v1": "customresourcedefinitions",
    "apps/v1": "deployments",
    "batch/v1": "jobs",
    "cert-manager.io/v1": "certificates issuers",
    "coordination.k8s.io/v1": "leases",
    "discovery.k8s.io/v1": "endpointslices",
    "gateway.networking.k8s.io/v1": "gateways httproutes",
    "networking.k8s.io/v1": "ingresses networkpolicies",
    "policy/v1": "poddisruptionbudgets",
    "ray.io/v1": "rayclusters raycronjobs rayjobs rayservices",
    "rbac.authorization.k8s.io/v1": "clusterrolebindings clusterroles rolebindings roles",
    "route.openshift.io/v1": "routes",
}
API_VERSION = {name: version for version, names in _API_VERSIONS.items() for name in names.split()}
CLUSTER_SCOPED = {
    "clusterrolebindings",
    "clusterroles",
    "customresourcedefinitions",
    "namespaces",
    "nodes",
    "validatingadmissionpolicies",
    "validatingadmissionpolicybindings",
}


def plural(kind: str) -> str:
    name = kind.lower()
    if name.endswith("cy"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")


class ApiError(Exception):
    def __init__(self, request: str, status: int, body: str) -> None:
        details = json.loads(body) if body.startswith("{") else {}
        self.status = status
        self.reason: str = details.get("reason", "")
        self.message: str = details.get("message", body)
        super().__init__(f"{request}: {status} {self.message}")


@dataclass(frozen=True)
class Credentials:
    """A server and a way in: a token, or a certificate with its key."""

    server: str
    ca: Path
    token: str | None = None
    certificate: Path | None = None
    key: Path | None = None

    def write_kubeconfig(self, path: Path, namespace: str = "default", **user: object) -> Path:
        """`user` holds other ways in, such as tokenFile or exec."""

        def inline(file: Path) -> str:
            return base64.b64encode(file.read_bytes()).decode()

        if self.token:
            user["token"] = self.token
        if self.certificate and self.key:
            user["client-certificate-data"] = inline(self.certificate)
            user["client-key-data"] = inline(self.key)
        cluster = {"server": self.server, "certificate-authority-data": inline(self.ca)}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": context}],
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))
        return path


class Client:
    """Keeps one connection per thread. Without a namespace, lists span all of them.

    Resources are named by their plural, with a subresource after a slash: "pods/status".
    """

    def __init__(self, credentials: Credentials, namespace: str | None = None) -> None:
        self.credentials = credentials
        self.namespace = namespace
        self._local = threading.local()
        self._tls = ssl.create_default_context(cafile=credentials.ca)
        if credentials.certificate:
            self._tls.load_cert_chain(credentials.certificate, credentials.key)

    def within(self, namespace: str | None) -> Client:
        client = copy.copy(self)
        client.namespace = namespace
        return client

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Any:
        connection = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = self._connect()
        # An idle connection becomes readable only when the server has closed it.
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()
        try:
            response = self._send(connection, method, path, body, content_type)
            text = response.read().decode()
        except (OSError, http.client.HTTPException):
            connection.close()
            raise
        return json.loads(text) if "json" in response.getheader("Content-Type", "") else text

    def path(self, resource: str, name: str = "", api_version: str = "") -> str:
        resource, _, subresource = resource.partition("/")
        api_version = api_version or API_VERSION[resource]
        parts = ["apis" if "/" in api_version else "api", api_version]
        if self.namespace and resource not in CLUSTER_SCOPED:
            parts += ["namespaces", self.namespace]
        return "/" + "/".join(filter(None, [*parts, resource, name, subresource]))

    def create(self, manifest: Object, **query: str) -> Object:
        path = f"{self._path_of(manifest)}?{urlencode(query)}"
        return dict(self.request("POST", path, manifest))

    def replace(self, manifest: Object, subresource: str = "") -> Object:
        path = self._path_of(manifest, manifest["metadata"]["name"], subresource)
        return dict(self.request("PUT", path, manifest))

    def get(self, resource: str, name: str) -> Object:
        return dict(self.request("GET", self.path(resource, name)))

    def find(self, resource: str, name: str) -> Object | None:
        try:
            return self.get(resource, name)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, resource: str, labels: str = "", fields: str = "") -> builtins.list[Object]:
        query = urlencode({"labelSelector": labels, "fieldSelector": fields})
        page = self.request("GET", f"{self.path(resource)}?{query}")
        kind = {"apiVersion": page["apiVersion"], "kind": page["kind"].removesuffix("List")}
        return [kind | item for item in page["items"]]

    def patch(self, resource: str, name: str, patch: Object | builtins.list[Object]) -> Object:
        """Send a dictionary as a merge patch, a list as a JSON Patch."""
        style = "merge" if isinstance(patch, dict) else "json"
        path = self.path(resource, name)
        return dict(self.request("PATCH", path, patch, f"application/{style}-patch+json"))

    def delete(self, resource: str, name: str, **options: object) -> None:
        """`options` are DeleteOptions, such as gracePeriodSeconds=0."""
        self.request("DELETE", self.path(resource, name), options)

    def watch(self, resource: str, seconds: int = 60, **query: str) -> Iterator[tuple[str, Object]]:
        """Yield the type and object of each event until the server ends the watch."""
        query |= {"watch": "true", "timeoutSeconds": str(seconds)}
        connection = self._connect(timeout=seconds + 10)
        try:
            for line in self._send(connection, "GET", f"{self.path(resource)}?{urlencode(query)}"):
                event = json.loads(line)
                yield event["type"], event["object"]
        finally:
            connection.close()

    def _path_of(self, manifest: Object, name: str = "", subresource: str = "") -> str:
        client = self.within(manifest["metadata"].get("namespace", self.namespace))
        resource = f"{plural(manifest['kind'])}/{subresource}"
        return client.path(resource, name, manifest["apiVersion"])

    def _connect(self, timeout: float = 60) -> http.client.HTTPSConnection:
        address = urlsplit(self.credentials.server).netloc
        return http.client.HTTPSConnection(address, context=self._tls, timeout=timeout)

    def _send(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        path: str,
        body: object = None,
        content_type: str = "application/json",
    ) -> http.client.HTTPResponse:
        headers = {"Content-Type": content_type, "User-Agent": "harness"}
        if self.credentials.token:
            headers["Authorization"] = f"Bearer {self.credentials.token}"
        payload = None if body is None else json.dumps(body).encode()
        connection.request(method, path, payload, headers)
        response = connection.getresponse()
        if response.status >= 400:
            raise ApiError(f"{method} {path}", response.status, response.read().decode())
        return response
